"""A skid-steer robot, from wheel commands to what its sensors read.

The command passes a `delay`. Its forward part (ω_r + ω_l) / 2 and turning part (ω_r − ω_l) / 2 are multiplied by their
gains, the turning part is cut to `turn_limit`, and both wheels are scaled down together to `speed_limit`. Each then
passes `acceleration_limit` and a first-order `lag`, which gives the reference ω*. On each side:

    duty = clip(proportional · (ω* − ω) + integral · ∫ (ω* − ω) dt, −1, 1)
    i = (voltage · duty − back_emf · ω) / resistance,    battery current = duty · i
    torque = torque_constant · i − friction · sign(ω) − damping · ω

The external force is constant in the chassis's frame and acts at its origin: a towed load is a negative `force_x`.
The ground's `drag` adds −drag · v_x to it.
A reading is the mean over one `step`, and the wheels' speeds are reported `encoders.delay` late.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import Batch

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Channel, Comparison, Evidence, Response
from qoed_core.dynamics.mujoco_batch import Binding, Named, diverged
from qoed_core.dynamics.mujoco_model import MOST_SIMULATIONS, WindowedModel
from qoed_core.dynamics.mujoco_windows import Window
from qoed_core.dynamics.skid_steer_signals import (
    COMMANDS,
    FEEDBACK,
    LEAD_IN,
    MOTION,
    POSE,
    DriveLog,
    check_drive_log,
    displacement,
    from_steady,
)
from qoed_core.dynamics.smoothing import interpolate
from qoed_core.logs.log import Log
from qoed_core.parameters.space import ParameterSpace

CHANNELS = (
    *(Channel(name, "rad/s") for name in MOTION),
    Channel("pose/forward_speed", "m/s"),
    Channel("pose/side_speed", "m/s"),
    *(Channel(name, "A" if name.endswith("current") else "1") for name in FEEDBACK),
)
_TIMESTEP = 0.02  # s
_WHEELS = slice(6, 8)  # in qvel: the two driven joints follow the chassis's
HORIZON = 2.0  # s
POSITION = Channel("pose/position_after_2s", "m")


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
    """
    Attributes:
        errors: (2, p), the part of `model_error` that is always there, and that for each unit of roughness.
    """

    optional_signals = (*POSE, *FEEDBACK)

    def __init__(
        self,
        xml: str,
        space: ParameterSpace,
        fields: Callable[[Mapping[str, Any]], Mapping[Binding, Any]],
        voltage: float,
        available: Sequence[str],
    ) -> None:
        """
        Args:
            fields: from the parameters to the value of each binding.
            available: which of the `optional_signals` there are.
        """
        super().__init__(xml, space, list(fields(space.by_name(space.prior))), step=0.1, timestep=_TIMESTEP)
        options, flags = self.simulations.model.opt, mujoco.mjtDisableBit
        options.integrator = mujoco.mjtIntegrator.mjINT_EULER
        options.disableflags |= int(flags.mjDSBL_EULERDAMP) | int(flags.mjDSBL_CLAMPCTRL)
        pose = POSE if set(POSE) <= set(available) else ()
        self.signals = (*COMMANDS, *MOTION, *pose, *(name for name in FEEDBACK if name in available))
        self.rows = [
            row
            for row, channel in enumerate(CHANNELS)
            if channel.name in self.signals or (pose and channel.name.startswith("pose/"))
        ]
        self.channels = tuple(CHANNELS[row] for row in self.rows)
        self._fields, self._voltage = fields, voltage
        self.errors: Array = np.zeros((2, len(space)))

    def named(self, values: Array) -> Named:
        named = super().named(values)
        return {**named, **{str(binding.value): value for binding, value in self._fields(named).items()}}

    def check(self, log: Log) -> None:
        check_drive_log(log, self.signals)

    def prepare(self, log: Log) -> Evidence[Sequence[Window]]:
        return DriveLog(log, self.signals).evidence(self.step, self.substeps)

    def simulate(self, commands: DriveCommands, values: Array, *, sensitivities: bool = False) -> Response:
        knots = np.concatenate([commands.start[:, None], commands.wheel_speeds], axis=1)
        shares = (np.arange(self.substeps)[:, None] + 0.5) / self.substeps
        ramps = (knots[:, :-1, None] + shares * np.diff(knots, axis=1)[:, :, None]).reshape(len(knots), -1, 2)
        windows = [from_steady(*pair, self.substeps) for pair in zip(commands.start, ramps, strict=True)]
        return self.respond(windows, values, sensitivities)

    def compare(self, log: Log, values: Array) -> Comparison:
        """Open loop over windows of `HORIZON`, each from its commands and its first wheel speeds alone."""
        drive, count = DriveLog(log, self.signals), round(HORIZON / self.step)
        pieces = list(drive.pieces(HORIZON))
        times, measured, predicted = [np.empty(0)], [np.empty((len(self.rows), 0))], [np.empty((len(self.rows), 0))]
        misses = []
        for done in range(0, len(pieces), MOST_SIMULATIONS):
            some = pieces[done : done + MOST_SIMULATIONS]
            windows = [drive.window(first + self.step * np.arange(count + 1), self.substeps) for first, _ in some]
            named = self.named(np.tile(values, (len(some), 1)))
            rolled = self._roll(named, np.array([w.start for w in windows]), np.array([w.controls for w in windows]))
            fine = _TIMESTEP * (np.arange(len(windows[0].controls)) + 0.5) - LEAD_IN * self.step
            for (first, last), readings, poses in zip(some, *rolled, strict=True):
                time, raw = drive.raw(first, last, self.step)
                times.append(time)
                measured.append(raw)
                predicted.append(interpolate(time - first, fine, readings[self.rows].T).T)
                if last - first > 0.9 * HORIZON and (moved := drive.travel(first, last)):
                    ends = interpolate(np.array(moved[:2]) - first, fine + _TIMESTEP / 2, poses)
                    misses.append(abs(displacement(*ends) - moved[2]))
        scores = {POSITION: np.array(misses)} if misses else {}
        return Comparison(np.concatenate(times), np.hstack(measured), np.hstack(predicted), scores)

    def model_error(self, roughness: float) -> Array:
        return np.hypot(self.errors[0], roughness * self.errors[1])

    def other_starts(self, evidence: Evidence[Sequence[Window]], values: Array) -> Array:
        """A limit has no gradient until it is reached, so a gain or the lag stands in for one that is set too high.

        These put some of the limits at the peaks that the wheels showed, where the prior allows that, with the
        other command parameters as they are or back at their priors.
        """
        left, right = np.nan_to_num(evidence.measured[:2])
        within = np.diff(evidence.time) < 1.5 * self.step
        peaks = {
            "command.speed_limit": np.maximum(np.abs(left), np.abs(right)),
            "command.turn_limit": np.abs(right - left) / 2,
            "command.acceleration_limit": np.abs(np.diff([left, right])[:, within]).max(axis=0) / self.step,
        }
        choices = {
            self.space.names.index(name): np.quantile(speeds, 0.95)
            for name, speeds in peaks.items()
            if name in self.space.names and len(speeds)
        }
        choices = {i: peak for i, peak in choices.items() if self.space.prior[i] - peak < 4 * self.space.prior_std[i]}
        if not choices:
            return super().other_starts(evidence, values)
        afresh, others = values.copy(), self.space.matching("command.*_gain", "command.lag", "command.delay")
        afresh[others] = self.space.prior[others]
        starts = []
        for base, taken in itertools.product((values, afresh), itertools.product((False, True), repeat=len(choices))):
            starts.append(base.copy())
            for index in itertools.compress(choices, taken):
                starts[-1][index] = choices[index]
        return np.clip(starts[1:], self.space.lower, self.space.upper)

    def symmetries(self, values: Array) -> Array:
        """Scaling every mass, force and torque alike changes no motion and no current."""
        scaled = [parameter for parameter in self.space.parameters if parameter.unit.startswith(("kg", "N"))]
        if any(parameter.fixed and parameter.prior for parameter in scaled):
            return super().symmetries(values)
        return (values * [parameter in scaled for parameter in self.space.free])[None]

    def read(self, named: Named, start: Array, controls: Array) -> Array:
        fine = self._roll(named, start, controls)[0][:, self.rows]
        return fine.reshape(*fine.shape[:2], -1, self.substeps).mean(axis=-1)

    def _roll(self, named: Named, start: Array, commands: Array) -> tuple[Array, Array]:
        """The mean of all `CHANNELS` over each physics step (N, C, S), and x, y and yaw after it (N, S, 3).

        `start` holds the wheel speeds, then the yaw rate and the duty cycles, which are NaN where not measured.
        """
        model, speeds = self.simulations.model, start[:, :2]
        column = {name: named[name][:, None] for name in self.space.positions}
        radius, track = named["wheels.radius"], 2 * named["body_pos/front_left_wheel/1"]
        multiplier = 1 + np.square(named.get("wheels.wheelbase", 0) / track)
        rolling_yaw_rate = radius * (speeds[:, 1] - speeds[:, 0]) / (multiplier * track)
        qpos, qvel = np.tile(model.qpos0, (len(start), 1)), np.zeros((len(start), model.nv))
        qpos[:, 2], qvel[:, 0] = radius, radius * speeds.mean(axis=1)
        qvel[:, 5] = np.where(np.isnan(start[:, 2]), rolling_yaw_rate, start[:, 2])
        qvel[:, 6:] = np.tile(speeds, (model.nv - 6) // 2)

        reference = shaped_commands(named, speeds, commands, _TIMESTEP)
        coasting = column["motors.back_emf"] * speeds / self._voltage
        batch = self.simulations.start(named, qpos, qvel)
        places, rates, duty = self._drive(
            batch, named, reference, np.where(np.isnan(start[:, 3:]), coasting, start[:, 3:])
        )
        rates[diverged(batch)] = np.nan

        means = 0.5 * (rates[:, 1:] + rates[:, :-1])
        wheels = means[..., _WHEELS]
        winding = self._voltage * duty - column["motors.back_emf"][..., None] * wheels
        current = duty * winding / column["motors.resistance"][..., None]
        poses = places[..., :3]
        poses[..., 2] = np.unwrap(2 * np.arctan2(places[..., 6], places[..., 3]))
        yaw = poses[..., 2] - _TIMESTEP * rates[:, 1:, 5]
        body = (means[..., 0] + 1j * means[..., 1]) * np.exp(-1j * yaw)
        motion = np.stack([means[..., 5] + column["imu.yaw_rate_bias"], body.real, body.imag], axis=-1)
        encoders = _delayed(wheels, column["encoders.delay"] / _TIMESTEP)
        return np.concatenate([encoders, motion, current, duty], axis=-1).swapaxes(1, 2), poses

    def _drive(self, batch: Batch, named: Named, reference: Array, integral: Array) -> tuple[Array, Array, Array]:
        """Run the speed loops. Returns the chassis's qpos after each step, qvel at each edge, and the duty cycles.

        Damping and the proportional gain follow the trapezoidal rule, which is stable and accurate at a coarse step:
        their share of a step's change in speed, D h / 2, is added to the armature. MuJoCo's implicit integrators would
        hide that share from the contact solver, and make the wheels slip. The loop is closed here since no actuator of
        MuJoCo's stops its integral at the duty cycle's limit.
        """
        gain, rate = named["speed_loop.proportional"][:, None], _TIMESTEP * named["speed_loop.integral"][:, None]
        damping = batch.expand("dof_damping")[:, _WHEELS] + gain * batch.expand("actuator_gear")[:, :2, 0]
        batch.expand("dof_armature")[:, _WHEELS] += _TIMESTEP / 2 * damping
        qpos, qvel, control = batch.bind("qpos")[:, :7], batch.bind("qvel")[:, :8], batch.bind("ctrl")[:, :2]
        count, steps = reference.shape[:2]
        places, rates, duty = np.empty((steps, count, 7)), np.empty((steps + 1, count, 8)), np.empty((steps, count, 2))
        rates[0], midway, foreseen = qvel, gain + rate / 2, np.zeros((count, 2))
        for now in range(steps):
            speed = rates[now, :, _WHEELS]
            demand = integral + midway * (reference[:, now] - speed) - foreseen
            control[:] = np.minimum(np.maximum(demand, -1), 1) + foreseen
            batch.step()
            places[now], rates[now + 1] = qpos, qvel
            half = 0.5 * (qvel[:, _WHEELS] - speed)
            foreseen = gain * half
            duty[now] = control - foreseen
            growth = rate * (reference[:, now] - speed - half)
            integral = integral + np.minimum(np.maximum(growth, np.minimum(-1 - demand, 0)), np.maximum(1 - demand, 0))
        return places.swapaxes(0, 1), rates.swapaxes(0, 1), duty.swapaxes(0, 1)


def shaped_commands(named: Named, speeds: Array, commands: Array, timestep: float) -> Array:
    """The speed loops' reference (N, S, 2) for commands (N, S, 2), which is `speeds` (N, 2) until they begin.

    A command of NaN is one that has not begun.
    """
    column = {
        name.removeprefix("command."): value[:, None] for name, value in named.items() if name.startswith("command.")
    }
    forward = column["forward_gain"] * commands.mean(axis=-1)
    turn = column["turn_gain"] * (commands[..., 1] - commands[..., 0]) / 2
    turn = np.clip(turn, -column["turn_limit"], column["turn_limit"])
    scale = 1 / np.maximum(1, (np.abs(forward) + np.abs(turn)) / column["speed_limit"])
    wanted = np.stack([scale * (forward - turn), scale * (forward + turn)], axis=-1)
    wanted = np.concatenate([speeds[:, None], np.where(np.isnan(wanted), speeds[:, None], wanted)], axis=1)

    # A stepped lag spreads a change more than a continuous one. A shorter one after a longer delay matches its mean
    # and its variance.
    lag = np.hypot(timestep / 2, column["lag"]) - timestep / 2
    delayed = _delayed(wanted, (column["delay"] + column["lag"] - lag) / timestep)[:, 1:]

    largest, share = column["acceleration_limit"] * timestep, timestep / (timestep + lag)
    reference, ramp, lagged = np.empty(commands.shape), speeds, speeds
    for now in range(commands.shape[1]):
        ramp = ramp + np.minimum(np.maximum(delayed[:, now] - ramp, -largest), largest)
        reference[:, now] = lagged = lagged + share * (ramp - lagged)
    return reference


def _delayed(signals: Array, steps: Array) -> Array:
    """(N, S, k), later by `steps` (N, 1), which need not be whole. The first value holds until then."""
    whole, part = np.divmod(steps, 1)
    index, rows = np.arange(signals.shape[1]) - whole.astype(int), np.arange(len(signals))[:, None]
    newer, older = (signals[rows, np.maximum(index - back, 0)] for back in (0, 1))
    return newer + part[..., None] * (older - newer)
