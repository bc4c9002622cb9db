import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from qoed_core import agnostic, boed, qoed, select_critical
from qoed_core.errors import QoedError, UnknownName
from qoed_core.information import OBJECTIVES, SelectionThresholds, critical_set, make_objective


def make(name, gathered, typical, seed=0, **options):
    return make_objective(name, gathered, typical, rng=np.random.default_rng(seed), **options)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_each_keeps_the_batch_shape(name):
    objective = make(name, np.zeros((3, 3)), np.eye(3))
    assert objective.score(np.broadcast_to(np.eye(3), (2, 4, 3, 3))).shape == (2, 4)
    assert objective.score(np.eye(3)).shape == ()


def test_the_papers_objectives_select_on_the_data_and_score_the_candidate_alone(draw):
    gathered, typical, candidates = draw(rank=3), draw(), draw(5)
    critical = select_critical(gathered)
    assert_allclose(make("qoed", gathered, typical).score(candidates), qoed(candidates, critical))
    assert_allclose(make("agnostic", gathered, typical).score(candidates), agnostic(candidates, critical))
    assert_allclose(make("boed", gathered, typical).score(candidates), boed(candidates))
    assert_array_equal(make("qoed", 0 * gathered, typical).critical, select_critical(typical))


@pytest.mark.parametrize("name", ["qoed-bayes", "d-optimal"])
def test_the_gain_is_the_fall_in_the_log_volume_of_the_posterior(draw, name):
    gathered, candidates = draw(rank=2), draw(5, rank=2)
    objective = make(name, gathered, candidates[0])
    kept = objective.critical if name == "qoed-bayes" else np.arange(7)

    def log_volume(fisher):
        return np.linalg.slogdet(np.linalg.inv(np.eye(7) + fisher)[..., kept[:, None], kept])[1]

    assert_allclose(objective.score(candidates), log_volume(gathered) - log_volume(gathered + candidates))
    assert objective.score(np.zeros((7, 7))) == 0


def test_gains_add_up_over_steps_and_diminish(draw):
    step = draw(rank=1)
    gains = [make("qoed-bayes", count * step, step, focus=[1, 2]).score(step) for count in range(5)]
    assert sum(gains) == pytest.approx(make("qoed-bayes", 0 * step, step, focus=[1, 2]).score(5 * step))
    assert gains[-1] < gains[0]


def test_qoed_bayes_turns_to_what_is_still_unknown():
    gathered, candidates = np.diag([1e4, 0]), np.array([np.diag([100.0, 0]), np.diag([0, 10.0])])
    assert make("qoed", gathered, candidates.mean(axis=0)).score(candidates).argmax() == 0
    assert make("qoed-bayes", gathered, candidates.mean(axis=0)).score(candidates).argmax() == 1


def test_qoed_bayes_does_not_count_a_known_parameter_as_nuisance():
    confounded = np.full((2, 2), 100.0)
    assert make("qoed-bayes", np.zeros((2, 2)), confounded, focus=[0]).score(confounded) < np.log(2)
    assert make("qoed-bayes", np.diag([0, 1e9]), confounded, focus=[0]).score(confounded) == pytest.approx(np.log(101))


def test_qoed_bayes_still_ranks_while_nothing_beats_the_prior():
    weak = 0.01 * np.eye(2)
    assert make("qoed-bayes", 0 * weak, weak).score([weak, 2 * weak]).argmax() == 1


def test_focus_and_thresholds_set_the_critical_parameters():
    fisher = np.diag([1e4, 2, 0.5])
    assert critical_set("qoed-bayes", fisher).tolist() == [0, 1]
    assert critical_set("qoed", fisher).tolist() == critical_set("random", fisher).tolist() == [0]
    assert make("qoed", fisher, fisher, focus=[2]).critical.tolist() == [2]
    assert make("qoed", fisher, fisher, thresholds=SelectionThresholds(alpha_eig=0)).critical.tolist() == [0, 1, 2]


def test_random_follows_its_generator_alone(draw):
    scores = [make("random", draw(), draw(), seed).score(draw(9)) for seed in (1, 1, 2)]
    assert_array_equal(scores[0], scores[1])
    assert (scores[0] != scores[2]).all()


@pytest.mark.parametrize("name", OBJECTIVES)
@pytest.mark.parametrize(
    ("bad", "message"), [(np.diag([1, np.nan]), "NaN"), (np.diag([1, -9]), "semidefinite"), (np.eye(3), "shape")]
)
def test_bad_information_is_refused(name, bad, message):
    with pytest.raises(QoedError, match=message):
        make(name, np.eye(2), np.eye(2)).score([bad])
    with pytest.raises(QoedError, match=message):
        make(name, bad, np.eye(2))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(UnknownName, match="d-optimal"):
        make("best", np.eye(2), np.eye(2))
    with pytest.raises(UnknownName, match="d-optimal"):
        critical_set("best", np.eye(2))
