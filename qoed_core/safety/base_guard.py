"""The gateway's checks for a wheeled base, whose motions replace each other."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.skid_steer_signals import COMMANDS, MOTION, POSE, SIDES
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.base_motion import brake, drive, twists_at
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.planner import NoSafeMotion
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log, join
from qoed_core.logs.scan import Scan
from qoed_core.robots.skid_steer import SkidSteer
from qoed_core.safety.findings import Finding
from qoed_core.safety.guard import Command, Guard

ANGLES = tuple(f"{side}_wheel/position" for side in SIDES)
_SPEEDS = MOTION[:2]
_MOST_POINTS = 200
_MEMORY = 1.5  # s
_PATIENCE = 2.0  # s of refusals in a row
_RESTING_SPEED, _RESTING_TURN = 0.05, 0.1  # m/s at a wheel's rim, and rad/s
_DRIVEN_SPEED = 0.1  # m/s, above which a wheel that is commanded must turn
_RUNAWAY_SPEED = 0.4  # m/s over any recent command
_FROZEN_WHEELS, _FROZEN_POSE, _STALLED, _RUNAWAY, _SETTLED = 0.12, 0.3, 0.5, 0.2, 0.2  # s that each is judged over


class BaseGuard(Guard):
    """It keeps a pose and a map of its own, from the very samples and scans that the policy gets.

    The policy's are a moment older, so a motion that comes too near something is only replaced by braking. The run
    stops if that goes on, and at once for a motion that no delay could excuse.

    Args:
        overridden: whether the stop button or a joystick has the robot.

    Attributes:
        spoiled: whether the samples have ceased to show how the robot answers its commands.
    """

    replaces = True

    def __init__(self, robot: SkidSteer, overridden: Callable[[], bool]) -> None:
        self._robot, self._overridden, self._radius = robot, overridden, robot.profile.wheel_radius
        self.limits, self.spoiled = robot.limits(), False
        self._driving = self.limits.driving
        self._present = self._next = brake(np.zeros(2), self._driving)
        self._began, self._refused_since = -math.inf, math.inf
        self._recent: Log | None = None
        self._fault: Stop | None = None

    def preflight(self, log: Log) -> list[Finding]:
        self._recent, limits = log, self._robot.limits()
        limits.observe(log)
        at_rest, self._recent = self.settled(), None
        if not at_rest:
            return [Finding("The robot is moving.", "Let it stand, so that its gyro's bias can be read.", pending=True)]
        if breach := limits.breach():
            return [Finding(f"At the start {breach}.", "Drive it inside, or correct driving.geofence.")]
        return []

    def observe(self, log: Log) -> None:
        self.limits.observe(log)
        self._recent = join([self._recent, log] if self._recent else [log]).between(after=log.time[-1] - _MEMORY)
        self._fault = self._fault or self._judge()
        self.spoiled |= bool(self._fault)

    def see(self, scan: Scan) -> None:
        self.limits.see(scan)

    def fault(self) -> Stop | None:
        return self._fault

    def takes_motion(self, now: float) -> bool:
        return True

    def admit(self, motion: Motion, belief: Belief) -> None:
        if len(motion.time) > _MOST_POINTS:
            raise NoSafeMotion(f"it has over {_MOST_POINTS} points")
        self.limits.check_shape(motion)
        self._next = motion

    def hindrance(self) -> str | None:
        return None

    def begin(self, now: float) -> Command:
        """Room is judged here, from the twist that is being commanded at this moment."""
        twist = self._twist(now)
        try:
            motion, self._refused_since = self.limits.admit(self._next, twist, now), math.inf
        except NoSafeMotion as problem:
            motion, self._refused_since = brake(twist, self._driving), min(self._refused_since, now)
            if now - self._refused_since > _PATIENCE:
                self._fault = Stop("unsafe_motion", f"For {_PATIENCE:g} s every motion was refused: {problem}.")
        return self._command(motion, now)

    def brake(self, now: float) -> Command | None:
        """An overridden robot is sent rest at once, or the remains of a ramp would move it again on its release."""
        if self._began == -math.inf:
            return None
        if self._overridden():
            return self._command(drive(np.array([0, 2 * self._driving.command_timeout]), np.zeros((2, 2))), now)
        return self._command(brake(self._twist(now), self._driving), now)

    def settled(self) -> bool:
        wheels, turn = self._latest(_SPEEDS, _SETTLED), self._latest(MOTION[2:], _SETTLED)
        if not (len(wheels) and len(turn)):
            return False
        return bool(self._radius * abs(wheels.mean(axis=0)).max() < _RESTING_SPEED and abs(turn.mean()) < _RESTING_TURN)

    def _twist(self, now: float) -> Array:
        return twists_at(self._present, np.array([min(now - self._began, self._present.duration)]))[0]

    def _command(self, motion: Motion, now: float) -> Command:
        self._present, self._began, self.busy_until = motion, now, now + motion.duration
        return Command(motion)

    def _judge(self) -> Stop | None:
        if self.limits.pose.fixed > -math.inf and (breach := self.limits.breach()):
            return Stop("geofence_breach", f"The run stopped, since {breach}. Drive it back inside.")
        if self._unchanged(ANGLES, _FROZEN_WHEELS, _SPEEDS) or self._unchanged(ANGLES, _STALLED, COMMANDS):
            return Stop("frozen_state", "The wheels' angles do not change. Are the drives on, and the wheels free?")
        if self._robot.profile.sensors.external_pose and self._unchanged(POSE, _FROZEN_POSE, _SPEEDS):
            return Stop("frozen_state", "The external pose has fresh stamps but frozen values, and the wheels turn.")
        speeds, commands = self._latest(_SPEEDS, _RUNAWAY), self._latest(COMMANDS, _MEMORY)
        if len(speeds) and len(commands):
            excess = self._radius * (np.abs(speeds).min(axis=0) - np.abs(commands).max()).max()
            if excess > _RUNAWAY_SPEED:
                return Stop("tracking_error", f"A wheel rolls {excess:.1f} m/s faster than it was told. Is it a slope?")
        return None

    def _unchanged(self, signals: Sequence[str], seconds: float, cause: Sequence[str]) -> bool:
        """Whether the signals have repeated exactly for so long, while a wheel's speed in `cause` was never small."""
        values = self._latest(signals, seconds)
        if len(values) < 3 or (values != values[0]).any():
            return False
        speeds = self._latest(cause, seconds)
        return len(speeds) >= 3 and bool(self._radius * np.abs(speeds).min(axis=0).max() > _DRIVEN_SPEED)

    def _latest(self, signals: Sequence[str], seconds: float) -> Array:
        if not self._recent:
            return np.empty((0, len(signals)))
        values = self._recent.columns(signals)[self._recent.time > self._recent.time[-1] - seconds]
        return values[np.isfinite(values[:, 0])]
