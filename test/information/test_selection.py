from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from qoed_core import select_critical
from qoed_core.errors import QoedError
from qoed_core.information import SelectionThresholds, eigenspace, fisher_matrix


def volume(rows, subset):
    return np.linalg.det(rows[list(subset)] @ rows[list(subset)].T)


def plain_greedy(rows, delta_cos, budget):
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    chosen = []
    for _ in range(min(budget, rows.shape[1])):
        allowed = [i for i in range(len(rows)) if i not in chosen and (abs(unit[chosen] @ unit[i]) <= delta_cos).all()]
        if allowed:
            chosen.append(max(allowed, key=lambda i: volume(rows, [*chosen, i])))
    return sorted(chosen)


def test_the_eigenspace_rebuilds_the_matrix(draw):
    fisher = draw()
    space = eigenspace(fisher)
    assert_allclose(space.vectors * space.values @ space.vectors.T, fisher, atol=1e-9)
    assert (np.diff(space.values) <= 0).all()


@pytest.mark.parametrize(("delta_eig", "alpha_eig", "dimension"), [(0.1, 0.01, 2), (0.1, 0, 3), (3, 0, 1), (0, 0, 4)])
def test_the_larger_threshold_decides(delta_eig, alpha_eig, dimension):
    space = eigenspace(np.diag([0.5, 100, 0, 2, 0.05]), SelectionThresholds(delta_eig, alpha_eig))
    assert space.observed.shape == (5, dimension)


@pytest.mark.parametrize("delta_cos", [0.3, 0.95, 1.0])
@pytest.mark.parametrize("budget", [0, 2, 99])
def test_the_lazy_search_equals_plain_greedy(draw, delta_cos, budget):
    fisher = draw(size=12, rank=5)
    expected = plain_greedy(eigenspace(fisher).observed, delta_cos, budget)
    assert select_critical(fisher, delta_cos=delta_cos, budget=budget).tolist() == expected


def test_it_comes_near_the_best_of_all_subsets(draw):
    fisher = draw(size=8, rank=3)
    rows = eigenspace(fisher).observed
    best = max(volume(rows, subset) for subset in combinations(range(8), rows.shape[1]))
    assert volume(rows, select_critical(fisher, delta_cos=1)) >= 0.8 * best


def test_it_avoids_the_dependent_set_that_leverage_picks():
    jacobian = np.zeros((3, 7))
    jacobian[:2, :3] = [[1, 0, 1], [0, 1, 1]]
    jacobian[2, 3:] = 1
    fisher = fisher_matrix(jacobian)
    rows = eigenspace(fisher).observed
    assert np.linalg.matrix_rank(rows[np.argsort(-(rows**2).sum(axis=1))[:3]], tol=1e-9) == 2
    assert np.linalg.matrix_rank(rows[select_critical(fisher)], tol=1e-9) == 3


def test_only_one_of_two_parameters_seen_as_a_sum_is_chosen():
    assert select_critical(np.full((2, 2), 50.0), delta_eig=0, alpha_eig=0, delta_cos=1).tolist() == [0]


def test_a_tie_goes_to_the_better_known_parameter():
    assert select_critical(np.diag([1.0, 9.0, 4.0]), budget=2).tolist() == [1, 2]


def test_the_order_of_the_parameters_changes_nothing(draw, rng):
    fisher, order = draw(), rng.permutation(7)
    assert sorted(order[select_critical(fisher[np.ix_(order, order)], budget=4)]) == [
        *select_critical(fisher, budget=4)
    ]


def test_no_information_selects_nothing():
    assert select_critical(np.zeros((3, 3)), delta_eig=0).size == 0


@pytest.mark.parametrize(
    ("name", "value"), [("delta_eig", -1), ("alpha_eig", 2), ("delta_cos", np.nan), ("budget", -1), ("budget", 1.5)]
)
def test_a_bad_threshold_is_refused(name, value):
    with pytest.raises(QoedError, match=name):
        select_critical(np.eye(2), **{name: value})
