"""The Fisher matrix, and its unit-free form."""

import numpy as np
from numpy.typing import ArrayLike

from qoed_core.arrays import Array
from qoed_core.errors import QoedError
from qoed_core.information.matrices import FisherStack, real_array


def fisher_matrix(jacobian: ArrayLike) -> Array:
    """F = Jᵀ J in float64, (..., n, p) -> (..., p, p).

    J holds the sensitivities of n measurements to p parameters, already whitened by the measurement noise.
    """
    rows = real_array(jacobian, "A Jacobian").astype(np.float64, copy=False)
    if rows.ndim < 2:
        raise QoedError(f"A Jacobian must have the shape (..., n, p), not {rows.shape}.")
    with np.errstate(invalid="ignore", over="ignore"):
        fisher = rows.swapaxes(-1, -2) @ rows
    if not np.isfinite(fisher).all():
        raise QoedError("A Jacobian holds NaN or infinity; every entry must be finite.")
    return fisher


def whiten(fisher: ArrayLike, prior_std: ArrayLike) -> Array:
    """S F S with S = diag(prior_std), (..., p, p) -> (..., p, p).

    The result is free of units: information of 1 along a direction is as much as the prior holds.
    """
    stack = FisherStack.of(fisher)
    spread = real_array(prior_std, "prior_std").astype(np.float64)
    if spread.shape != (stack.size,) or not (np.isfinite(spread) & (spread > 0)).all():
        raise QoedError(f"prior_std must be {stack.size} finite, positive numbers, not {spread.tolist()}.")
    whitened = FisherStack(stack.matrices * np.outer(spread, spread), stack.batch_shape, stack.epsilon)
    whitened.require_semidefinite()
    # The result keeps the input's precision, which tells later steps how much rounding to allow for.
    precision = np.result_type(np.asarray(fisher), 1.0)
    return whitened.matrices.reshape(np.shape(fisher)).astype(precision, copy=False)
