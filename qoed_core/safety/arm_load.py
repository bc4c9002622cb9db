"""The load on an arm: the gateway's own weighing of it, and the part of it that the arm has to be told of."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.joint_signals import JointStates
from qoed_core.dynamics.joint_torque import JointTorqueModel
from qoed_core.errors import QoedError
from qoed_core.parameters.inertia import COLUMNS, ROWS, linear_form, second_moment

_LIGHTEST_LOAD = 0.02  # kg
_FURTHEST_LOAD = 0.5  # m from the flange
_SMALLEST_SECOND_MOMENT = 1e-6  # kg m^2


@dataclass(frozen=True)
class Weighing:
    """The values of the free parameters, and the payload's mass with its spread, from one pose at rest."""

    values: Array
    mass: float
    std: float


def weigh(model: JointTorqueModel, pose: Array, torque: Array, noise_std: Array) -> Weighing:
    """One Kalman update of the prior. Friction at rest may be anything up to its level, which `noise_std` covers."""
    space, still = model.space, pose[:, None, None]
    response = model.respond(JointStates.of(still, 0 * still, 0 * still), space.prior, sensitivities=True)
    slopes = response.jacobian[0, :, 0] * space.prior_std
    gain = np.linalg.solve(slopes @ slopes.T + np.diag(np.square(noise_std)), slopes).T
    values = space.prior + space.prior_std * (gain @ (torque - response.readings[0, :, 0]))
    spreads = space.prior_std * np.sqrt(1 - np.diag(gain @ slopes))
    std = spreads[space.matching(f"{model.chain.bodies[-1]}.mass")].sum()
    return Weighing(values, float(model.inertials(values)[-1, 0]), float(std))


def load_beyond(payload: Array, end_effector: Array, mass_doubt: float) -> Array:
    """The body that makes up the payload together with the end effector. Each is ten inertial parameters.

    Linear forms add, so it is their difference, with the nearest inertia that a body can have.
    """
    rest = linear_form(payload) - linear_form(end_effector)
    mass = rest[0]
    if mass < -max(mass_doubt, _LIGHTEST_LOAD):
        raise QoedError(
            f"The payload, {payload[0]:.2f} kg with any hand, is lighter than the end effector that the arm is "
            f"configured with, {end_effector[0]:.2f} kg. Correct the end effector in Desk."
        )
    if mass < max(mass_doubt, _LIGHTEST_LOAD):
        return np.zeros(10)
    centre = rest[1:4] / mass
    if np.linalg.norm(centre) > _FURTHEST_LOAD:
        raise QoedError(
            f"The load would be {np.linalg.norm(centre):.2f} m from the flange. Check the end effector's centre of "
            "mass in Desk, or measure the payload more closely."
        )
    moments, axes = np.linalg.eigh(second_moment(rest[4:] - linear_form(np.array([mass, *centre, *[0] * 6]))[4:]))
    moment = axes * np.maximum(moments, _SMALLEST_SECOND_MOMENT) @ axes.T
    return np.array([mass, *centre, *(np.trace(moment) * np.eye(3) - moment)[ROWS, COLUMNS]])
