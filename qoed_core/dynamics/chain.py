"""Kinematics and inverse dynamics of a fixed-base arm, for many states at once.

The batch comes last, so that every operation runs over contiguous memory: vectors are (3, n), joint values (J, n).
"""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np

from qoed_core.arrays import Array
from qoed_core.errors import QoedError
from qoed_core.parameters.inertia import COLUMNS, ROWS, inertia_matrix
from qoed_core.parameters.mjcf import rotation_matrix


def cross(a: Array, b: Array) -> Array:
    """a × b along the first axis."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


@dataclass(frozen=True)
class Frame:
    """How a body moves, in base coordinates. `acceleration` is that of its origin."""

    rotation: Array
    origin: Array
    velocity: Array
    acceleration: Array
    spin: Array
    spin_rate: Array

    def at_rest(self) -> Frame:
        zero = np.zeros_like(self.origin)
        return Frame(self.rotation, self.origin, zero, zero, zero, zero)

    def to_base(self, vectors: Array) -> Array:
        """Constant body-frame vectors (3, ...) -> (3, ..., n)."""
        return vectors.T @ self.rotation

    def to_body(self, vectors: Array) -> Array:
        """Base-frame vectors (3, ..., n) -> the same in the body frame."""
        return np.einsum("ijn,i...n->j...n", self.rotation, vectors)


@dataclass(frozen=True)
class _Body:
    offset: Array
    rotation: Array
    axis: Array | None


class Chain:
    """The bodies from the first joint to the tip of a MuJoCo model, each with one hinge at its origin or none."""

    def __init__(self, model: mujoco.MjModel, tip: str) -> None:
        path = [model.body(tip).id]
        while parent := model.body_parentid[path[0]]:
            path.insert(0, parent)
        while path and not model.body_jntnum[path[0]]:
            path.pop(0)
        if not path:
            raise QoedError(f"No joint moves the body {tip!r}. Name the body at the tip of the arm.")
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        mount = data.body(model.body_parentid[path[0]])
        self._mount = mount.xmat.reshape(3, 3, 1).copy(), mount.xpos.reshape(3, 1).copy()
        self.gravity: Array = model.opt.gravity.reshape(3, 1).copy()
        self.bodies = tuple(model.body(index).name for index in path)
        self._bodies = [_read_body(model, index) for index in path]
        self._axes = {index: body.axis for index, body in enumerate(self._bodies) if body.axis is not None}
        self.joints = tuple(model.joint(model.body_jntadr[path[index]]).name for index in self._axes)

    def frames(self, position: Array, velocity: Array, acceleration: Array) -> list[Frame]:
        """Each body's motion: the forward pass of the Newton-Euler recursion."""
        count = position.shape[1]
        zero = np.zeros((3, count))
        frame = Frame(np.repeat(self._mount[0], count, axis=2), self._mount[1] + zero, zero, zero, zero, zero)
        frames, joints = [], zip(position, velocity, acceleration, strict=True)
        for body in self._bodies:
            lever = frame.to_base(body.offset)
            swing = cross(frame.spin, lever)
            linear = frame.acceleration + cross(frame.spin_rate, lever) + cross(frame.spin, swing)
            rotation, spin, spin_rate = frame.to_base(body.rotation), frame.spin, frame.spin_rate
            if body.axis is not None:
                angle, speed, rate = next(joints)
                axis = body.axis @ rotation
                along = axis[:, None] * body.axis[:, None]
                across = np.cross(body.axis, np.eye(3)) @ rotation
                rotation = along + np.cos(angle) * (rotation - along) + np.sin(angle) * across
                spin, spin_rate = spin + axis * speed, spin_rate + axis * rate + cross(spin, axis) * speed
            frame = Frame(rotation, frame.origin + lever, frame.velocity + swing, linear, spin, spin_rate)
            frames.append(frame)
        return frames

    def joint_axes(self, frames: list[Frame], body: int) -> tuple[Array, Array]:
        """The Jacobian of a body's origin, angular and linear, each (3, joints that move it, n)."""
        movers = [index for index in self._axes if index <= body]
        angular = np.stack([self._axes[index] @ frames[index].rotation for index in movers], axis=1)
        levers = frames[body].origin[:, None] - np.stack([frames[index].origin for index in movers], axis=1)
        return angular, cross(angular, levers)

    def wrench(self, frame: Frame, linear_form: Array) -> tuple[Array, Array]:
        """The force, and the moment about its origin, that move a body and carry its weight, in base coordinates.

        f = m a + ω̇ × h + ω × (ω × h) and n = I ω̇ + ω × I ω + h × a, with h = m c and a net of gravity.
        """
        mass, moment, inertia = linear_form[0], frame.to_base(linear_form[1:4]), inertia_matrix(linear_form[4:])
        push = frame.acceleration - self.gravity
        spins = frame.to_body(np.stack([frame.spin, frame.spin_rate], axis=1))
        momentum, momentum_rate = np.einsum("ijn,jkn->kin", frame.to_base(inertia), spins)
        force = mass * push + cross(frame.spin_rate, moment) + cross(frame.spin, cross(frame.spin, moment))
        return force, momentum_rate + cross(frame.spin, momentum) + cross(moment, push)

    def torques(self, frames: list[Frame], linear_forms: Array) -> Array:
        """Inverse dynamics (J, n), for one row of `linear_forms` a body: the backward pass."""
        force, moment = np.zeros((2, *frames[0].origin.shape))
        torques = []
        for body, frame, linear_form in reversed(list(zip(self._bodies, frames, linear_forms, strict=True))):
            if linear_form.any():
                own_force, own_moment = self.wrench(frame, linear_form)
                force, moment = force + own_force, moment + own_moment + cross(frame.origin, own_force)
            if body.axis is not None:
                torques.append(((moment - cross(frame.origin, force)) * (body.axis @ frame.rotation)).sum(axis=0))
        return np.stack(torques[::-1])

    def mass_matrices(self, position: Array, linear_forms: Array) -> Array:
        """(n, J, J), from the torques of a unit acceleration of each joint, less those of none."""
        joints, count = position.shape
        probes = np.tile(np.eye(joints, joints + 1), count)
        frames = self.frames(np.repeat(position, joints + 1, axis=1), 0 * probes, probes)
        torques = self.torques(frames, linear_forms).reshape(joints, count, joints + 1).swapaxes(0, 1)
        return torques[..., :-1] - torques[..., -1:]

    def regressor(self, frames: list[Frame]) -> Array:
        """Y (J, 10 × bodies, n), with torque = Y π for the bodies' linear forms π laid end to end.

        A joint that turns a body about z and moves its origin along u feels u·f + z·n of the body's `wrench`, which is
        m u·a + h·(u × ω̇ + ω × (ω × u) + a × z) + zᵀ I ω̇ + (z × ω)ᵀ I ω.
        """
        regressor = np.zeros((len(self.joints), len(frames), 10, frames[0].origin.shape[1]))
        for index, frame in enumerate(frames):
            turn, slide = (frame.to_body(axes) for axes in self.joint_axes(frames, index))
            motion = np.stack([frame.spin, frame.spin_rate, frame.acceleration - self.gravity], axis=1)
            spin, spin_rate, push = np.split(frame.to_body(motion), 3, axis=1)
            block = regressor[: turn.shape[1], index].swapaxes(0, 1)
            block[0] = (slide * push).sum(axis=0)
            block[1:4] = cross(slide, spin_rate) + cross(spin, cross(spin, slide)) + cross(push, turn)
            outer = turn[:, None] * spin_rate + cross(turn, spin)[:, None] * spin
            block[4:] = outer[ROWS, COLUMNS]
            block[7:] += outer[COLUMNS[3:], ROWS[3:]]
        return regressor.reshape(len(self.joints), 10 * len(frames), -1)


def _read_body(model: mujoco.MjModel, index: int) -> _Body:
    body, axis = model.body(index), None
    if body.jntnum[0]:
        joint = model.joint(body.jntadr[0])
        if body.jntnum[0] > 1 or joint.type[0] != mujoco.mjtJoint.mjJNT_HINGE or joint.pos.any() or joint.qpos0.any():
            raise QoedError(f"The body {body.name!r} must have one hinge at its origin with no `ref`, or no joint.")
        axis = joint.axis.copy()
    return _Body(body.pos.copy(), rotation_matrix(body.quat), axis)
