"""The hidden parameters of a simulated arm."""

import numpy as np

from qoed_core.arrays import Array
from qoed_core.parameters.inertia import COLUMNS, QUANTITIES, ROWS
from qoed_core.parameters.mjcf import rotation_matrix
from qoed_core.parameters.physical import nearest_physical
from qoed_core.parameters.space import ParameterSpace


def draw_arm(space: ParameterSpace, payload_mass: float, rng: np.random.Generator) -> Array:
    """Links and joints from their priors, and as the payload a tilted block of 5 to 18 cm a side near the flange."""
    values = space.prior + space.prior_std * rng.standard_normal(len(space))
    values = np.maximum(values, 2 * space.lower - values)
    sides, turn = rng.uniform(0.05, 0.18, 3), rng.standard_normal(4)
    axes = rotation_matrix(turn / np.linalg.norm(turn))
    inertia = axes * payload_mass * (sides @ sides - np.square(sides)) / 12 @ axes.T
    payload = [payload_mass, *rng.uniform([-0.04, -0.04, 0.02], [0.04, 0.04, 0.1]), *inertia[ROWS, COLUMNS]]
    for quantity, value in zip(QUANTITIES, payload, strict=True):
        values[space.matching(f"payload.{quantity}")] = value
    return nearest_physical(space, values, np.diag(np.square(space.prior_std)))
