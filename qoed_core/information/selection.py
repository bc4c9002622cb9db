"""The well-observed subspace of a Fisher matrix, and the parameters that span it."""

import heapq
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from qoed_core.arrays import Array, Indices
from qoed_core.errors import QoedError
from qoed_core.information.matrices import single_matrix

_DECIMALS = 9  # Gains that agree this far are tied, and a gain that rounds to zero is a dependent row.


@dataclass(frozen=True)
class SelectionThresholds:
    """What counts as well observed, and as too alike. The defaults are those of the paper and its code."""

    delta_eig: float = 0.1
    """The least eigenvalue of a well-observed direction. After `whiten`, 1 is as much as the prior knows."""
    alpha_eig: float = 0.01
    """The same, as a share of the largest eigenvalue."""
    delta_cos: float = 0.95
    """The largest |cosine| between the rows of two critical parameters."""
    budget: int | None = None
    """The most parameters to select. None allows one for each well-observed direction."""

    def __post_init__(self) -> None:
        if not 0 <= self.delta_eig < np.inf:
            raise QoedError(f"delta_eig must be finite and at least 0, not {self.delta_eig}.")
        for name, value in (("alpha_eig", self.alpha_eig), ("delta_cos", self.delta_cos)):
            if not 0 <= value <= 1:
                raise QoedError(f"{name} must be from 0 to 1, not {value}.")
        if self.budget is not None and not (isinstance(self.budget, Integral) and self.budget >= 0):
            raise QoedError(f"budget must be None or an integer of at least 0, not {self.budget}.")


PAPER_THRESHOLDS = SelectionThresholds()


@dataclass(frozen=True)
class Eigenspace:
    """F = W Λ Wᵀ, the largest eigenvalue first. The first `dimension` directions are well observed."""

    values: Array
    vectors: Array
    dimension: int

    @property
    def observed(self) -> Array:
        """W_o, of shape (p, dimension): a row for each parameter."""
        return self.vectors[:, : self.dimension]


def eigenspace(fisher: ArrayLike, thresholds: SelectionThresholds = PAPER_THRESHOLDS) -> Eigenspace:
    """Decompose F. A direction is well observed if λ ≥ max(δ_eig, α_eig λ_max) and λ is more than rounding."""
    values, vectors = np.linalg.eigh(single_matrix(fisher))
    values, vectors = np.maximum(values[::-1], 0.0), vectors[:, ::-1]
    rounding = len(values) * np.finfo(np.result_type(np.asarray(fisher), 1.0)).eps * values[0]
    observed = (values >= max(thresholds.delta_eig, thresholds.alpha_eig * values[0])) & (values > rounding)
    return Eigenspace(values, vectors, int(observed.sum()))


def select_critical(
    fisher: ArrayLike,
    delta_eig: float = PAPER_THRESHOLDS.delta_eig,
    alpha_eig: float = PAPER_THRESHOLDS.alpha_eig,
    delta_cos: float = PAPER_THRESHOLDS.delta_cos,
    budget: int | None = None,
) -> Indices:
    """The critical parameters of a whitened (p, p) Fisher matrix, as ascending indices.

    With r_i the rows of W_o, a lazy greedy search maximises log det(W_ko W_koᵀ) under |cos(r_i, r_j)| ≤ δ_cos.
    Adding a row multiplies the determinant by its squared distance from the span of those chosen. That
    distance only shrinks, so a stale value is an upper bound and only the best one needs refreshing.
    A tie goes to the parameter with more information.
    """
    space = eigenspace(fisher, SelectionThresholds(delta_eig, alpha_eig, delta_cos, budget))
    rows = space.observed
    lengths = np.linalg.norm(rows, axis=1)
    information = np.diagonal(np.asarray(fisher, dtype=np.float64))
    limit = space.dimension if budget is None else min(budget, space.dimension)

    def priority(index: int, residual: Array) -> tuple[float, float, int]:
        return -round(float(residual @ residual), _DECIMALS), -float(f"{information[index]:.{_DECIMALS}e}"), index

    queue = sorted(priority(index, row) for index, row in enumerate(rows))
    chosen: list[int] = []
    basis = np.empty((0, space.dimension))
    while queue and len(chosen) < limit:
        index = heapq.heappop(queue)[-1]
        residual = rows[index] - basis.T @ (basis @ rows[index])
        fresh = priority(index, residual)
        overlap = np.abs(rows[chosen] @ rows[index])
        if fresh[0] == 0 or (overlap > (delta_cos + 10.0**-_DECIMALS) * lengths[chosen] * lengths[index]).any():
            continue
        if queue and fresh > queue[0]:
            heapq.heappush(queue, fresh)
        else:
            chosen.append(index)
            basis = np.vstack([basis, residual / np.linalg.norm(residual)])
    return np.array(sorted(chosen), dtype=np.intp)
