"""The gateway's checks for an arm under a trajectory controller."""

from __future__ import annotations

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.joint_signals import JointStates
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.arm_limits import CHECK_STEP, ArmLimits
from qoed_core.exploration.motion import Motion
from qoed_core.logs.log import Log, join
from qoed_core.safety.braking import latency, slowed_to_rest
from qoed_core.safety.guard import Command, Guard

_SAME_REFERENCE = 1e-6  # rad
_POSE_TORQUE = 3.0  # N m: what the controller may make of the arm's distance from where a motion expects it
_RESTING_SPEED = 0.05  # rad/s
_LATEST_SECONDS = 0.025
_MEMORY = 2.0  # s
_FITTED_SAMPLES = 40
_BRAKING_NOTICE = 0.03  # s
_BRAKING_SECONDS = (0.3, 0.45, 0.7, 1.0)


class ArmGuard(Guard):
    """`speed` is the share of the velocity, acceleration and jerk limits that a motion may use. Braking may use all."""

    def __init__(self, limits: ArmLimits, speed: float) -> None:
        self._limits, self._model, self._speed = limits, limits.model, speed
        self._joints = limits.model.chain.joints
        self._recent = Log(np.empty(0), self._model.signals, np.empty((0, len(self._model.signals))))

    def observe(self, log: Log) -> None:
        self._recent = join([self._recent, log]).between(after=log.time[-1] - _MEMORY)

    def objections(self, motion: Motion, previous: Motion | None, belief: Belief) -> list[str]:
        if problems := self._limits.violations(motion, belief, self._speed):
            return problems
        if previous and (step := np.abs(motion.position[0] - previous.position[-1]).max()) > _SAME_REFERENCE:
            return [f"it starts {step:.2g} rad from the end of the motion before it"]
        return []

    def settled(self) -> bool:
        return bool(len(self._recent) and np.abs(self._latest("velocity")).max() < _RESTING_SPEED)

    def misplaced(self, motion: Motion, belief: Belief) -> list[str]:
        pose = motion.position[0][:, None, None]
        sagged = self._model.track(JointStates.of(pose, 0 * pose, 0 * pose), belief.mean, self._model.step)
        errors = np.abs(sagged.position[:, 0, 0] - self._latest("position"))
        return [
            f"{joint} is {error:.2g} rad from where it starts"
            for joint, error, stiffness in zip(self._joints, errors, self._model.servo.stiffness, strict=True)
            if error * stiffness > _POSE_TORQUE
        ]

    def brake(self, motion: Motion, sent: float, belief: Belief) -> Command | None:
        """The command is timed from the motion's own start, so the reference has no step however late it arrives."""
        seen = self._recent.between(after=sent - _LATEST_SECONDS)
        seen = seen.rows(slice(None, None, 1 + len(seen) // _FITTED_SAMPLES))
        times = np.arange(0, self._recent.time[-1] - sent + 2 * CHECK_STEP, CHECK_STEP)
        tracked = self._model.track(JointStates.of(*motion.sample(times)[:, :, None]), belief.mean, CHECK_STEP)
        start = sent + latency(times, tracked.position[:, 0], seen.time - sent, self._columns(seen, "position").T)
        begin = max(float(self._recent.time[-1]) - start, 0.0) + _BRAKING_NOTICE
        for seconds in _BRAKING_SECONDS:
            if begin + seconds >= motion.duration:
                break
            braking = slowed_to_rest(motion, begin, seconds)
            states = JointStates.of(*braking.sample(np.arange(begin, braking.duration, CHECK_STEP))[:, :, None])
            shares = self._limits.shares(states, self._model.frames(states), belief, 1.0, CHECK_STEP)
            if all(share[0] <= 1 for share in shares.values()):
                return Command(braking, start)
        return None

    def _latest(self, signal: str) -> Array:
        latest = self._recent.between(after=self._recent.time[-1] - _LATEST_SECONDS)
        return np.median(self._columns(latest, signal), axis=0)

    def _columns(self, log: Log, signal: str) -> Array:
        return log.columns([f"{joint}/{signal}" for joint in self._joints])
