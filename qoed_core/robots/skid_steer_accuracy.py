"""How far what the skid-steer model leaves out shifts its fitted values.

The figures were set from the errors of simulated Jackals on flat and on rough ground, with seeds that no study uses.
They have not been checked against a real robot with known parameters.
"""

from __future__ import annotations

from collections.abc import Collection
from fnmatch import fnmatchcase

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.skid_steer_signals import FEEDBACK, POSE
from qoed_core.robots.skid_steer_model import parameters
from qoed_core.robots.skid_steer_profile import SkidSteerProfile

# In default prior spreads: the error that is always there, and what each multiple of the stated noise adds.
_SHARES = {
    "chassis.com_x": (0.03, 0.1),
    "chassis.com_y": (0.05, 0.25),
    "chassis.com_z": (0.05, 0.7),
    "chassis.inertia_zz": (0.1, 0.5),
    "wheels.inertia": (0.5, 0.2),
    "wheels.tyre_stiffness": (1.0, 0.2),
    "wheels.wheelbase": (0.05, 0.15),
    "wheels.radius": (0.08, 0.12),
    "ground.friction": (0.06, 0.08),
    "motors.resistance": (0.05, 0.1),
    "motors.back_emf": (0.03, 0.2),
    "speed_loop.proportional": (0.08, 0.06),
    "speed_loop.integral": (0.15, 0.04),
    "*.delay": (0.06, 0.03),
    "command.lag": (0.05, 0.035),
    "command.*_gain": (0.006, 0.005),
    "command.*_limit": (0.02, 0.02),
    "external.force_x": (0.06, 0.13),
    "external.force_y": (0.06, 0.25),
    "*": (0.05, 0.12),
}
_SCALE_ERROR = 0.11  # of every mass, force and torque, where no sensor sees their common scale


def model_errors(
    profile: SkidSteerProfile, names: tuple[str, ...], signals: Collection[str], *, scale_known: bool
) -> Array:
    """Both parts in SI units, (2, p)."""
    defaults, errors = {parameter.name: parameter for parameter in parameters(profile)}, []
    for name in names:
        parameter = defaults[name]
        always, per_noise = next(shares for pattern, shares in _SHARES.items() if fnmatchcase(name, pattern))
        if name == "wheels.radius" and POSE[0] not in signals:
            always = 1.0  # Only the finer points of the tyre model would tell it from the wheels' spacing.
        if name in ("command.speed_limit", "command.acceleration_limit") and not set(FEEDBACK) & set(signals):
            always = 1.0  # A motor at full duty does the same to the wheels.
        size = profile.mass if parameter.unit == "kg" else parameter.prior
        scale = 0 if scale_known or not parameter.unit.startswith(("kg", "N")) else _SCALE_ERROR * size
        errors.append([np.hypot(always * parameter.prior_std, scale), per_noise * parameter.prior_std])
    return np.transpose(errors)
