"""Theorem 1: how much total information is given up by maximising `qoed` in place of `boed`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from qoed_core.arrays import Array
from qoed_core.errors import QoedError
from qoed_core.information.matrices import FisherStack, split


@dataclass(frozen=True)
class Bound:
    """tr F(π̂) ≥ ratio · tr F(π*), where π̂ maximises `qoed` and π* maximises `boed`."""

    beta: float
    eta: float

    @property
    def ratio(self) -> float:
        """(1 − β) / (1 + η)."""
        return (1 - self.beta) / (1 + self.eta)


def optimality_bound(fishers: ArrayLike, critical: ArrayLike) -> Bound:
    """The bound for a set of candidates (..., p, p), with β and η taken as maxima over them."""
    betas = beta(fishers, critical)
    if not betas.size:
        raise QoedError("The bound needs at least one candidate.")
    return Bound(float(betas.max()), float(eta(fishers, critical).max()))


def beta(fisher: ArrayLike, critical: ArrayLike) -> Array:
    """β = λ_max(F_kk⁺ F_kn F_nn⁺ F_nk), from 0 to 1: how well the nuisance can mimic the critical parameters."""
    stack = FisherStack.checked(fisher)
    k, n = split(critical, stack.size)
    if not (k.size and n.size):
        return stack.unflatten(np.zeros(len(stack.matrices)))
    # β does not depend on scale, and a unit diagonal keeps weak parameters above the rank cut-off.
    scale = np.sqrt(np.where(stack.diagonals > 0, stack.diagonals, 1.0))
    unit = stack.matrices / (scale[:, :, None] * scale[:, None, :])
    cutoff = 10 * stack.size * stack.epsilon
    left, right = (_inverse_root(unit[:, block[:, None], block], cutoff) for block in (k, n))
    correlations = np.linalg.svd(left.swapaxes(1, 2) @ unit[:, k[:, None], n] @ right, compute_uv=False)
    return stack.unflatten(np.minimum(correlations[:, 0] ** 2, 1.0))


def eta(fisher: ArrayLike, critical: ArrayLike) -> Array:
    """η = tr F_nn / tr F_kk: infinite if only the nuisance has information, and 0 if it has none."""
    stack = FisherStack.checked(fisher)
    kept, rest = (stack.diagonals[:, block].sum(axis=1) for block in split(critical, stack.size))
    return stack.unflatten(np.divide(rest, kept, out=np.where(rest > 0, np.inf, 0.0), where=kept > 0))


def _inverse_root(matrices: Array, cutoff: float) -> Array:
    """R with R Rᵀ = A⁺."""
    values, vectors = np.linalg.eigh(matrices)
    return vectors / np.sqrt(np.where(values > cutoff, values, np.inf))[:, None, :]
