"""Stopping on the path that was checked, by slowing down its time."""

from __future__ import annotations

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.joint_signals import JointStates
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.arm_limits import ArmLimits
from qoed_core.exploration.motion import Motion

_POINTS = 21
_LATENCY_STEP = 0.001  # s
_BRAKING_SECONDS = (0.3, 0.45, 0.7, 1.0, 1.5)
_BRAKING_SPEED = 0.9  # the share of the maker's limits that braking may use
_BRAKING_POINTS_APART = 0.02  # s


class BrakingPlan:
    """For every 20 ms of a motion, the shortest way to slow it down that keeps the limits, found before it begins."""

    def __init__(self, motion: Motion, limits: ArmLimits, belief: Belief) -> None:
        self._motion = motion
        self._begins = np.arange(0, motion.duration - _BRAKING_SECONDS[0] / 2, _BRAKING_POINTS_APART)
        self._seconds = np.zeros(len(self._begins))
        for seconds in _BRAKING_SECONDS:
            if not len(unsolved := np.flatnonzero(self._seconds == 0)):
                break
            states = JointStates.of(*_slowed(motion, self._begins[unsolved], seconds))
            shares = limits.shares(states, limits.model.frames(states), belief, _BRAKING_SPEED, seconds / (_POINTS - 1))
            self._seconds[unsolved[np.max(list(shares.values()), axis=0) <= 1]] = seconds

    def after(self, time: float) -> Motion | None:
        """The motion, slowed to rest from the first point after `time` where it can be. None if it is about to end."""
        usable = np.flatnonzero((self._begins >= time) & (self._seconds > 0))
        return slowed_to_rest(self._motion, self._begins[usable[0]], self._seconds[usable[0]]) if len(usable) else None


def slowed_to_rest(motion: Motion, begin: float, seconds: float) -> Motion:
    """The motion q up to `begin`, and then q(s(t)) with ṡ = 1 − 3u² + 2u³, where u = (t − begin) / seconds.

    Position, velocity and acceleration stay continuous, and the rest is at q(begin + seconds / 2).
    """
    before = motion.time < begin - 1e-3
    kept = motion.position[before], motion.velocity[before], motion.acceleration[before]
    slowed = _slowed(motion, np.array([begin]), seconds)[:, :, 0]
    time = np.append(motion.time[before], begin + np.linspace(0, seconds, _POINTS))
    return Motion(motion.axes, time, *(np.vstack([old, new.T]) for old, new in zip(kept, slowed, strict=True)))


def _slowed(motion: Motion, begins: Array, seconds: float) -> Array:
    """Position, velocity and acceleration, (3, J, len(begins), points)."""
    u = np.linspace(0, 1, _POINTS)
    path_time = begins[:, None] + seconds * (u - u**3 + u**4 / 2)
    rate, slowing = 1 - 3 * u**2 + 2 * u**3, 6 * (u**2 - u) / seconds
    position, velocity, acceleration = motion.sample(path_time.ravel()).reshape(3, -1, *path_time.shape)
    return np.stack([position, velocity * rate, acceleration * rate**2 + velocity * slowing])


def delayed_errors(
    path_times: Array, path: Array, times: Array, measured: Array, longest: float
) -> tuple[Array, Array]:
    """Delays (D,) up to `longest`, and the errors (J, D, n) of positions (J, n) from a path (J, m) that is so late."""
    delays = np.arange(0, longest, _LATENCY_STEP)
    return delays, np.array([np.interp(times - delays[:, None], path_times, each) for each in path]) - measured[:, None]
