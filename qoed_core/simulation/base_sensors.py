"""What becomes of a base's true state on its way to a subscriber."""

from __future__ import annotations

import math

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.skid_steer_signals import COMMANDS, FEEDBACK, POSE
from qoed_core.exploration.base_settings import Scanner
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan
from qoed_core.simulation.base_driver import CONTROL_PERIOD
from qoed_core.simulation.sensor_noise import ColouredNoise

WHEELS = ("left_wheel/velocity", "right_wheel/velocity")
IMU = ("imu/yaw_rate", "imu/accel_x", "imu/accel_y")
STREAMS = (COMMANDS, WHEELS, IMU, POSE, FEEDBACK)
"""The signals that arrive together in one message."""
SIGNALS = tuple(name for stream in STREAMS for name in stream)

# Our own figures. For each of `SIGNALS`, the root mean square below 0.5 Hz, from there to 5 Hz, and above.
_BAND_EDGES = np.array([0, 0.5, 5, 25])
_NOISE = np.array(
    [
        *[[0, 0, 0]] * 2,
        *[[0.01, 0.03, 0.06]] * 2,
        [0.001, 0.003, 0.006],
        *[[0.02, 0.05, 0.1]] * 2,
        *[[0.002, 0.001, 0.001]] * 3,
        *[[0.02, 0.03, 0.06]] * 2,
        *[[0.001, 0.002, 0.003]] * 2,
    ]
).T
_STAMP_DELAY, _STAMP_JITTER, _DROPPED = 0.003, 0.002, 0.01

SCAN_PERIOD = 0.1  # s
_FIELD_OF_VIEW, _BEAMS, _RANGES, _RANGE_NOISE = 1.5 * math.pi, 541, (0.06, 10.0), 0.01


class BaseSensors:
    """Adds noise, stamps each stream late and unevenly, and drops some messages. A row holds one message."""

    def __init__(self, streams: tuple[tuple[str, ...], ...], rng: np.random.Generator) -> None:
        self.names, self._rng = tuple(name for stream in streams for name in stream), rng
        self._columns = [SIGNALS.index(name) for name in self.names]
        self._carries = np.array([[name in stream for name in self.names] for stream in streams])
        self._noise = ColouredNoise(_BAND_EDGES, _NOISE, CONTROL_PERIOD, rng)

    def read(self, time: Array, samples: Array) -> Log:
        """From the true `SIGNALS`, (n, len(SIGNALS))."""
        noisy = samples + self._noise.take(len(time))
        yaw = SIGNALS.index("pose/yaw")
        noisy[:, yaw] = (noisy[:, yaw] + math.pi) % math.tau - math.pi
        values = np.where(self._carries, noisy[:, None, self._columns], np.nan).reshape(-1, len(self.names))
        jitter, luck = self._rng.random((len(values), 2)).T
        stamps = np.repeat(time, len(self._carries)) + _STAMP_DELAY + _STAMP_JITTER * (2 * jitter - 1)
        order = np.argsort(stamps)
        kept = order[(luck[order] > _DROPPED) & (np.diff(stamps[order], prepend=-np.inf) > 0)]
        return Log(stamps[kept], self.names, values[kept])


def scan_trees(time: float, pose: Array, mounting: Scanner, trees: Array, rng: np.random.Generator) -> Scan:
    """A level sweep of 270° from a base at (x, y, yaw)."""
    origin = complex(*pose[:2]) + complex(mounting.x, mounting.y) * np.exp(1j * pose[2])
    angles = np.linspace(-_FIELD_OF_VIEW / 2, _FIELD_OF_VIEW / 2, _BEAMS)
    # Each trunk's centre in each beam's frame: along the beam, and across it.
    centres = (trees[:, 0] + 1j * trees[:, 1] - origin) * np.exp(-1j * (pose[2] + mounting.yaw + angles))[:, None]
    depths = np.square(trees[:, 2]) - np.square(centres.imag)
    entries = np.where((depths > 0) & (centres.real > 0), centres.real - np.sqrt(np.abs(depths)), np.inf)
    ranges = entries.min(axis=1, initial=np.inf) + _RANGE_NOISE * rng.standard_normal(_BEAMS)
    ranges[ranges < _RANGES[0]], ranges[ranges > _RANGES[1]] = -np.inf, np.inf
    return Scan(time, angles[0], angles[1] - angles[0], _RANGES[0], _RANGES[1], ranges)
