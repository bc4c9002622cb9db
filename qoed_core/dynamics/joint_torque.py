"""The link-side joint torque of an arm."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.chain import Chain, Frame
from qoed_core.dynamics.interface import Channel, Comparison, DynamicsModel, Evidence, Response
from qoed_core.dynamics.joint_signals import FINE_STEP, JointStates, check_joint_log, fit_samples, smooth_stretches
from qoed_core.dynamics.smoothing import interpolate
from qoed_core.logs.log import Log
from qoed_core.parameters.inertia import QUANTITIES, linear_form, linear_form_jacobian
from qoed_core.parameters.space import ParameterSpace

JOINT_QUANTITIES = ("friction", "stiction", "presliding", "damping", "offset")
DELAY = "torque_sensors.delay"
_COMPARISON_CUTOFF = 12.0  # Hz: wide enough to follow the arm's own vibration


@dataclass(frozen=True)
class Servo:
    """The arm's PD controller, which adds gravity compensation for the load that it was told of.

    Attributes:
        stiffness, damping, rotor_inertia: (J,) each.
        declared_payload: the ten inertial parameters that the arm was configured with.
    """

    stiffness: Array
    damping: Array
    rotor_inertia: Array
    declared_payload: Array


class JointTorqueModel(DynamicsModel[Array, JointStates]):
    """τ = Y(q, q̇, q̈) π + (friction, stiction, presliding) · `friction_shapes` + damping · q̇ + offset.

    π holds the bodies' linear forms.
    The torque sensors sit past the gearboxes, so motor friction and rotor inertia are not in τ. `predict` uses the
    measured motion. `simulate` takes reference motions and adds the controller's tracking error.

    Logged torques read τ − delay · τ̇, as they lag the positions. Left out, half a millisecond would pass for damping.
    """

    step = 0.05

    def __init__(self, chain: Chain, space: ParameterSpace, servo: Servo) -> None:
        self.chain, self.space, self.servo = chain, space, servo
        self.signals = tuple(f"{j}/{signal}" for signal in ("position", "velocity", "effort") for j in chain.joints)
        self.channels = tuple(Channel(f"{joint}/effort", "N m") for joint in chain.joints)
        self._inertial = np.array([[space.positions[f"{body}.{q}"] for q in QUANTITIES] for body in chain.bodies])
        self._joint = np.array([[space.positions[f"{joint}.{q}"] for joint in chain.joints] for q in JOINT_QUANTITIES])
        self._plain = np.append(self._joint, space.positions[DELAY])

    def inertials(self, values: Array) -> Array:
        """(..., p) -> (..., bodies, 10). The last body is the payload."""
        return self.space.complete(values)[..., self._inertial]

    def check(self, log: Log) -> None:
        check_joint_log(log, self.signals)

    def prepare(self, log: Log) -> Evidence[Array]:
        time, starts, states, torque = fit_samples(log.complete_rows(self.signals), self.step)
        rate = np.zeros_like(torque)
        rate[:, 1:-1] = (torque[:, 2:] - torque[:, :-2]) / (2 * self.step) * (time[2:] - time[:-2] < 2.5 * self.step)
        return Evidence(time, torque, starts, self._regressor(states, rate))

    def predict(self, evidence: Evidence[Array], values: Array, *, sensitivities: bool = False) -> Response:
        return self._respond(evidence.inputs, values, sensitivities)

    def simulate(self, commands: JointStates, values: Array, *, sensitivities: bool = False) -> Response:
        return self.respond(self.track(commands, values, self.step), values, sensitivities=sensitivities)

    def respond(self, states: JointStates, values: Array, *, sensitivities: bool = False) -> Response:
        """The torques of a batch of actual motions (J, B, T), as (B, J, T)."""
        flat = self._respond(self._regressor(states.flattened(), torque_rate=0.0), values, sensitivities)
        shape = states.position.shape
        jacobian = flat.jacobian.reshape(*shape, -1).swapaxes(0, 1) if sensitivities else None
        return Response(flat.readings.reshape(shape).swapaxes(0, 1), jacobian)

    def compare(self, log: Log, values: Array) -> Comparison:
        raw = log.complete_rows(self.signals)
        joints, delay = len(self.channels), self.space.by_name(values)[DELAY]
        times, measured, predicted = [np.empty(0)], [np.empty((0, joints))], [np.empty((0, joints))]
        for stretch, time, states, _ in smooth_stretches(raw, _COMPARISON_CUTOFF):
            inside = stretch.between(time[0] - FINE_STEP, time[-1] + FINE_STEP)
            times.append(inside.time)
            measured.append(inside.values[:, -joints:])
            predicted.append(interpolate(inside.time - delay, time, self.torques(states, values).T))
        return Comparison(np.concatenate(times), np.concatenate(measured).T, np.concatenate(predicted).T)

    def frames(self, states: JointStates) -> list[Frame]:
        flat = states.flattened()
        return self.chain.frames(flat.position, flat.velocity, flat.acceleration)

    def torques(self, states: JointStates, values: Array, frames: list[Frame] | None = None) -> Array:
        """τ in the shape of the states, (J, ...). Pass their `frames` where those are at hand."""
        flat = states.flattened()
        own = np.einsum("kj,kjn->jn", self.space.complete(values)[self._joint], _joint_terms(flat))
        rigid = self.chain.torques(frames or self.frames(flat), linear_form(self.inertials(values)))
        return (rigid + own).reshape(states.position.shape)

    def track(self, reference: JointStates, values: Array, step: float, *, precise: bool = False) -> JointStates:
        """The motions (J, B, T) that the arm makes of references that start at rest in one pose, `step` s a sample.

        The controller has no feed-forward, so its error e obeys M ë + D ė + P e = −(τ_ref − compensated gravity).
        M is taken at the start pose or, if `precise`, all along the batch's first motion. The equation is integrated by
        the trapezoidal rule.
        """
        servo, chain, shape = self.servo, self.chain, reference.position.shape
        flat, forms = reference.flattened(), linear_form(self.inertials(values))
        configured = np.vstack([forms[:-1], linear_form(servo.declared_payload)])
        frames = self.frames(flat)
        offset = self.space.complete(values)[self._joint[-1], None]
        load = self.torques(flat, values, frames) - offset + servo.rotor_inertia[:, None] * flat.acceleration
        load = (load - chain.torques([frame.at_rest() for frame in frames], configured)).reshape(shape)

        mass = chain.mass_matrices(flat.position[:, : shape[-1] if precise else 1], forms) + np.diag(
            servo.rotor_inertia
        )
        solves = np.linalg.inv(mass + np.diag(servo.damping * step / 2 + servo.stiffness * step**2 / 4))
        stiffness, damping = servo.stiffness[:, None], servo.damping[:, None]
        error, rate, change = np.zeros((3, *shape))
        error[..., 0] = -load[..., 0] / stiffness
        for now in range(1, shape[-1]):
            coasting_rate = rate[..., now - 1] + step / 2 * change[..., now - 1]
            coasting = error[..., now - 1] + step / 2 * (rate[..., now - 1] + coasting_rate)
            solve = solves[now if precise else 0]
            change[..., now] = -solve @ (load[..., now] + damping * coasting_rate + stiffness * coasting)
            rate[..., now] = coasting_rate + step / 2 * change[..., now]
            error[..., now] = coasting + step**2 / 4 * change[..., now]
        return JointStates.of(reference.position + error, reference.velocity + rate, reference.acceleration + change)

    def _regressor(self, states: JointStates, torque_rate: Array | float) -> Array:
        """(J, n, linear parameters): the bodies' linear forms, each of the `JOINT_QUANTITIES`, the delay."""
        own = np.eye(len(self.channels))[:, :, None]
        joint_terms = [own * term for term in _joint_terms(states)]
        lag = np.broadcast_to(-torque_rate, states.velocity.shape)[:, None]
        return np.concatenate([self.chain.regressor(self.frames(states)), *joint_terms, lag], axis=1).swapaxes(1, 2)

    def _respond(self, regressor: Array, values: Array, sensitivities: bool) -> Response:
        completed, batch = self.space.complete(values), values.shape[:-1]
        inertials = completed[..., self._inertial]
        linear = np.concatenate([linear_form(inertials).reshape(*batch, -1), completed[..., self._plain]], -1)
        readings = np.moveaxis(regressor @ linear.reshape(-1, linear.shape[-1]).T, -1, 0)
        readings = readings.reshape(*batch, *regressor.shape[:2])
        if not sensitivities:
            return Response(readings)
        slopes = np.zeros((*linear.shape, completed.shape[-1]))
        rows = np.arange(self._inertial.size).reshape(-1, 10, 1)
        slopes[..., rows, self._inertial[:, None]] = linear_form_jacobian(inertials)
        slopes[..., self._inertial.size + np.arange(self._plain.size), self._plain] = 1
        return Response(readings, regressor @ slopes[..., None, :, :].take(self.space.free_positions, axis=-1))


def _joint_terms(states: JointStates) -> Array:
    """What each of the `JOINT_QUANTITIES` multiplies."""
    return np.stack([states.sliding, states.creeping, states.lagging, states.velocity, np.ones_like(states.velocity)])
