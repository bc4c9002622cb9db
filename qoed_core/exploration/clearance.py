"""How far an arm and its payload are from themselves, the table and the walls of the workspace."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, product

import mujoco
import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.chain import Chain, Frame
from qoed_core.errors import QoedError
from qoed_core.parameters.mjcf import rotation_matrix

Vector = tuple[float, float, float]
_POINTS_A_CAPSULE = 6


@dataclass(frozen=True)
class Box:
    """Opposite corners, in metres. `yaw` turns the box about its frame's z axis, in radians."""

    low: Vector
    high: Vector
    yaw: float = 0.0

    def __post_init__(self) -> None:
        if not (np.isfinite([*self.low, *self.high, self.yaw]).all() and np.less(self.low, self.high).all()):
            raise QoedError(f"A box needs finite corners with low under high on every axis: {self.low}, {self.high}.")

    @property
    def axes(self) -> Array:
        """The box's axes as columns."""
        return rotation_matrix(np.array([np.cos(self.yaw / 2), 0, 0, np.sin(self.yaw / 2)]))

    def corners(self) -> Array:
        """(3, 8)."""
        return self.axes @ np.array(list(product(*zip(self.low, self.high, strict=True)))).T

    def excess(self, points: Array) -> Array:
        """How far points (3, ...) lie past the nearer face along each of the box's axes; negative inside."""
        own = points.T @ self.axes
        return np.maximum(np.array(self.low) - own, own - np.array(self.high)).T


@dataclass(frozen=True)
class _Capsule:
    body: int
    link: int | None  # in the chain, or None for a part of the base
    ends: Array  # (3, 2), in the link's frame or the base's
    radius: float


class Clearance:
    """Distances between the model's capsules, the payload's box and the surroundings, for many poses at once.

    The base and the first link, which stand on the table and turn in place, are checked against the arm alone.
    """

    def __init__(self, model: mujoco.MjModel, chain: Chain, payload: Box, workspace: Box, table_height: float) -> None:
        self._payload, self._workspace, self._table_height = payload, workspace, table_height
        self._capsules = _read_capsules(model, chain)
        excluded = {frozenset((signature >> 16, signature & 0xFFFF)) for signature in model.exclude_signature.tolist()}

        def may_meet(one: int, other: int) -> bool:
            return one != other and frozenset((one, other)) not in excluded

        bodies, tip = [capsule.body for capsule in self._capsules], model.body(chain.bodies[-1]).id
        pairs = [(i, j) for i, j in combinations(range(len(bodies)), 2) if may_meet(bodies[i], bodies[j])]
        self._pairs = np.array(pairs, dtype=int).reshape(-1, 2).T
        self._near_payload = [index for index, body in enumerate(bodies) if may_meet(body, tip)]
        self._travelling = [index for index, capsule in enumerate(self._capsules) if capsule.link]
        self._radii = np.array([capsule.radius for capsule in self._capsules])[:, None]

    def distances(self, frames: list[Frame]) -> dict[str, Array]:
        """The least distance of each kind at each pose, in metres; negative for an overlap."""
        tip, count = frames[-1], frames[-1].origin.shape[1]
        ends = np.empty((2, 3, len(self._capsules), count))
        for index, capsule in enumerate(self._capsules):
            if capsule.link is None:
                ends[:, :, index] = capsule.ends.T[..., None]
            else:
                frame = frames[capsule.link]
                ends[:, :, index] = frame.to_base(capsule.ends).swapaxes(0, 1) + frame.origin
        first, second = self._pairs
        between = _segment_distance(ends[:, :, first], ends[:, :, second]) - self._radii[first] - self._radii[second]

        # Beads along each capsule, grown so that they cover it: a point of its axis is within half a spacing of one.
        start, end = (tip.to_body(side[:, self._near_payload] - tip.origin[:, None]) for side in ends)
        beads = start[:, None] + (end - start)[:, None] * np.linspace(0, 1, _POINTS_A_CAPSULE)[:, None, None]
        nearest = np.square(np.maximum(self._payload.excess(beads), 0)).sum(axis=0).min(axis=0)
        spacing = np.square(end - start).sum(axis=0) / (2 * (_POINTS_A_CAPSULE - 1)) ** 2
        to_payload = np.sqrt(np.maximum(nearest - spacing, 0)) - self._radii[self._near_payload]

        corners = tip.to_base(self._payload.corners()) + tip.origin[:, None]
        points = np.concatenate([*ends[:, :, self._travelling], corners], axis=1)
        radii = np.concatenate([*[self._radii[self._travelling]] * 2, np.zeros((8, 1))])
        return {
            "the arm itself": between.min(axis=0, initial=np.inf),
            "the payload": to_payload.min(axis=0, initial=np.inf),
            "the table": (points[2] - radii).min(axis=0) - self._table_height,
            "the workspace's walls": (-self._workspace.excess(points).max(axis=0) - radii).min(axis=0),
        }


def _segment_distance(one: Array, other: Array) -> Array:
    """Between segments given as (2 ends, 3, ...): the nearest points of their lines, clamped to each in turn."""
    u, v, apart = one[1] - one[0], other[1] - other[0], one[0] - other[0]
    uu, vv, uv, ua, va = ((a * b).sum(axis=0) for a, b in ((u, u), (v, v), (u, v), (u, apart), (v, apart)))
    along_one = np.clip((uv * va - vv * ua) / (uu * vv - uv * uv + 1e-14), 0, 1)
    along_other = np.clip((uv * along_one + va) / vv, 0, 1)
    along_one = np.clip((uv * along_other - ua) / uu, 0, 1)
    return np.sqrt(np.square(apart + along_one * u - along_other * v).sum(axis=0))


def _read_capsules(model: mujoco.MjModel, chain: Chain) -> list[_Capsule]:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    capsules = []
    for geom in (model.geom(index) for index in range(model.ngeom)):
        if not (geom.contype[0] or geom.conaffinity[0]):
            continue
        body = model.body(geom.bodyid[0])
        link = chain.bodies.index(body.name) if body.name in chain.bodies else None
        if geom.type[0] != mujoco.mjtGeom.mjGEOM_CAPSULE or (link is None and body.weldid[0]):
            raise QoedError(f"The collision shapes of {body.name!r} must be capsules, on the arm or on its base.")
        centre, axes = geom.pos, rotation_matrix(geom.quat)
        if link is None:
            centre, axes = data.geom_xpos[geom.id], data.geom_xmat[geom.id].reshape(3, 3)
        ends = centre[:, None] + np.outer(axes[:, 2], [-geom.size[1], geom.size[1]])
        capsules.append(_Capsule(body.id, link, ends, float(geom.size[0])))
    return capsules
