"""The ten inertial parameters of a rigid body: mass, centre of mass, and inertia about the centre of mass."""

import numpy as np

from qoed_core.arrays import Array

QUANTITIES = (
    *("mass", "com_x", "com_y", "com_z"),
    *("inertia_xx", "inertia_yy", "inertia_zz", "inertia_xy", "inertia_xz", "inertia_yz"),
)
UNITS = ("kg", *["m"] * 3, *["kg m^2"] * 6)
ROWS, COLUMNS = np.array([0, 1, 2, 0, 0, 1]), np.array([0, 1, 2, 1, 2, 2])


def inertia_matrix(entries: Array) -> Array:
    """(xx, yy, zz, xy, xz, yz) -> the symmetric matrix, (..., 6) -> (..., 3, 3)."""
    return entries[..., [[0, 3, 4], [3, 1, 5], [4, 5, 2]]]


def second_moment(entries: Array) -> Array:
    """∫ r rᵀ dm = ½ tr(I) 1 − I. An inertia is physical exactly when this is positive semidefinite."""
    return 0.5 * entries[..., :3].sum(-1)[..., None, None] * np.eye(3) - inertia_matrix(entries)


def _parallel_axis(left: Array, right: Array) -> Array:
    """The entries of (a·b) 1 − ½ (a bᵀ + b aᵀ); for a = b = c, the inertia of a unit mass at c."""
    outer = 0.5 * (left[..., ROWS] * right[..., COLUMNS] + left[..., COLUMNS] * right[..., ROWS])
    return (left * right).sum(-1, keepdims=True) * (ROWS == COLUMNS) - outer


def linear_form(inertial: Array) -> Array:
    """(m, c, I) -> (m, m c, I + m (c·c 1 − c cᵀ)), in which rigid-body dynamics are linear. (..., 10) both."""
    mass, centre = inertial[..., :1], inertial[..., 1:4]
    return np.concatenate([mass, mass * centre, inertial[..., 4:] + mass * _parallel_axis(centre, centre)], axis=-1)


def linear_form_jacobian(inertial: Array) -> Array:
    """∂ linear_form / ∂ inertial, (..., 10) -> (..., 10, 10)."""
    mass, centre = inertial[..., 0, None, None], inertial[..., 1:4]
    jacobian = np.tile(np.eye(10), (*inertial.shape[:-1], 1, 1))
    jacobian[..., 1:4, 0] = centre
    jacobian[..., 1:4, 1:4] *= mass
    jacobian[..., 4:, 0] = _parallel_axis(centre, centre)
    jacobian[..., 4:, 1:4] = 2 * mass * _parallel_axis(centre[..., None, :], np.eye(3)).swapaxes(-1, -2)
    return jacobian
