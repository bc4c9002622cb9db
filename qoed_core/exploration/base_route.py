"""The way to a base's waypoints, round what its scanner shows."""

from __future__ import annotations

from functools import cache

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from qoed_core.arrays import Array, Indices
from qoed_core.errors import QoedError
from qoed_core.exploration.base_limits import OBSTACLE_MARGIN, BaseLimits
from qoed_core.exploration.base_map import OFFSETS, look_up
from qoed_core.exploration.base_pose import Path, Points
from qoed_core.exploration.base_settings import Waypoints

ARRIVAL_RADIUS = 0.3  # m
_NODES = OFFSETS[::2, ::2]
_COMFORT, _CRAMPED_TOLL = 0.45, 6.0  # With less room than this, in m, a metre counts up to this much more.
_PACE, _LONGEST_DELAY = 0.3, 20.0  # a share of the speed limit, and s
_NOSE = 0.4  # m


class Route:
    """
    Attributes:
        waypoints: those not reached yet, in order.
        delay: the seconds by which the robot has fallen behind a modest pace towards them.
    """

    def __init__(self, limits: BaseLimits, waypoints: Waypoints) -> None:
        self._limits, self.waypoints = limits, [complex(x, y) for x, y in waypoints]
        self.delay = 0.0
        self._last: tuple[float, complex] | None = None
        fence, footprint = limits.driving.geofence, limits.driving.footprint
        for x, y in waypoints:
            if not all(low + footprint <= at <= high - footprint for at, (low, high) in ((x, fence.x), (y, fence.y))):
                raise QoedError(
                    f"The waypoint ({x:g}, {y:g}) is not {footprint:g} m inside the geofence, which spans "
                    f"x {fence.x[0]:g} to {fence.x[1]:g} and y {fence.y[0]:g} to {fence.y[1]:g} m."
                )

    def follow(self, path: Path) -> None:
        """Tick off the waypoints that this path passes."""
        if not (self.waypoints and len(path.time)):
            return
        now, position, goal = float(path.time[-1]), complex(path.position[-1]), self.waypoints[0]
        before, place = self._last or (now, position)
        earned = (abs(goal - place) - abs(goal - position)) / (_PACE * self._limits.driving.speed)
        self.delay, self._last = min(max(self.delay + now - before - earned, 0), _LONGEST_DELAY), (now, position)
        while self.waypoints and (np.abs(path.position - self.waypoints[0]) <= ARRIVAL_RADIUS).any():
            self.waypoints.pop(0)

    def remaining(self, positions: Points, headings: Array) -> Array:
        """The length of the way on from a point just ahead of each pose, so that facing it counts as progress."""
        goal, local_map = self.waypoints[0], self._limits.map
        noses = positions + np.minimum(_NOSE, np.abs(goal - positions) / 2) * np.exp(1j * headings)
        if local_map is None:
            return np.abs(goal - noses)
        nodes = local_map.centre + _NODES
        room = local_map.to_obstacle(nodes) - self._limits.driving.footprint - OBSTACLE_MARGIN
        toll = 1 + _CRAMPED_TOLL * np.square(np.maximum(1 - room / _COMFORT, 0))
        toll[self._limits.inside_fence(nodes) < 0] += _CRAMPED_TOLL
        # From the nodes at the goal or, if it is off the map, at the map's edge, the rest is taken to be straight.
        straight = np.abs(goal - nodes)
        exits = straight < ARRIVAL_RADIUS
        if not exits.any():
            exits[[0, -1]] = exits[:, [0, -1]] = True
        starts, ends, lengths = _edges()
        weights = np.append(lengths * (toll.flat[starts] + toll.flat[ends]) / 2, straight[exits] + 1e-9)
        links = np.append(starts, np.full(exits.sum(), nodes.size)), np.append(ends, np.flatnonzero(exits))
        graph = sparse.csr_array((weights, links), shape=(nodes.size + 1,) * 2)
        return look_up(dijkstra(graph, indices=nodes.size)[:-1].reshape(nodes.shape), noses - local_map.centre)


@cache
def _edges() -> tuple[Indices, Indices, Array]:
    """From each node to those up to a knight's move away."""
    lengths = np.abs(_NODES.reshape(-1, 1) - _NODES.ravel())
    starts, ends = np.nonzero((lengths > 0) & (lengths < 2.3 * lengths[0, 1]))
    return starts, ends, lengths[starts, ends]
