"""A Franka arm under `joint_trajectory_controller`, in MuJoCo, unlike the estimator's model in many small ways."""

from __future__ import annotations

from collections.abc import Mapping

import mujoco
import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.joint_signals import JointStates
from qoed_core.dynamics.joint_torque import DELAY
from qoed_core.exploration.arm_limits import ArmLimits
from qoed_core.exploration.motion import Motion
from qoed_core.logs.log import Log
from qoed_core.parameters.inertia import QUANTITIES
from qoed_core.parameters.mjcf import with_values
from qoed_core.simulation.arm_friction import SHAPE_TERMS, JointFriction
from qoed_core.simulation.arm_reflexes import ArmReflexes
from qoed_core.simulation.arm_sensors import TORQUE_LAG_STEPS, ArmSensors
from qoed_core.simulation.simulator import Simulator

STEP = 0.001  # s
COMMAND_DELAY = 0.004  # s
_TORQUE_RATE = 1000.0  # N m / s
_REFLEX_STEPS = 5
_SETTLING = 1.0  # s


class SimulatedArm(Simulator):
    """The motors give P e + D ė, limited in rate, plus the gravity torque of the arm with its *declared* payload.

    There is no other feed-forward, so the arm lags when it accelerates and sags under an undeclared load. The sensors
    read the link side: the motors' torque less what their own rotors take. After a reflex the brakes hold the arm.

    Attributes:
        model, data: the true state, for tests and studies alone.
        true_samples: likewise, the positions, velocities and link-side torques of the latest `advance`, (3, n, J).
        push: torques from outside, (J,).
    """

    def __init__(
        self, xml: str, truth: Mapping[str, float], limits: ArmLimits, start: Array, rng: np.random.Generator
    ) -> None:
        self.truth = {name: value for name, value in truth.items() if not name.endswith(SHAPE_TERMS)}
        self.truth[DELAY] = TORQUE_LAG_STEPS * STEP
        self.joints, self._servo = limits.model.chain.joints, limits.model.servo
        self.time, self.fault = 0.0, None
        payload = limits.model.chain.bodies[-1]
        declared = dict(zip((f"{payload}.{q}" for q in QUANTITIES), self._servo.declared_payload, strict=True))
        self.model, self._configured = self._compile(xml, truth), self._compile(xml, {**truth, **declared})
        self.data, self._configured_data = mujoco.MjData(self.model), mujoco.MjData(self._configured)
        level, damping, self._offsets = (
            np.array([truth[f"{joint}.{quantity}"] for joint in self.joints])
            for quantity in ("friction", "damping", "offset")
        )
        self._friction = JointFriction(level, damping, rng)
        self._torque_limits = np.array(limits.joints.torque)
        self._reflexes = ArmReflexes(self.model, self._configured, payload, limits)
        self._sensors = ArmSensors(limits.model.signals, self._offsets, STEP, rng)
        self._command, self._stretch, self.push = np.zeros((3, len(start)))
        self.data.qpos[:] = start
        self._reference = Motion(
            self.joints, np.array([0.0, 1.0]), np.array([start] * 2), *np.zeros((2, 2, len(start)))
        )
        self._began = 0.0
        self._pending: tuple[float, Motion] | None = None
        self.advance(_SETTLING)
        self.time = 0.0

    def send(self, motion: Motion) -> None:
        self._pending = self.time + COMMAND_DELAY, motion

    def follow(self, time: Array, position: Array, velocity: Array, acceleration: Array) -> None:
        """Take waypoints as the controller does: one that starts later than zero is joined from the measured state."""
        if time[0] > 0:
            time, position = np.append(0, time), np.vstack([self.data.qpos, position])
            velocity = np.vstack([self.data.qvel, velocity])
            acceleration = np.vstack([np.zeros_like(acceleration[0]), acceleration])
        self.send(Motion(self.joints, time, position, velocity, acceleration))

    def advance(self, seconds: float) -> Log:
        times = self.time + STEP * np.arange(max(1, round(seconds / STEP)))
        references = self._reference.sample(times - self._began, derivatives=1)
        if self._pending and (late := times >= self._pending[0]).any():
            (self._began, self._reference), self._pending = self._pending, None
            references[..., late] = self._reference.sample(times[late] - self._began, derivatives=1)
        targets = self._servo.stiffness * references[0].T + self._servo.damping * references[1].T
        samples = np.empty((3, len(times), len(self.joints)))
        for index, target in enumerate(targets):
            samples[0, index], samples[1, index] = self.data.qpos, self.data.qvel
            samples[2, index] = self._hold() if self.fault else self._step(target)
            if not self.fault and round(times[index] / STEP) % _REFLEX_STEPS == 0:
                self.fault = self._reflexes.tripped(self.data)
        self.time, self.true_samples = float(times[-1] + STEP), samples
        return self._sensors.read(times, *samples)

    def noise_free_torques(self, states: JointStates, step: float) -> Array:
        """What perfect sensors would read on exactly these motions (J, B, T), `step` s a sample."""
        position, velocity, acceleration = states.position.T, states.velocity.T, states.acceleration.T
        data, torques, stretch = mujoco.MjData(self.model), np.empty(position.shape), np.zeros(position.shape[1:])
        for index in np.ndindex(position.shape[:2]):
            data.qpos, data.qvel, data.qacc = position[index], velocity[index], acceleration[index]
            mujoco.mj_inverse(self.model, data)
            torques[index] = data.qfrc_inverse - self._servo.rotor_inertia * data.qacc
        for now, speed in zip(torques, velocity, strict=True):
            friction, stretch = self._friction.step(stretch, speed, step)
            now += friction + self._offsets
        return torques.T

    def _step(self, target: Array) -> Array:
        """One control cycle. Returns the link-side torque."""
        servo, data = self._servo, self.data
        velocity = data.qvel
        change = target - servo.stiffness * data.qpos - servo.damping * velocity - self._command
        self._command += np.minimum(np.maximum(change, -_TORQUE_RATE * STEP), _TORQUE_RATE * STEP)
        motors = self._command + _gravity(self._configured, self._configured_data, data.qpos)
        motors = np.minimum(np.maximum(motors, -self._torque_limits), self._torque_limits)
        friction, self._stretch = self._friction.step(self._stretch, velocity, STEP)
        data.qfrc_applied = motors - friction + self.push
        mujoco.mj_step(self.model, data)
        return motors - servo.rotor_inertia * data.qacc

    def _hold(self) -> Array:
        self.data.qvel[:] = 0
        return _gravity(self.model, self.data, self.data.qpos)

    def _compile(self, xml: str, values: Mapping[str, float]) -> mujoco.MjModel:
        values = {name: max(value, 1e-6) if name.endswith(".mass") else value for name, value in values.items()}
        model = mujoco.MjModel.from_xml_string(with_values(xml, values))
        model.opt.timestep = STEP
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
        model.dof_frictionloss[:] = model.dof_damping[:] = 0
        model.dof_armature[:] = self._servo.rotor_inertia
        return model


def _gravity(model: mujoco.MjModel, data: mujoco.MjData, position: Array) -> Array:
    """The torque that holds this pose, computed in `data`, which must be at rest."""
    data.qpos = position
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    mujoco.mj_comVel(model, data)
    torque = np.empty(model.nv)
    mujoco.mj_rne(model, data, 0, torque)
    return torque
