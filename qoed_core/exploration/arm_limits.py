"""Every limit on an arm's motion, as the share of it that a motion uses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.chain import Frame
from qoed_core.dynamics.joint_signals import JointStates
from qoed_core.dynamics.joint_torque import JointTorqueModel
from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Z95, Belief
from qoed_core.exploration.clearance import Clearance
from qoed_core.exploration.motion import Motion
from qoed_core.parameters.inertia import linear_form, linear_form_jacobian

Joints = tuple[float, ...]
REFLEX_SHARE = 0.8
TORQUE_SHARE = 0.9
CLEARANCE = 0.02  # m
JOINT_CLEARANCE = 0.03  # rad
CHECK_STEP = 0.01  # s


@dataclass(frozen=True)
class JointLimits:
    """The maker's limits, one value a joint, in rad, s and N m."""

    lower: Joints
    upper: Joints
    velocity: Joints
    acceleration: Joints
    jerk: Joints
    torque: Joints

    def __post_init__(self) -> None:
        if not all(lower < upper for lower, upper in zip(self.lower, self.upper, strict=False)):
            raise QoedError("Each joint's lower limit must be under its upper one.")
        _require_positive(self.velocity, self.acceleration, self.jerk, self.torque)


@dataclass(frozen=True)
class CartesianLimits:
    """The maker's limits at the flange: velocity, acceleration and jerk, in m and in rad."""

    translation: tuple[float, float, float]
    rotation: tuple[float, float, float]

    def __post_init__(self) -> None:
        _require_positive(self.translation, self.rotation)


@dataclass(frozen=True)
class Reflexes:
    """The external loads at which the arm takes itself to have collided, in N m, N and N m."""

    joint_torque: Joints
    force: float
    moment: float

    def __post_init__(self) -> None:
        _require_positive(self.joint_torque, (self.force, self.moment))


def _require_positive(*limits: tuple[float, ...]) -> None:
    """A limit of zero or less would pass every check, since motions are judged by the share of it that they use."""
    for values in limits:
        if not all(0 < value < np.inf for value in values):
            raise QoedError(f"Limits and thresholds must be finite and above zero, not {list(values)}.")


class ArmLimits:
    """Judges motions as the arm will really make them, tracking error included. A share over one breaks a limit."""

    def __init__(
        self,
        model: JointTorqueModel,
        joints: JointLimits,
        cartesian: CartesianLimits,
        reflexes: Reflexes,
        clearance: Clearance,
    ) -> None:
        self.model, self.joints, self.cartesian, self.reflexes = model, joints, cartesian, reflexes
        self.clearance = clearance

    def violations(self, motion: Motion, belief: Belief, speed: float = 1.0) -> list[str]:
        """What is wrong with a motion, judged every `CHECK_STEP` along its interpolated path. Empty if it is safe.

        `speed` is the share of the velocity, acceleration and jerk limits that may be used.
        """
        if motion.axes != self.model.chain.joints:
            return [f"its joints are {', '.join(motion.axes)}, not {', '.join(self.model.chain.joints)}"]
        if max(np.abs(part[[0, -1]]).max() for part in (motion.velocity, motion.acceleration)) > 1e-6:
            return ["it does not start and end at rest"]
        times = np.linspace(0, motion.duration, max(round(motion.duration / CHECK_STEP), 10 * len(motion.time)) + 1)
        reference = JointStates.of(*motion.sample(times)[:, :, None])
        problems: dict[str, None] = {}
        for states in (self.model.track(reference, belief.mean, times[1]), reference):
            frames = self.model.frames(states)
            shares = self.shares(states, frames, belief, speed, times[1])
            broken = [f"it uses {share[0]:.0%} of {name}" for name, share in shares.items() if not share[0] <= 1]
            broken += [
                f"it comes too near {name}" for name, gap in self.gaps(states, frames).items() if not gap[0] >= 0
            ]
            problems = problems or dict.fromkeys(broken)
        return list(problems)

    def gaps(self, states: JointStates, frames: list[Frame]) -> dict[str, Array]:
        """The room that each motion (J, B, T) leaves beyond the margins, (B,). Negative is too near."""
        lower, upper = (np.array(ends)[:, None, None] for ends in (self.joints.lower, self.joints.upper))
        inside = np.minimum(states.position - lower, upper - states.position).min(axis=2) - JOINT_CLEARANCE
        gaps = {f"an end of {joint}'s range": gap for joint, gap in zip(self.model.chain.joints, inside, strict=True)}
        for name, distances in self.clearance.distances(frames).items():
            gaps[name] = distances.reshape(states.position.shape[1:]).min(axis=1) - CLEARANCE
        return gaps

    def shares(
        self, states: JointStates, frames: list[Frame], belief: Belief, speed: float, step: float
    ) -> dict[str, Array]:
        """The largest share of each limit that each motion (J, B, T) uses, (B,). Samples are `step` s apart."""
        shape, tip = states.position.shape[1:], frames[-1]

        def peak(values: Array, limits: Joints | float) -> Array:
            return (np.abs(values).reshape(-1, *shape).max(axis=2) / np.reshape(limits, (-1, 1))).max(axis=0)

        def with_jerk(velocity: Array, acceleration: Array) -> tuple[Array, Array, Array]:
            acceleration = acceleration.reshape(-1, *shape)
            return velocity, acceleration, np.diff(acceleration, prepend=acceleration[..., :1]) / step

        shares, orders = {}, ("velocity", "acceleration", "jerk")
        for order, values in zip(orders, with_jerk(states.velocity, states.acceleration), strict=True):
            shares[f"the joint {order} limit"] = peak(values, getattr(self.joints, order)) / speed
        for kind, parts, limits in (
            ("linear", with_jerk(tip.velocity, tip.acceleration), self.cartesian.translation),
            ("angular", with_jerk(tip.spin, tip.spin_rate), self.cartesian.rotation),
        ):
            for order, values, limit in zip(orders, parts, limits, strict=True):
                shares[f"the flange's {kind} {order} limit"] = peak(np.linalg.norm(values, axis=0), limit) / speed

        # The first load is the undeclared part of the payload, and the others are the principal doubts about it.
        chain = self.model.chain
        wrenches = np.array([chain.wrench(tip, form) for form in self._undeclared_loads(belief)])
        axes = np.concatenate(chain.joint_axes(frames, len(frames) - 1)[::-1])
        at_joints = np.einsum("ijn,kin->kjn", axes, wrenches.reshape(len(wrenches), 6, -1))
        doubt = np.linalg.norm(at_joints[1:], axis=0)
        force, moment = np.linalg.norm(wrenches[0], axis=1) + np.sqrt(np.square(wrenches[1:]).sum(axis=(0, 2)))
        torque = np.abs(self.model.torques(states.flattened(), belief.mean, frames)) + doubt
        shares["the torque allowed"] = peak(torque, self.joints.torque) / TORQUE_SHARE
        external = np.maximum.reduce(
            [
                peak(np.abs(at_joints[0]) + doubt, self.reflexes.joint_torque),
                peak(force, self.reflexes.force),
                peak(moment, self.reflexes.moment),
            ]
        )
        shares["the undeclared load allowed under the reflex thresholds"] = external / REFLEX_SHARE
        return shares

    def _undeclared_loads(self, belief: Belief) -> Array:
        """As linear forms: the believed payload less the declared one, then the axes of its 95% ellipsoid."""
        payload = self.model.inertials(belief.mean)[-1]
        slopes = (
            linear_form_jacobian(payload)
            @ (self.model.inertials(belief.mean + np.eye(len(belief.mean)))[:, -1] - payload).T
        )
        variances, axes = np.linalg.eigh(slopes @ belief.covariance @ slopes.T)
        doubts = Z95 * (axes * np.sqrt(np.maximum(variances, 0))).T
        return np.vstack([linear_form(payload) - linear_form(self.model.servo.declared_payload), doubts])
