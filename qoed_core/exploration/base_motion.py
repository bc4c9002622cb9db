"""A base's motions: twists (forward speed, yaw rate), joined by straight lines in time and ending at rest."""

from __future__ import annotations

import numpy as np

from qoed_core.arrays import Array
from qoed_core.exploration.base_settings import Driving
from qoed_core.exploration.motion import Motion

AXES = ("linear", "angular")
KNOT = 0.1  # s
# Shares of the acceleration cap, for changing speed and for cornering. Their squares sum to less than one.
FORWARD_SHARE, CORNERING_SHARE = 0.7, 0.6


def drive(time: Array, twists: Array) -> Motion:
    """The motion through these twists (n, 2)."""
    steps = np.diff(time)[:, None]
    travelled = np.vstack([np.zeros(2), np.cumsum(steps * (twists[1:] + twists[:-1]) / 2, axis=0)])
    return Motion(AXES, time, travelled, twists, np.vstack([np.diff(twists, axis=0) / steps, np.zeros(2)]))


def twists_at(motion: Motion, times: Array) -> Array:
    """What to command at these times from the motion's start, (n, 2). After its end, that is rest."""
    return np.stack([np.interp(times, motion.time, axis, right=0.0) for axis in motion.velocity.T], axis=-1)


def ramp_rates(driving: Driving) -> Array:
    """How fast a planned twist may change."""
    return np.array([FORWARD_SHARE * driving.safe_acceleration, driving.yaw_acceleration])


def ramp(start: Array, target: Array, rates: Array, times: Array) -> Array:
    """Straight from twists (..., 2) to targets as fast as the rates allow, and then steady, (..., len(times), 2)."""
    change = target - start
    seconds = np.maximum((np.abs(change) / rates).max(axis=-1, keepdims=True), 1e-9)
    return start[..., None, :] + np.clip(times / seconds, 0, 1)[..., None] * change[..., None, :]


def then_brake(twists: Array, driving: Driving) -> Array:
    """Twists a `KNOT` apart (..., n, 2), followed by as many as bring all of them to rest."""
    rates, last = ramp_rates(driving), twists[..., -1, :]
    knots = int((np.abs(last) / rates).max() / KNOT) + 1
    return np.concatenate(
        [twists, ramp(last, np.zeros(2), rates, KNOT * np.arange(1, knots + 1, dtype=float))], axis=-2
    )


def brake(twist: Array, driving: Driving) -> Motion:
    """To rest along the present arc."""
    twists = then_brake(twist[None], driving)
    return drive(KNOT * np.arange(len(twists), dtype=float), twists)


def only_brakes(motion: Motion, driving: Driving) -> bool:
    stopping = brake(motion.velocity[0], driving)
    times = np.union1d(motion.time, stopping.time)
    return np.allclose(twists_at(motion, times), twists_at(stopping, times), rtol=0, atol=1e-6)


def continued(motion: Motion, twist: Array, driving: Driving) -> Motion:
    """The motion, made to begin at the twist that is really being commanded and to catch up at the planned rates."""
    if only_brakes(motion, driving):
        return brake(twist, driving)
    twists, rates = [twist], ramp_rates(driving)
    for wanted in twists_at(motion, np.arange(KNOT, motion.duration + KNOT / 2, KNOT)):
        twists.append(ramp(twists[-1], wanted, rates, np.array([KNOT]))[0])
    joined = then_brake(np.array(twists), driving)
    return drive(KNOT * np.arange(len(joined), dtype=float), joined)


def wheel_speeds(twists: Array, radius: float, separation: float) -> Array:
    """Left and right in rad/s, (v ∓ ω b / 2) / r, as `diff_drive_controller` makes them of twists (..., 2)."""
    return twists @ np.array([[1, 1], [-separation / 2, separation / 2]]) / radius
