import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from qoed_core import qoed, select_critical, whiten
from qoed_core.errors import QoedError
from qoed_core.information import fisher_matrix


def test_a_straight_line_fit_has_the_textbook_matrix():
    times, noise = np.array([0.0, 1.0, 2.0]), 0.5
    assert_allclose(fisher_matrix(np.c_[np.ones(3), times] / noise), [[12, 12], [12, 20]])


def test_it_is_the_covariance_of_the_score():
    rng = np.random.default_rng(0)
    jacobian = rng.normal(size=(5, 3))
    scores = rng.normal(size=(100_000, 5)) @ jacobian
    assert_allclose(fisher_matrix(jacobian), np.cov(scores.T), atol=0.1)


def test_information_adds_over_samples_and_is_summed_in_float64(rng):
    jacobians = rng.normal(size=(4, 6, 3)).astype(np.float32)
    assert_allclose(fisher_matrix(jacobians).sum(axis=0), fisher_matrix(jacobians.reshape(24, 3)), atol=1e-12)


def test_units_change_nothing_after_whitening(draw, rng):
    raw, prior_std, units = draw(), rng.uniform(0.1, 2, 7), 10 ** rng.uniform(-6, 6, 7)
    original, converted = whiten(raw, prior_std), whiten(raw / np.outer(units, units), prior_std * units)
    assert_allclose(converted, original)
    assert_array_equal(select_critical(converted), select_critical(original))
    assert qoed(converted, [1, 4]) == pytest.approx(qoed(original, [1, 4]))


@pytest.mark.parametrize("prior_std", [[1.0], [1.0, 0.0], [1.0, -1.0], [1.0, np.nan], [1.0, np.inf]])
def test_a_bad_prior_is_refused(prior_std):
    with pytest.raises(QoedError, match="2 finite, positive"):
        whiten(np.eye(2), prior_std)


@pytest.mark.parametrize("jacobian", [[1.0, 2.0], [[1.0, np.nan]], [[np.inf, 0.0]], [["a"]], [[1], [1, 2]]])
def test_a_bad_jacobian_is_refused(jacobian):
    with pytest.raises(QoedError, match="Jacobian"):
        fisher_matrix(jacobian)


def test_the_package_and_the_objective_names_load_without_numpy():
    code = "import sys, qoed_core.objective_names; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 0
