"""The estimator on a linear model, where the right answers are known."""

import numpy as np
import pytest
from scipy.signal import lfilter

from qoed_core.dynamics.interface import Channel, DynamicsModel, Evidence, Response
from qoed_core.dynamics.noise import NoiseModel
from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Belief
from qoed_core.estimation.estimator import Estimator, EstimatorSettings
from qoed_core.logs.log import Log
from qoed_core.parameters.space import Parameter, ParameterSpace

METHODS = pytest.mark.parametrize("method", ["gauss-newton", "cem"])


class Linear(DynamicsModel):
    """y = a x0 + b x1 + c x2."""

    signals, channels, step = ("x0", "x1", "x2", "y"), (Channel("y", "m"),), 0.05

    def __init__(self, unit=1.0):
        self.space = ParameterSpace(Parameter(f"gain.{name}", "1", "gain", 0.0, unit) for name in "abc")
        self.unit = unit

    def prepare(self, log):
        log = log.complete_rows(self.signals)
        return Evidence(log.time, log.values.T[3:], np.array([0]), log.values[:, :3] / self.unit)

    def predict(self, evidence, values, *, sensitivities=False):
        return Response((values @ evidence.inputs.T)[..., None, :], evidence.inputs[None] if sensitivities else None)

    def simulate(self, commands, values, *, sensitivities=False):
        raise NotImplementedError


def record(truth, seed=0, count=600, memory=0.0, inputs=None):
    """Noise of spread 0.2, whose correlation from one sample to the next is `memory`."""
    rng, time = np.random.default_rng(seed), Linear.step * np.arange(count)
    if inputs is None:
        inputs = np.column_stack([np.ones(count), np.sin(0.7 * time), np.sin(5 * time)])
    noise = lfilter([0.2 * np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(count + 200))[200:]
    return Log(time, Linear.signals, np.column_stack([inputs, (inputs * truth).sum(axis=1) + noise]))


def estimator(method="auto", model=None, prior=None, **settings):
    model = model or Linear()
    prior = prior or Belief.prior(model.space, NoiseModel.from_std(np.array([0.1])))
    return Estimator(model, prior, EstimatorSettings(**{"causes": {"drift": ["gain.b"]}, **settings}), method)


def fit(log, *arguments, **settings):
    own = estimator(*arguments, **settings)
    own.add(log)
    return own.update()


@METHODS
def test_the_answer_is_that_of_least_squares(method):
    log = record([0.5, -1.0, 0.3])
    belief, inputs = fit(log, method), log.values[:, :3]
    exact_std = 0.2 * np.sqrt(np.diag(np.linalg.inv(inputs.T @ inputs)))
    assert (np.abs(belief.mean - np.linalg.lstsq(inputs, log.values[:, 3], rcond=None)[0]) < belief.std).all()
    assert (belief.std > 0.8 * exact_std).all()
    assert belief.std[2] < 1.5 * exact_std[2]
    assert belief.noise.std[0] == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize("memory", [0.0, 0.9])
def test_intervals_hold_the_truth_about_95_percent_of_the_time(memory):
    held = []
    for seed in range(100):
        truth = np.random.default_rng([seed, 1]).standard_normal(3)
        low, high = fit(record(truth, seed, memory=memory)).interval95(Linear().space).T
        held += list((low < truth) & (truth < high))
    assert 0.9 <= np.mean(held) <= 0.99


@METHODS
def test_a_sum_is_known_but_not_its_parts_and_the_unseen_keeps_its_prior(method):
    wave = np.sin(np.arange(600) / 3)
    belief = fit(record([0.5, 0.7, 9.0], inputs=np.column_stack([wave, wave, 0 * wave])), method)
    assert belief.mean[:2].sum() == pytest.approx(1.2, abs=0.05)
    assert np.sqrt(belief.covariance[:2, :2].sum()) < 0.03
    np.testing.assert_allclose(belief.std, [0.5**0.5, 0.5**0.5, 1], rtol=0.05)
    assert belief.mean[2] == pytest.approx(0, abs=1e-12 if method == "gauss-newton" else 0.3)


@pytest.mark.parametrize("memory", [40.0, 8.0])
def test_each_sample_counts_once_however_it_arrives(memory):
    log, streamed = record([0.5, -1.0, 0.3]), estimator(memory=memory)
    for until in np.arange(1, 32):
        streamed.add(log.between(until - 21, until))
        streamed.update()
        streamed.update()
    whole = fit(log)
    assert (np.abs(streamed.belief.mean - whole.mean) < whole.std).all()
    assert streamed.belief.std[2] == pytest.approx(whole.std[2], rel=0.2)


def test_a_well_known_parameter_is_not_frozen():
    truth = np.tile([0.5, -1.0, 0.3], (1600, 1))
    truth[1200:, 1] = -0.4
    log, own = record(truth, count=1600), estimator()
    for until in np.arange(2, 82, 2):
        own.add(log.between(until=until))
        belief = own.update()
    (change,) = belief.changes
    assert (change.cause, change.reopened) == ("drift", ("gain.b",))
    assert change.time == pytest.approx(60, abs=1)
    assert change.noticed <= 66
    assert belief.mean[1] == pytest.approx(-0.4, abs=3 * belief.std[1])
    assert belief.std[1] < 0.05


def test_a_change_that_two_causes_explain_alike_is_called_unclear():
    wave, truth = np.sin(np.arange(800) / 3), np.tile([0.5, 0.7, 0.0], (800, 1))
    truth[500:, 0] = 1.5
    log = record(truth, count=800, inputs=np.column_stack([wave, wave, 0 * wave]))
    own = estimator(causes={"first": ["gain.a"], "second": ["gain.b"], "third": ["gain.c"]})
    for until in np.arange(1, 41):
        own.add(log.between(until=until))
        belief = own.update()
    (change,) = belief.changes
    assert (change.cause, change.reopened) == ("changed, cause unclear", ("gain.a", "gain.b"))
    assert belief.mean[:2].sum() == pytest.approx(2.2, abs=0.1)


def test_an_earlier_belief_that_no_longer_holds_is_reopened():
    earlier = fit(record([0.5, -1.0, 0.3]))
    prior = Belief(earlier.mean, earlier.covariance, earlier.noise)
    assert not fit(record([0.5, -1.0, 0.3], seed=1), prior=prior).changes
    assert fit(record([0.5, 0.2, 0.3], seed=1), prior=prior).mean[1] == pytest.approx(0.2, abs=0.06)


@pytest.mark.parametrize("spoiled", [np.nan, np.inf, 50.0, -1e9])
def test_bad_samples_do_little_harm(spoiled):
    log = record([0.5, -1.0, 0.3])
    clean = fit(log)
    log.values[17::50, 3] = spoiled
    belief = fit(log)
    assert np.abs(belief.mean - clean.mean).max() < 0.04
    assert belief.std.max() < 0.08


@METHODS
def test_a_truth_far_outside_the_prior_is_still_found(method):
    belief = fit(record([0.5, -1.0, 25.0]), method)
    assert belief.mean[2] == pytest.approx(25, abs=3 * belief.std[2])
    assert belief.std[2] < 0.05


def test_units_change_nothing():
    log = record([0.5, -1.0, 0.3])
    plain, scaled = fit(log), fit(log, model=Linear(unit=1e-6))
    np.testing.assert_allclose(scaled.mean, 1e-6 * plain.mean, rtol=1e-6)
    np.testing.assert_allclose(scaled.information(Linear(1e-6).space), plain.information(Linear().space), rtol=1e-5)


def test_an_unknown_method_lists_the_known_ones():
    with pytest.raises(QoedError, match="auto, cem, gauss-newton"):
        estimator("newton")
