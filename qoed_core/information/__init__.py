"""Fisher information: which parameters the data show, and what a candidate motion would add."""

from qoed_core.information.bound import Bound, beta, eta, optimality_bound
from qoed_core.information.criteria import agnostic, boed, qoed
from qoed_core.information.fisher import fisher_matrix, whiten
from qoed_core.information.objectives import Objective, critical_set, make_objective
from qoed_core.information.selection import Eigenspace, SelectionThresholds, eigenspace, select_critical
from qoed_core.objective_names import OBJECTIVES

__all__ = [
    "OBJECTIVES",
    "Bound",
    "Eigenspace",
    "Objective",
    "SelectionThresholds",
    "agnostic",
    "beta",
    "boed",
    "critical_set",
    "eigenspace",
    "eta",
    "fisher_matrix",
    "make_objective",
    "optimality_bound",
    "qoed",
    "select_critical",
    "whiten",
]
