"""The nearest parameter values that a real robot could have."""

import numpy as np
from scipy.optimize import nnls

from qoed_core.arrays import Array
from qoed_core.errors import QoedError
from qoed_core.parameters.inertia import QUANTITIES, second_moment
from qoed_core.parameters.space import ParameterSpace

SMALLEST_SECOND_MOMENT = 1e-8  # kg m^2: keeps a body off the edge, where simulators refuse it
_MOST_CUTS = 200
_BOUND_SLACK = 1e-6  # prior spreads past a bound that are rounding, and are clipped


def nearest_physical(space: ParameterSpace, values: Array, covariance: Array) -> Array:
    """argmin (x − values)ᵀ covariance⁻¹ (x − values) over x inside its bounds and with physical inertias.

    Each direction v asks vᵀ (½ tr(I) 1 − I) v ≥ 0 of an inertia I, which is linear in x. The set is thus convex, and
    violated directions are added as cutting planes until none is left. What the data have pinned down barely moves.
    """
    normals: list[Array] = []
    offsets: list[float] = []
    nearest = values
    for _ in range(_MOST_CUTS):
        cuts = _violated(space, nearest)
        if not cuts:
            return np.clip(nearest, space.lower, space.upper)
        normals += [normal for normal, _ in cuts]
        offsets += [shortfall + float(normal @ (nearest - values)) for normal, shortfall in cuts]
        factor = np.linalg.cholesky(covariance)
        nearest = values + factor @ _shortest_vector(np.array(normals) @ factor, np.array(offsets))
    raise QoedError("No physical values are near the estimate. Check the priors and the fixed parameters.")


def _violated(space: ParameterSpace, values: Array) -> list[tuple[Array, float]]:
    """Pairs (a, s) that ask a · (x − values) ≥ s."""
    cuts = []
    for sign, shortfalls in ((1.0, space.lower - values), (-1.0, values - space.upper)):
        for index in np.flatnonzero(shortfalls > _BOUND_SLACK * space.prior_std):
            cuts.append((sign * np.eye(1, len(space), int(index))[0], float(shortfalls[index])))
    completed = space.complete(values)
    bodies = [name.removesuffix(".inertia_xy") for name in space.positions if name.endswith(".inertia_xy")]
    for body in bodies:
        entries = [space.positions[f"{body}.{quantity}"] for quantity in QUANTITIES[4:]]
        moments, axes = np.linalg.eigh(second_moment(completed[entries]))
        for moment, axis in zip(moments, axes.T, strict=True):
            if moment >= SMALLEST_SECOND_MOMENT:
                break
            normal = np.zeros(len(completed))
            normal[entries] = axis @ second_moment(np.eye(6)) @ axis
            if normal[space.free_positions].any():
                # Cutting a little deeper than needed ends the search after a few planes.
                depth = SMALLEST_SECOND_MOMENT + 1e-3 * np.abs(moments).max()
                cuts.append((normal[space.free_positions], float(depth - moment)))
    return cuts


def _shortest_vector(normals: Array, offsets: Array) -> Array:
    """The shortest u with normals u ≥ offsets (least distance programming, Lawson and Hanson 1974)."""
    lengths = np.linalg.norm(normals, axis=1)
    scale = max(1.0, (offsets / lengths).max())
    system = np.vstack([normals.T, offsets / scale]) / lengths
    target = np.eye(1, len(system), len(system) - 1)[0]
    residual = system @ nnls(system, target, maxiter=50 * len(offsets))[0] - target
    if abs(residual[-1]) < 1e-12:
        raise QoedError("The fixed parameters leave no physical inertia. Free all of a body's inertia, or none of it.")
    return -scale * residual[:-1] / residual[-1]
