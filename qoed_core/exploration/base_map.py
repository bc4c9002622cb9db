"""What the scanner has lately shown of the ground near a base."""

from __future__ import annotations

import math

import numpy as np
from scipy import ndimage

from qoed_core.arrays import Array
from qoed_core.exploration.base_pose import Points
from qoed_core.exploration.base_settings import Scanner
from qoed_core.logs.scan import Scan

CELL = 0.1  # m
REACH = 34  # cells on each side of the robot
# What was seen is forgotten after this long, or once the pose may have drifted this far, or a mix of the two.
_MEMORY_SECONDS, _MEMORY_DRIFT = 10.0, 0.4

_SIDE = np.arange(-REACH, REACH + 1) * CELL
OFFSETS: Points = _SIDE[:, None] + 1j * _SIDE


class LocalMap:
    """A grid that moves with the robot. Each cell is clear, holds an obstacle, or is unscanned.

    Attributes:
        time: of the newest scan.
        centre: the position of the middle cell.
    """

    def __init__(self, scanner: Scanner, footprint: float) -> None:
        self._scanner, self._footprint = scanner, footprint
        self.time, self.centre = -math.inf, 0j
        self._expiry = np.zeros((2, *OFFSETS.shape))  # of each cell's being clear, and of its holding an obstacle
        self._began: float | None = None
        self._to_unscanned = self._to_obstacle = np.zeros(OFFSETS.shape)

    def add(self, scan: Scan, position: complex, heading: float, slipped: float) -> None:
        """Take in a scan made from this pose, by when the pose had drifted by at most `slipped` in all."""
        self.time = scan.time
        self._began = scan.time if self._began is None else self._began
        age = (scan.time - self._began) / _MEMORY_SECONDS + slipped / _MEMORY_DRIFT
        self._follow(position)
        clear, blocked = self._expiry
        origin = position - self.centre + complex(self._scanner.x, self._scanner.y) * np.exp(1j * heading)
        first = heading + self._scanner.yaw + scan.angle_min
        ranges = np.where(scan.ranges == -np.inf, scan.range_min, scan.ranges)
        hit = (ranges >= scan.range_min) & (ranges <= scan.range_max)
        free = np.where(hit, ranges, np.where(ranges == np.inf, scan.range_max, 0))

        rays, step = OFFSETS - origin, abs(scan.angle_increment)
        swept = (np.sign(scan.angle_increment) * (np.angle(rays) - first) + step / 2) % math.tau
        seen = np.abs(rays) < np.append(free, 0)[np.minimum((swept / step).astype(int), len(free))]
        clear[seen | (np.abs(OFFSETS - (position - self.centre)) <= self._footprint)] = age + 1
        blocked[seen] = 0
        hits = origin + ranges[hit] * np.exp(1j * (first + scan.angle_increment * np.flatnonzero(hit)))
        cells = np.rint(_cells(hits)).astype(int)
        blocked[tuple(cells[:, (np.abs(cells - REACH) <= REACH).all(axis=0)])] = age + 1

        clear[[0, -1]] = clear[:, [0, -1]] = 0
        self._to_unscanned = ndimage.distance_transform_edt(clear > age, CELL) - CELL / 2
        empty = blocked <= age
        far = np.full(empty.shape, REACH * CELL)
        self._to_obstacle = far if empty.all() else ndimage.distance_transform_edt(empty, CELL)

    def to_obstacle(self, points: Points) -> Array:
        """The distance from each point to the nearest cell with an obstacle, which may be 7 cm from the obstacle."""
        return look_up(self._to_obstacle, points - self.centre)

    def to_unscanned(self, points: Points) -> Array:
        return look_up(self._to_unscanned, points - self.centre)

    def _follow(self, position: complex) -> None:
        shift = np.rint(_cells(np.array(position - self.centre)) - REACH)
        if shift.any():
            self._expiry = ndimage.shift(self._expiry, (0, *-shift), order=0)
            self.centre += CELL * complex(*shift)


def look_up(grid: Array, offsets: Points) -> Array:
    """Interpolate a square grid that spans the map, at these offsets from its centre. Beyond it, the edge holds."""
    cells = _cells(offsets) * (len(grid) - 1) / (2 * REACH)
    return ndimage.map_coordinates(grid, cells.reshape(2, -1), order=1, mode="nearest").reshape(offsets.shape)


def _cells(offsets: Points) -> Array:
    return np.stack([offsets.real, offsets.imag]) / CELL + REACH
