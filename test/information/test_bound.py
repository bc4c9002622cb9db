import numpy as np
import pytest

from qoed_core import boed, qoed
from qoed_core.information import beta, eta, optimality_bound


def test_two_parameters_by_hand():
    bound = optimality_bound([[4, 1], [1, 1]], [0])
    assert (bound.beta, bound.eta, bound.ratio) == pytest.approx((0.25, 0.25, 0.6))


def test_beta_follows_its_definition(draw):
    fisher = draw()
    product = np.linalg.solve(fisher[:3, :3], fisher[:3, 3:]) @ np.linalg.solve(fisher[3:, 3:], fisher[3:, :3])
    assert beta(fisher, [0, 1, 2]) == pytest.approx(np.linalg.eigvals(product).real.max())


@pytest.mark.parametrize("rank", [2, 6, 60])
def test_the_theorem_holds(draw, rank):
    candidates = np.concatenate([draw(5, rank=rank) for _ in range(4)])
    ratio = optimality_bound(candidates, [0, 3]).ratio
    assert boed(candidates)[qoed(candidates, [0, 3]).argmax()] >= ratio * boed(candidates).max()
    assert (qoed(candidates, [0, 3]) >= ratio * boed(candidates) - 1e-9).all()
    assert ratio > 0 or rank <= 6


def test_the_edges():
    assert optimality_bound(np.eye(2), [0, 1]).ratio == 1
    assert optimality_bound(np.eye(2), []).ratio == 0
    assert beta(np.ones((2, 2)), [0]) == pytest.approx(1)
    assert beta(np.diag([1.0, 0.0]), [0]) == 0
    assert eta(np.diag([0.0, 1.0]), [0]) == np.inf
    assert eta(np.zeros((2, 2)), [0]) == 0
