"""The six exploration objectives: each selects critical parameters, then ranks candidate motions."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike

from qoed_core.arrays import Array, Indices
from qoed_core.errors import QoedError, UnknownName
from qoed_core.information.criteria import agnostic, boed, marginal_log_det, qoed
from qoed_core.information.matrices import FisherStack, single_matrix, split
from qoed_core.information.selection import PAPER_THRESHOLDS, SelectionThresholds, select_critical
from qoed_core.objective_names import OBJECTIVES

BAYES_THRESHOLDS = SelectionThresholds(delta_eig=1.0, alpha_eig=0.0, delta_cos=0.999)
"""Every direction in which the data beat the prior."""


@dataclass(frozen=True)
class Objective:
    """An objective, fixed for one round of planning."""

    name: str
    critical: Indices
    _size: int
    _criterion: Callable[[Array], Array]

    def score(self, fishers: ArrayLike) -> Array:
        """Score the candidates' whitened Fisher matrices, (..., p, p) -> (...). Higher is better."""
        candidates = np.asarray(fishers)
        if candidates.shape[-2:] != (self._size, self._size):
            raise QoedError(
                f"Candidates must have the shape (..., {self._size}, {self._size}), not {candidates.shape}."
            )
        return self._criterion(candidates)


def critical_set(name: str, fisher: ArrayLike, thresholds: SelectionThresholds | None = None) -> Indices:
    """What the named objective selects from a whitened Fisher matrix.

    Objectives with no selection of their own use the paper's thresholds.
    """
    _require_known(name)
    default = BAYES_THRESHOLDS if name == "qoed-bayes" else PAPER_THRESHOLDS
    return select_critical(fisher, **asdict(thresholds or default))


def make_objective(
    name: str,
    gathered: ArrayLike,
    typical: ArrayLike,
    *,
    rng: np.random.Generator,
    focus: ArrayLike | None = None,
    thresholds: SelectionThresholds | None = None,
) -> Objective:
    """Prepare an objective from the whitened Fisher matrices of the data so far and of a typical candidate.

    `qoed-bayes` scores log det Schur_k(I + gathered + F) − log det Schur_k(I + gathered), and `d-optimal` the
    same with every parameter in k. Indices in `focus` replace the critical set, which the scores of `boed`,
    `d-optimal` and `random` do not use.
    """
    _require_known(name)
    present, expected = single_matrix(gathered), single_matrix(typical)
    if present.shape != expected.shape:
        raise QoedError(f"gathered and typical must have one shape, not {present.shape} and {expected.shape}.")
    size = len(present)
    critical, _ = split([] if focus is None else focus, size)
    if not critical.size:
        critical = _select(name, present, expected, thresholds)
    criteria: dict[str, Callable[[Array], Array]] = {
        "qoed-bayes": _gain_over(present, critical),
        "qoed": lambda fishers: qoed(fishers, critical),
        "agnostic": lambda fishers: agnostic(fishers, critical),
        "boed": boed,
        "d-optimal": _gain_over(present, np.arange(size)),
        "random": lambda fishers: rng.random(FisherStack.checked(fishers).batch_shape)[()],
    }
    return Objective(name, critical, size, criteria[name])


def _require_known(name: str) -> None:
    if name not in OBJECTIVES:
        raise UnknownName("objective", name, OBJECTIVES)


def _select(name: str, gathered: Array, typical: Array, thresholds: SelectionThresholds | None) -> Indices:
    if name == "qoed-bayes":
        critical = critical_set(name, gathered + typical, thresholds)
        # While nothing beats the prior, an empty set would score every candidate 0.
        return critical if critical.size else np.arange(len(gathered))
    critical = critical_set(name, gathered, thresholds)
    return critical if critical.size else critical_set(name, typical, thresholds)


def _gain_over(gathered: Array, critical: Indices) -> Callable[[Array], Array]:
    present = marginal_log_det(gathered, critical)
    return lambda fishers: marginal_log_det(gathered + fishers, critical) - present
