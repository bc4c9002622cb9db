"""When a simulated arm stops itself."""

import mujoco
import numpy as np

from qoed_core.exploration.arm_limits import ArmLimits

_UNTURNED = np.eye(3).ravel()


class ArmReflexes:
    """Judges the true state with MuJoCo's own dynamics, and names a fault as libfranka does.

    The external load is the wrench on the true payload less the wrench that the declared one would need.
    """

    def __init__(self, true: mujoco.MjModel, configured: mujoco.MjModel, payload: str, limits: ArmLimits) -> None:
        self._models = [(model, mujoco.MjData(model)) for model in (true, configured)]
        self._payload, self._limits = true.body(payload).id, limits
        self._ranges = true.jnt_range.T.copy()
        self._jacobian = np.empty((6, true.nv))

    def tripped(self, state: mujoco.MjData) -> str | None:
        wrenches = []
        for model, data in self._models:
            data.qpos, data.qvel, data.qacc = state.qpos, state.qvel, state.qacc
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            mujoco.mj_comVel(model, data)
            mujoco.mj_rnePostConstraint(model, data)
            wrenches.append(np.empty(6))
            centre, flange = data.subtree_com[model.body_rootid[self._payload]], data.xpos[self._payload]
            mujoco.mju_transformSpatial(wrenches[-1], data.cfrc_int[self._payload], 1, flange, centre, _UNTURNED)
        mujoco.mj_jacBody(model, data, self._jacobian[3:], self._jacobian[:3], self._payload)
        external, twist, limits = wrenches[0] - wrenches[1], self._jacobian @ state.qvel, self._limits
        if (np.abs(external @ self._jacobian) > limits.reflexes.joint_torque).any():
            return "joint_reflex"
        if (np.abs(external).reshape(2, 3).max(axis=1) > (limits.reflexes.moment, limits.reflexes.force)).any():
            return "cartesian_reflex"
        if ((state.qpos < self._ranges[0]) | (state.qpos > self._ranges[1])).any():
            return "joint_position_limits_violation"
        if (np.abs(state.qvel) > limits.joints.velocity).any():
            return "joint_velocity_violation"
        if (
            np.hypot.reduce(twist.reshape(2, 3), 1) > (limits.cartesian.rotation[0], limits.cartesian.translation[0])
        ).any():
            return "cartesian_velocity_violation"
        return None
