"""Stopping on the path that was checked, by slowing down its time."""

from __future__ import annotations

import numpy as np

from qoed_core.arrays import Array
from qoed_core.exploration.motion import Motion

_POINTS = 21
_LONGEST_LATENCY = 0.3  # s
_LATENCY_STEP = 0.002  # s


def slowed_to_rest(motion: Motion, begin: float, seconds: float) -> Motion:
    """The motion q up to `begin`, and then q(s(t)) with ṡ = 1 − 3u² + 2u³, where u = (t − begin) / seconds.

    Position, velocity and acceleration stay continuous, and the rest is at q(begin + seconds / 2).
    """
    u = np.linspace(0, 1, _POINTS)[:, None]
    path_time = begin + seconds * (u - u**3 + u**4 / 2)
    rate, slowing = 1 - 3 * u**2 + 2 * u**3, 6 * (u**2 - u) / seconds
    position, velocity, acceleration = motion.sample(path_time[:, 0]).swapaxes(1, 2)
    before = motion.time < begin - 1e-3
    return Motion(
        motion.axes,
        np.append(motion.time[before], begin + seconds * u),
        np.vstack([motion.position[before], position]),
        np.vstack([motion.velocity[before], velocity * rate]),
        np.vstack([motion.acceleration[before], acceleration * rate**2 + velocity * slowing]),
    )


def latency(expected_times: Array, expected: Array, times: Array, measured: Array) -> float:
    """How long after time zero a motion really began: the delay of the expected positions that best fits the measured.

    Both are (J, n). Each joint's mean error is left out, since an error in the arm's sag is about the same all along.
    """
    delays = np.arange(0, _LONGEST_LATENCY, _LATENCY_STEP)
    delayed = np.array([np.interp(times - delays[:, None], expected_times, joint) for joint in expected])
    return float(delays[(delayed - measured[:, None]).var(axis=2).sum(axis=0).argmin()])
