"""Information criteria, each (..., p, p) -> (...). k is the critical set and n the rest, the nuisance.

`boed`, `agnostic` and `qoed` are those of Yu et al., "Learning What Matters" (RSS 2026).
"""

import numpy as np
from numpy.typing import ArrayLike

from qoed_core.arrays import Array
from qoed_core.errors import QoedError
from qoed_core.information.matrices import FisherStack, split


def boed(fisher: ArrayLike) -> Array:
    """tr F (Eq. 5): all the information, whichever parameter it concerns."""
    stack = FisherStack.checked(fisher)
    return stack.unflatten(stack.diagonals.sum(axis=1))


def agnostic(fisher: ArrayLike, critical: ArrayLike) -> Array:
    """tr F_kk (Eq. 9): the information on the critical parameters if the rest were known."""
    stack = FisherStack.checked(fisher)
    k, _ = split(critical, stack.size)
    return stack.unflatten(stack.diagonals[:, k].sum(axis=1))


def qoed(fisher: ArrayLike, critical: ArrayLike, ridge: float = 1e-3) -> Array:
    """tr(F_kk − F_kn (F_nn + ridge·I)⁻¹ F_nk) (Eq. 11-12): the information that the nuisance cannot explain.

    With the nuisance ordered first, the Cholesky factor's block L_kn gives the subtracted term as ‖L_kn‖².
    """
    if not 0 <= ridge < np.inf:
        raise QoedError(f"ridge must be finite and at least 0, not {ridge}.")
    stack = FisherStack.of(fisher)
    k, n = split(critical, stack.size)
    explained = np.empty(len(stack.matrices))
    for rows, factors in stack.factors(np.r_[n, k], np.repeat([ridge, 0.0], [n.size, k.size])):
        coupling = factors[:, n.size :, : n.size]
        explained[rows] = np.einsum("bkn,bkn->b", coupling, coupling)
    # The factoring has shown F + ridge to be semidefinite, which says little of an F that is not far larger.
    faint = stack.diagonals.max(axis=1) < 100 * ridge
    FisherStack(stack.matrices[faint], (int(faint.sum()),), stack.epsilon).require_semidefinite()
    return stack.unflatten(np.maximum(stack.diagonals[:, k].sum(axis=1) - explained, 0.0))


def marginal_log_det(fisher: ArrayLike, critical: ArrayLike) -> Array:
    """log det(P_kk − P_kn P_nn⁻¹ P_nk) for the precision P = I + F of a whitened F.

    It equals −log det of the critical parameters' posterior covariance, and 2 Σ log diag L_kk.
    """
    stack = FisherStack.of(fisher)
    k, n = split(critical, stack.size)
    values = np.empty(len(stack.matrices))
    for rows, factors in stack.factors(np.r_[n, k], 1.0):
        values[rows] = 2 * np.log(np.diagonal(factors, axis1=1, axis2=2)[:, n.size :]).sum(axis=1)
    return stack.unflatten(values)
