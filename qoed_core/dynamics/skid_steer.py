"""A skid-steer robot, from wheel commands to what its sensors read.

The command passes a `delay`. Its forward part (ω_r + ω_l) / 2 and turning part (ω_r − ω_l) / 2 are multiplied by their
gains, the turning part is cut to `turn_limit`, and both wheels are scaled down together to `speed_limit`. Each then
passes `acceleration_limit` and a first-order `lag`, which gives the reference ω*. On each side:

    duty = clip(proportional · (ω* − ω) + integral · ∫ (ω* − ω) dt, −1, 1)
    i = (voltage · duty − back_emf · ω) / resistance,    battery current = duty · i
    torque = torque_constant · i − friction · sign(ω) − damping · ω

The external force is constant in the chassis's frame and acts at its origin: a towed load is a negative `force_x`.
A reading is the mean over one `step`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Channel, Evidence, Response
from qoed_core.dynamics.mujoco_batch import Binding, Named
from qoed_core.dynamics.mujoco_model import Window, WindowedModel
from qoed_core.dynamics.skid_steer_signals import COMMANDS, FEEDBACK, MOTION, POSE, SIDES, cut_windows
from qoed_core.logs.log import Log
from qoed_core.parameters.space import ParameterSpace

CHANNELS = (
    *(Channel(name, "rad/s") for name in MOTION),
    Channel("pose/forward_speed", "m/s"),
    Channel("pose/side_speed", "m/s"),
    *(Channel(name, "A" if name.endswith("current") else "1") for name in FEEDBACK),
)


@dataclass(frozen=True)
class DriveCommands:
    """
    Attributes:
        wheel_speeds: (B, T, 2), left and right in rad/s, as commanded at the end of each `step`, with ramps between.
        start: (B, 2), the present wheel speeds.
    """

    wheel_speeds: Array
    start: Array


class SkidSteerModel(WindowedModel[DriveCommands]):
    optional_signals = (*POSE, *FEEDBACK)

    def __init__(
        self, xml: str, space: ParameterSpace, bindings: Sequence[Binding], voltage: float, available: Sequence[str]
    ) -> None:
        """`available` says which of the `optional_signals` there are."""
        super().__init__(xml, space, bindings, step=0.1)
        pose = POSE if set(POSE) <= set(available) else ()
        self.signals = (*COMMANDS, *MOTION, *pose, *(name for name in FEEDBACK if name in available))
        self.rows = [
            row
            for row, channel in enumerate(CHANNELS)
            if channel.name in self.signals or (pose and channel.name.startswith("pose/"))
        ]
        self.channels = tuple(CHANNELS[row] for row in self.rows)
        self._voltage, self._timestep = voltage, self.step / self.substeps
        self._wheels = [int(self.simulations.model.joint(f"front_{side}_wheel_joint").dofadr[0]) for side in SIDES]

    def prepare(self, log: Log) -> Evidence[Sequence[Window]]:
        return cut_windows(log, self.signals, self.step, self.substeps)

    def simulate(self, commands: DriveCommands, values: Array, *, sensitivities: bool = False) -> Response:
        knots = np.concatenate([commands.start[:, None], commands.wheel_speeds], axis=1)
        shares = (np.arange(self.substeps)[:, None] + 0.5) / self.substeps
        ramps = (knots[:, :-1, None] + shares * np.diff(knots, axis=1)[:, :, None]).reshape(len(knots), -1, 2)
        starts = np.pad(commands.start, [(0, 0), (0, 3)], constant_values=np.nan)
        return self.respond([Window(*pair) for pair in zip(starts, ramps, strict=True)], values, sensitivities)

    def read(self, named: Named, start: Array, controls: Array) -> Array:
        fine = self._roll(named, start, controls)[0][:, self.rows]
        return fine.reshape(*fine.shape[:2], -1, self.substeps).mean(axis=-1)

    def _roll(self, named: Named, start: Array, commands: Array) -> tuple[Array, Array]:
        """The mean of all `CHANNELS` over each physics step (N, C, S), and the position after it (N, S, 2).

        `start` holds the wheel speeds, then the yaw rate and the duty cycles, which are NaN where not measured.
        """
        model, speeds = self.simulations.model, start[:, :2]
        column = {name: value[:, None] for name, value in named.items()}
        radius, track = named["wheels.radius"], named["wheels.track"]
        multiplier = 1 + np.square(named.get("wheels.wheelbase", 0) / track)
        rolling_yaw_rate = radius * (speeds[:, 1] - speeds[:, 0]) / (multiplier * track)
        qpos, qvel = np.tile(model.qpos0, (len(start), 1)), np.zeros((len(start), model.nv))
        qpos[:, 2], qvel[:, 0] = radius, radius * speeds.mean(axis=1)
        qvel[:, 5] = np.where(np.isnan(start[:, 2]), rolling_yaw_rate, start[:, 2])
        qvel[:, 6:] = np.tile(speeds, (model.nv - 6) // 2)

        reference = shaped_commands(named, speeds, commands, self._timestep)
        coasting = column["motors.back_emf"] * speeds / self._voltage
        duty = np.where(np.isnan(start[:, 3:]), coasting, start[:, 3:])
        travel = self._timestep * (np.cumsum(reference, axis=1) - reference)
        controls = np.zeros((*commands.shape[:2], model.nu))
        controls[..., :2] = (
            duty[:, None]
            + column["speed_loop.proportional"][..., None] * reference
            + column["speed_loop.integral"][..., None] * travel
        )
        records = self.simulations.rollout(named, qpos, qvel, controls, ("qpos", "qvel", "actuator_force"))

        rates = np.concatenate([qvel[:, None], records["qvel"]], axis=1)
        mean_rates = 0.5 * (rates[:, 1:] + rates[:, :-1])
        wheels = mean_rates[..., self._wheels]
        # The implicit integrator applies the speed loop and the back EMF at the speed that the step ends with.
        ends, duty = records["qvel"][..., self._wheels], records["actuator_force"][..., :2]
        change = column["speed_loop.proportional"][..., None] * (ends - rates[:, :-1, self._wheels])
        duty = np.where(np.abs(duty) < 1, np.clip(duty - change, -1, 1), duty)
        winding = self._voltage * duty - column["motors.back_emf"][..., None] * ends
        current = duty * winding / column["motors.resistance"][..., None]
        yaw = 2 * np.arctan2(records["qpos"][..., 6], records["qpos"][..., 3]) - self._timestep * rates[:, 1:, 5]
        world = rates[..., 0] + 1j * rates[..., 1]
        body = 0.5 * (world[:, 1:] + world[:, :-1]) * np.exp(-1j * yaw)
        gyro = mean_rates[..., 5] + column["imu.yaw_rate_bias"]
        motion = np.stack([gyro, body.real, body.imag], axis=-1)
        return np.concatenate([wheels, motion, current, duty], axis=-1).swapaxes(1, 2), records["qpos"][..., :2]


def shaped_commands(named: Named, speeds: Array, commands: Array, timestep: float) -> Array:
    """The speed loops' reference (N, S, 2) for commands (N, S, 2), where it was `speeds` (N, 2) until they began."""
    column = {name.removeprefix("command."): value[:, None] for name, value in named.items()}
    forward = column["forward_gain"] * commands.mean(axis=-1)
    turn = column["turn_gain"] * (commands[..., 1] - commands[..., 0]) / 2
    turn = np.clip(turn, -column["turn_limit"], column["turn_limit"])
    scale = 1 / np.maximum(1, (np.abs(forward) + np.abs(turn)) / column["speed_limit"])
    wanted = np.stack([scale * (forward - turn), scale * (forward + turn)], axis=-1)
    wanted = np.concatenate([speeds[:, None], wanted], axis=1)

    whole, part = np.divmod(column["delay"] / timestep, 1)
    index, rows = np.arange(1, wanted.shape[1]) - whole.astype(int), np.arange(len(wanted))[:, None]
    newer, older = (wanted[rows, np.maximum(index - back, 0)] for back in (0, 1))
    delayed = newer + part[..., None] * (older - newer)

    largest, share = column["acceleration_limit"] * timestep, timestep / (timestep + column["lag"])
    reference, ramp, lagged = np.empty(commands.shape), speeds, speeds
    for now in range(commands.shape[1]):
        ramp = ramp + np.minimum(np.maximum(delayed[:, now] - ramp, -largest), largest)
        reference[:, now] = lagged = lagged + share * (ramp - lagged)
    return reference
