"""Where a simulated base drives, and what befalls it there."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from qoed_core.arrays import Array
from qoed_core.errors import UnknownName
from qoed_core.exploration.base_settings import Geofence, Waypoints

SCENES = ("flat", "rough", "forest", "motor-failure", "towed-load")
ROUGHNESS, ROUGH_CELL = 0.05, 0.4  # m
_MOST_CELLS = 500  # from the start to the height field's edge
_FAULT_TIMES = (12.0, 16.0)  # s
_TOWED_LOAD = 30.0  # N
_FOREST_REACH, _TRUNKS, _TREE_GAP, _CLEARING = 12.0, (0.08, 0.2), 1.4, 1.2  # m


@dataclass(frozen=True)
class Fault:
    """From `time` on, the true `parameter` is `scale` times what it was, plus `shift`."""

    time: float
    parameter: str
    scale: float = 1.0
    shift: float = 0.0


@dataclass(frozen=True)
class Scene:
    """The robot starts at the origin, facing along x.

    Attributes:
        heights: a square grid `ROUGH_CELL` apart about the origin, as shares of `ROUGHNESS`. None is level ground.
        trees: (n, 3), the x, y and radius of each trunk.
        waypoints: the job that goes with the scene.
    """

    heights: Array | None = None
    trees: Array = field(default_factory=lambda: np.empty((0, 3)))
    waypoints: Waypoints = ()
    fault: Fault | None = None


def make_scene(name: str, fence: Geofence, rng: np.random.Generator) -> Scene:
    if name not in SCENES:
        raise UnknownName("scene", name, SCENES)
    if name == "flat":
        return Scene()
    if name == "towed-load":
        return Scene(fault=Fault(rng.uniform(*_FAULT_TIMES), "external.force_x", shift=-_TOWED_LOAD))
    if name == "motor-failure":
        time, side = rng.uniform(*_FAULT_TIMES), rng.choice(["left", "right"])
        return Scene(fault=Fault(time, f"{side}_motor.torque_constant", scale=0.5))
    cells = min(int(np.abs([fence.x, fence.y]).max() / ROUGH_CELL) + 5, _MOST_CELLS)
    heights = rng.random((2 * cells + 1,) * 2)
    # A level start. MuJoCo's tyres creep on a slope, and a robot that turned at rest would misjudge its gyro's bias.
    heights[cells - 1 : cells + 2, cells - 1 : cells + 2] = 0.5
    if name == "rough":
        return Scene(heights)
    low, high = np.clip([fence.x, fence.y], -_FOREST_REACH, _FOREST_REACH).T
    x, y = 0.7 * high[0], 0.7 * rng.uniform(low[1], high[1])
    return Scene(heights, _trees(low, high, np.array([[0, 0], [x, y]]), rng), ((float(x), float(y)),))


def _trees(low: Array, high: Array, clearings: Array, rng: np.random.Generator) -> Array:
    """As many as random throws can fit, with `_TREE_GAP` between any two trunks."""
    trees = np.empty((0, 3))
    for tree in rng.uniform([*low, _TRUNKS[0]], [*high, _TRUNKS[1]], (int(4 * np.prod(high - low)), 3)):
        gaps = np.linalg.norm(trees[:, :2] - tree[:2], axis=1) - trees[:, 2] - tree[2]
        if (gaps > _TREE_GAP).all() and (np.linalg.norm(clearings - tree[:2], axis=1) > _CLEARING).all():
            trees = np.vstack([trees, tree])
    return trees
