"""Judging what a simulated arm really did, by MuJoCo alone. It shares no code with the planner or the gateway."""

from __future__ import annotations

from collections import defaultdict

import mujoco
import numpy as np

from qoed_core.arrays import Array
from qoed_core.robots.arm_profile import ArmProfile

_STRIDE = 10  # samples between the poses whose geometry is judged
_RANGE = 0.05  # m, beyond which distances are not looked for


class ArmJudge:
    """
    Attributes:
        shares: the largest share of each of the maker's limits that was used.
        clearance: the least distance between any two things that must not meet, in metres.
    """

    def __init__(self, xml: str, profile: ArmProfile, step: float) -> None:
        self._profile, self._step = profile, step
        self._model = _with_surroundings(xml, profile)
        self._data = mujoco.MjData(self._model)
        self.shares: defaultdict[str, float] = defaultdict(float)
        self.clearance = _RANGE

    @property
    def broken(self) -> list[str]:
        return [name for name, share in self.shares.items() if not share <= 1] + ["contact"] * (self.clearance <= 0)

    def judge(self, position: Array, velocity: Array, torque: Array) -> None:
        """An unbroken stretch of true samples, (n, J) each."""
        limits, cartesian = self._profile.limits, self._profile.cartesian_limits
        middle, reach = np.add(limits.upper, limits.lower) / 2, np.subtract(limits.upper, limits.lower) / 2
        self._note("position", (position - middle) / reach)
        self._note("torque", torque / limits.torque)
        twists = np.array([self._visit(*state) for state in zip(position[::_STRIDE], velocity[::_STRIDE], strict=True)])
        for order, name in enumerate(("velocity", "acceleration", "jerk")):
            self._note(name, np.diff(velocity, order, axis=0) / self._step**order / getattr(limits, name))
            rates = np.diff(twists, order, axis=0) / (_STRIDE * self._step) ** order
            self._note(f"flange_angular_{name}", np.linalg.norm(rates[:, :3], axis=1) / cartesian.rotation[order])
            self._note(f"flange_linear_{name}", np.linalg.norm(rates[:, 3:], axis=1) / cartesian.translation[order])

    def _note(self, name: str, shares: Array) -> None:
        self.shares[name] = float(np.abs(shares).max(initial=self.shares[name]))

    def _visit(self, position: Array, velocity: Array) -> Array:
        """Note a pose's distances, and return the flange's twist."""
        model, data, twist = self._model, self._data, np.empty(6)
        data.qpos, data.qvel = position, velocity
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_collision):
            stage(model, data)
        self.clearance = float(data.contact.dist.min(initial=self.clearance))
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, model.nbody - 1, twist, 0)
        return twist


def _with_surroundings(xml: str, profile: ArmProfile) -> mujoco.MjModel:
    """The model with the payload's box, and with planes for the table and the workspace's six sides."""
    spec, box, room = mujoco.MjSpec.from_string(xml), profile.payload.box, profile.workspace
    spec.body("payload").add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        size=np.subtract(box.high, box.low) / 2,
        pos=_turn(box.yaw) @ np.add(box.high, box.low) / 2,
        quat=[np.cos(box.yaw / 2), 0, 0, np.sin(box.yaw / 2)],
    )
    planes = [(np.array([0, 0, profile.table_height]), np.eye(3)[2])]
    for corner, inward in ((room.low, 1), (room.high, -1)):
        planes += [(_turn(room.yaw) @ corner, inward * axis) for axis in _turn(room.yaw).T]
    for point, normal in planes:
        quaternion = np.empty(4)
        mujoco.mju_quatZ2Vec(quaternion, normal)
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], pos=point, quat=quaternion)
    for geom in spec.geoms:
        geom.margin = _RANGE
    return spec.compile()


def _turn(yaw: float) -> Array:
    return np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
