import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from qoed_core import agnostic, boed, qoed, select_critical, whiten
from qoed_core.errors import QoedError
from qoed_core.information import beta, eta, fisher_matrix

EXAMPLE = np.array([[4, 1.99, 0], [1.99, 1, 0], [0, 0, 2]])
CRITICAL, NUISANCE = [1, 4, 5], [0, 2, 3, 6]


def test_the_worked_example():
    critical = select_critical(EXAMPLE)
    assert critical.tolist() == [0, 2]
    assert boed(EXAMPLE) == 7
    assert agnostic(EXAMPLE, critical) == 6
    assert qoed(EXAMPLE, critical) == pytest.approx(6 - 1.99**2 / 1.001, abs=1e-13)


def test_an_empty_set_scores_zero_and_a_full_one_the_trace():
    assert qoed(EXAMPLE, []) == agnostic(EXAMPLE, []) == 0
    assert qoed(EXAMPLE, [2, 0, 1]) == 7


@pytest.mark.parametrize("rank", [1, 3, 12])
@pytest.mark.parametrize("ridge", [0.0, 1e-3, 2.0])
def test_qoed_is_what_regression_on_the_nuisance_leaves(rng, rank, ridge):
    jacobian = rng.normal(size=(rank, 7))
    predictors = np.vstack([jacobian[:, NUISANCE], np.sqrt(ridge) * np.eye(4)])
    targets = np.vstack([jacobian[:, CRITICAL], np.zeros((4, 3))])
    left = targets - predictors @ np.linalg.lstsq(predictors, targets, rcond=None)[0]
    assert qoed(fisher_matrix(jacobian), CRITICAL, ridge) == pytest.approx((left**2).sum(), abs=1e-9)


@pytest.mark.parametrize("rank", [0, 1, 3, 12])
@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e14])
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_the_three_are_ordered_at_any_rank_scale_and_precision(draw, rank, scale, precision):
    fishers = whiten((scale * draw(20, rank=rank)).astype(precision), np.ones(7))
    assert (qoed(fishers, CRITICAL) >= 0).all()
    assert (qoed(fishers, CRITICAL) <= agnostic(fishers, CRITICAL)).all()
    assert (agnostic(fishers, CRITICAL) <= boed(fishers)).all()


def test_one_step_leaves_only_the_ridge_but_a_sum_of_steps_does_not(rng):
    steps = fisher_matrix(rng.uniform(1, 2, size=(200, 1, 7)))
    assert qoed(steps, CRITICAL).sum() < 1
    assert qoed(steps.sum(axis=0), CRITICAL) > 30


def test_a_batch_equals_its_members_and_is_left_untouched(draw):
    fishers = draw(3, 5, size=100, rank=110)
    before = fishers.copy()
    assert_allclose(qoed(fishers, CRITICAL), [[qoed(fisher, CRITICAL) for fisher in row] for row in fishers])
    assert_array_equal(fishers, before)
    assert qoed(fishers[:0], CRITICAL).shape == (0, 5)


def test_a_matrix_indefinite_only_by_rounding_is_accepted():
    assert qoed(np.diag([5.0, -1e-13, 2.0]), [0, 1]) == pytest.approx(5)


@pytest.mark.parametrize(
    "function",
    [boed, select_critical, lambda fisher: whiten(fisher, [1, 1])]
    + [lambda fisher, of=of: of(fisher, [0]) for of in (agnostic, qoed, beta, eta)],
)
@pytest.mark.parametrize(
    ("fisher", "message"),
    [
        ([[1, np.nan], [0, 1]], "NaN"),
        ([[1, 0], [np.nan, 1]], "NaN"),
        ([[np.inf, 0], [0, 1]], "infinity"),
        ([[1, 2], [2, 1]], "semidefinite"),
        ([[1e-6, 0], [0, -1e-6]], "semidefinite"),
        ([[1, 0.5], [0, 1]], "symmetric"),
        ([[1, 0, 0], [0, 1, 0]], "shape"),
        ([[1j, 0], [0, 1]], "real"),
    ],
)
def test_a_bad_matrix_is_refused(function, fisher, message):
    with pytest.raises(QoedError, match=message):
        function(fisher)


@pytest.mark.parametrize("critical", [[3], [-1], [0, 0], [0.5], [True, False, True], [[0]], 0, ["mass"]])
def test_a_bad_critical_set_is_refused(critical):
    with pytest.raises(QoedError, match="distinct integers from 0 to 2"):
        qoed(EXAMPLE, critical)


@pytest.mark.parametrize("ridge", [-1, np.nan, np.inf])
def test_a_bad_ridge_is_refused(ridge):
    with pytest.raises(QoedError, match="ridge"):
        qoed(EXAMPLE, [0], ridge)
