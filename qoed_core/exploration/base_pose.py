"""Where a base is, from its sensors alone. A position in the plane is the complex number x + iy."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qoed_core.arrays import Array, Indices, Mask
from qoed_core.dynamics.skid_steer_signals import COMMANDS, MOTION, POSE
from qoed_core.logs.log import Log

Points = NDArray[np.complex128]

_HEADING_DRIFT = 0.005  # rad/s: what is left of a gyro's bias after its reading at rest is taken off
_RESTING_WHEEL = 0.5  # rad/s
_KEPT_ROWS = 400


@dataclass(frozen=True)
class Path:
    """Times, and at each the position, the heading and a bound on the position's error in metres."""

    time: Array
    position: Points
    heading: Array
    drift: Array


class PoseTracker:
    """The latest external pose, carried on by the wheels' speed and the gyro's yaw rate.

    The bound on drift grows by (`drift` + the heading's doubt) for each metre that the wheels roll, and an external
    pose sets it back to zero. Without any, positions are from the start.

    Attributes:
        recent: the last few seconds.
        fixed: the time of the last external pose or, without any, of the first sample; −inf until there is one.
        slipped: all drift so far, never set back.
    """

    def __init__(self, wheel_radius: float, drift: float, *, external: bool) -> None:
        self._radius, self._drift, self._external = wheel_radius, drift, external
        self.recent = Path(np.array([-math.inf]), np.zeros(1, complex), np.zeros(1), np.zeros(1))
        self.fixed, self.slipped = -math.inf, 0.0
        self._rates = np.zeros(3)
        self._moved, self._resting_sum, self._resting_count = False, 0.0, 0

    @property
    def time(self) -> float:
        return float(self.recent.time[-1])

    def at(self, time: float) -> tuple[complex, float]:
        """Position and heading at a recent time."""
        path = self.recent
        return complex(np.interp(time, path.time, path.position)), float(np.interp(time, path.time, path.heading))

    def observe(self, log: Log) -> Path:
        """Take in the rows that are newer than all so far, and return the path through them, once it is known."""
        log, last = log.between(after=self.time), self.recent
        if self._external and self.fixed == -math.inf:
            log = log.rows(np.maximum.accumulate(np.isfinite(log.columns(POSE)).all(axis=1)))
        if not len(log):
            return Path(log.time, last.position[:0], log.time, log.time)
        if self.fixed == -math.inf:
            self.fixed = float(log.time[0])
        time = np.append(log.time[0] if self.time == -math.inf else self.time, log.time)
        left, right, yaw_rate = self._steady_rates(log).T
        steps = np.diff(time)
        turned = np.append(0, np.cumsum(steps * _midway(yaw_rate)))
        moved = np.append(0, np.cumsum(steps * self._radius * _midway(left + right) / 2 * np.exp(1j * _midway(turned))))

        poses = np.full((len(time), 3), np.nan)
        poses[0] = last.position[-1].real, last.position[-1].imag, last.heading[-1]
        if self._external:
            poses[1:] = log.columns(POSE)
        anchor = _latest(np.isfinite(poses).all(axis=1))
        fixed = np.where(anchor > 0, time[anchor], self.fixed)
        rolled = steps * self._radius * _midway(np.abs(left) + np.abs(right)) / 2
        slipped = np.append(0, np.cumsum(rolled * (self._drift + _HEADING_DRIFT * (time - fixed)[1:])))
        turn = poses[anchor, 2] - turned[anchor]
        position = poses[anchor, 0] + 1j * poses[anchor, 1] + (moved - moved[anchor]) * np.exp(1j * turn)
        drift = slipped - slipped[anchor] + np.where(anchor > 0, 0, last.drift[-1])
        path = Path(log.time, position[1:], np.unwrap(turned + turn)[1:], drift[1:])

        self.slipped, self.fixed = self.slipped + float(slipped[-1]), float(fixed[-1])
        kept = slice(-_KEPT_ROWS if self.time > -math.inf else -min(len(log), _KEPT_ROWS), None)
        self.recent = Path(*(np.append(old, vars(path)[name])[kept] for name, old in vars(last).items()))
        return path

    def _steady_rates(self, log: Log) -> Array:
        """The row before and these, each signal held until its next sample, less the gyro's reading at rest."""
        samples = np.vstack([self._rates, log.columns(MOTION)])
        rates = np.take_along_axis(samples, _latest(np.isfinite(samples)), axis=0)
        self._rates = rates[-1].copy()
        if not self._moved:
            # The wheels alone show a gentle start too late, and the turn would pass for bias.
            commanded, rolling = np.abs(log.columns(COMMANDS)) > 0, np.abs(rates[1:, :2]) > _RESTING_WHEEL
            moved = np.maximum.accumulate((commanded | rolling).any(axis=1))
            resting = samples[1:, 2][~moved & np.isfinite(samples[1:, 2])]
            self._resting_sum, self._resting_count = (
                self._resting_sum + resting.sum(),
                self._resting_count + len(resting),
            )
            self._moved = bool(moved[-1])
        rates[:, 2] -= self._resting_sum / max(self._resting_count, 1)
        return rates


def _midway(values: Array) -> Array:
    return (values[1:] + values[:-1]) / 2


def _latest(present: Mask) -> Indices:
    """For each row, the last one up to it that is present."""
    return np.maximum.accumulate((present.T * np.arange(len(present))).T, axis=0)
