"""The physics of a simulated base, from wheel commands on."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping

import mujoco
import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.skid_steer_signals import SIDES
from qoed_core.simulation.base_driver import CONTROL_PERIOD
from qoed_core.simulation.base_scenes import ROUGH_CELL, ROUGHNESS, Scene

TIMESTEP = 0.001  # s
_TYRE_DAMPING = 1.25  # times the model's. Their stiffness is a parameter, and keeps its meaning.
_BATTERY_RESISTANCE = 0.01  # in motor resistances
_SETTLING = 1.0  # s


class Drive:
    """One side's firmware and motor. Its integral holds still while the duty cycle is at a limit.

    Attributes:
        current: from the battery.
    """

    def __init__(self, side: str, values: Mapping[str, float]) -> None:
        self._values, self._torque_constant = values, f"{side}_motor.torque_constant"
        whole, self._part = divmod(values["command.delay"] / TIMESTEP, 1)
        self._delayed = deque([0.0] * (int(whole) + 2), maxlen=int(whole) + 2)
        self._largest_change = values["command.acceleration_limit"] * TIMESTEP
        self._share = TIMESTEP / (TIMESTEP + values["command.lag"])
        self._ramp = self._reference = self._integral = self.duty = self.current = 0.0

    def torque(self, wanted: float, speed: float, voltage: float) -> float:
        """Step on by `TIMESTEP`."""
        values, delayed = self._values, self._delayed
        delayed.append(wanted)
        change = delayed[1] + self._part * (delayed[0] - delayed[1]) - self._ramp
        self._ramp += min(max(change, -self._largest_change), self._largest_change)
        self._reference += self._share * (self._ramp - self._reference)
        error = self._reference - speed
        demand = values["speed_loop.proportional"] * error + self._integral
        self.duty = min(max(demand, -1.0), 1.0)
        if (demand - self.duty) * error <= 0:
            self._integral += values["speed_loop.integral"] * error * TIMESTEP
        winding = (voltage * self.duty - values["motors.back_emf"] * speed) / values["motors.resistance"]
        self.current = self.duty * winding
        return values[self._torque_constant] * winding


class BaseBody:
    """The model's bodies with more damped tyres and a finer step, in a scene, on `Drive`s that share a sagging battery.

    `values` is read as it runs, so a change of a torque constant or of the external force takes effect at once.
    """

    def __init__(self, xml: str, values: Mapping[str, float], voltage: float, scene: Scene) -> None:
        self._values, self._voltage = values, voltage
        self.model = _compile(xml, scene)
        self.data = mujoco.MjData(self.model)
        joints = [self.model.joint(f"front_{side}_wheel_joint") for side in SIDES]
        self._dofs, self._angles = [int(j.dofadr[0]) for j in joints], [int(j.qposadr[0]) for j in joints]
        self.model.dof_damping[self._dofs] = [values[f"{side}_wheel.damping"] for side in SIDES]
        self._drives = [Drive(side, values) for side in SIDES]
        self._axes = self.data.body("chassis").xmat.reshape(3, 3)
        if scene.heights is not None:
            self.data.qpos[2] += ROUGHNESS
        mujoco.mj_forward(self.model, self.data)
        for _ in range(round(_SETTLING / CONTROL_PERIOD)):
            self.run(np.zeros(2))

    @property
    def pose(self) -> Array:
        """x, y and yaw."""
        w, x, y, z = self.data.qpos[3:7].tolist()
        return np.array([*self.data.qpos[:2], math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))])

    @property
    def upright(self) -> bool:
        return bool(self._axes[2, 2] > 0.5)

    @property
    def travel(self) -> Array:
        """The left and right wheels' angles."""
        return self.data.qpos[self._angles]

    def read(self) -> list[float]:
        """All of `base_sensors.SIGNALS` after the commands, free of noise."""
        (left, right), rates = self._drives, self.data.qvel
        imu = rates[5] + self._values["imu.yaw_rate_bias"], *self.data.sensordata[-3:-1]
        return [*rates[self._dofs], *imu, *self.pose, left.current, right.current, left.duty, right.duty]

    def run(self, commands: Array) -> None:
        """Hold these wheel speed commands for one `CONTROL_PERIOD`."""
        values, rates, forces = self._values, self.data.qvel, self.data.qfrc_applied
        left, right = commands.tolist()
        forward, turn = values["command.forward_gain"] * (left + right) / 2, (right - left) / 2
        turn = min(max(values["command.turn_gain"] * turn, -values["command.turn_limit"]), values["command.turn_limit"])
        scale = 1 / max(1, (abs(forward) + abs(turn)) / values["command.speed_limit"])
        sides = list(zip(self._drives, self._dofs, (scale * (forward - turn), scale * (forward + turn)), strict=True))
        pull = np.array([values["external.force_x"], values["external.force_y"], 0])
        sag = _BATTERY_RESISTANCE * values["motors.resistance"]
        for _ in range(round(CONTROL_PERIOD / TIMESTEP)):
            voltage = self._voltage - sag * (self._drives[0].current + self._drives[1].current)
            for drive, dof, wanted in sides:
                forces[dof] = drive.torque(wanted, rates.item(dof), voltage)
            forces[:3] = self._axes @ pull
            mujoco.mj_step(self.model, self.data)


def _compile(xml: str, scene: Scene) -> mujoco.MjModel:
    spec = mujoco.MjSpec.from_string(xml)
    spec.option.timestep, spec.memory = TIMESTEP, 2**22
    spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)
    spec.add_sensor(type=mujoco.mjtSensor.mjSENS_ACCELEROMETER, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="base")
    for pair in spec.pairs:
        pair.solref[1] *= _TYRE_DAMPING
    if scene.heights is not None:
        count, ground = len(scene.heights), spec.geom("ground")
        size = [ROUGH_CELL * (count - 1) / 2] * 2 + [ROUGHNESS, 0.5]
        spec.add_hfield(name="ground", nrow=count, ncol=count, size=size, userdata=scene.heights.ravel())
        ground.type, ground.hfieldname = mujoco.mjtGeom.mjGEOM_HFIELD, "ground"
    spec.geom("chassis").conaffinity = 1
    for x, y, radius in scene.trees:
        trunk = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, pos=[x, y, 1], size=[radius, 1, 0])
        trunk.contype = 1
    return spec.compile()
