from dataclasses import replace

import numpy as np
import pytest

from qoed_core.errors import QoedError
from qoed_core.exploration.policy import Goal
from qoed_core.logs.log import Log, join
from qoed_core.robots.loading import load_robot
from qoed_core.runs.explore import explore
from qoed_core.runs.identify import identify
from qoed_core.simulation.arm_truth import draw_arm

QUICK_PLANNER = {"planner": {"candidates": 16, "generations": 1}}


def payload_mass(robot, belief):
    index = robot.space.names.index("payload.mass")
    return belief.mean[index], belief.std[index]


def run(goal, *, fix=(), mass=None, **overrides):
    robot, rng = load_robot("panda", fix=fix, overrides=QUICK_PLANNER | overrides), np.random.default_rng(0)
    simulator = robot.simulated(draw_arm(robot.space, mass, rng), rng) if mass else robot.simulator(goal.seed)
    return explore(robot, simulator, goal), simulator


def test_a_run_converges_near_the_truth_and_returns_to_its_start(panda, panda_run):
    outcome, simulator = panda_run
    assert outcome.stop.reason == "converged"
    assert simulator.fault is None
    truth = np.array([simulator.truth.get(name, np.nan) for name in panda.space.names])
    identified = (outcome.belief.std < panda.space.prior_std / 2) & np.isfinite(truth)
    assert identified.sum() > 30
    assert np.mean(np.abs(outcome.belief.mean - truth)[identified] < 1.96 * outcome.belief.std[identified]) > 0.85
    np.testing.assert_allclose(outcome.log.values[-1, :7], outcome.log.values[0, :7], atol=0.02)


def test_the_arm_starts_slowly_and_speeds_up(panda, panda_run):
    def peak_share(after, until):
        return (np.abs(panda_run[0].log.between(after, until).values[:, 7:14]) / panda.profile.limits.velocity).max()

    assert peak_share(0, 0.9) < 0.01
    assert peak_share(0, 2.95) < 0.26
    assert 0.6 < peak_share(8, np.inf) < 0.9


def test_what_no_motion_can_show_keeps_its_prior(panda, panda_run):
    belief, unseen = panda_run[0].belief, panda.space.matching("panda_link1.com_z", "panda_link1.inertia_xz")
    np.testing.assert_allclose(belief.std[unseen], panda.space.prior_std[unseen], rtol=0.01)
    assert (np.abs(belief.mean - panda.space.prior)[unseen] < 0.1 * panda.space.prior_std[unseen]).all()


def test_cem_alone_agrees_with_gauss_newton(panda_run):
    robot, log = load_robot("panda", fix=["panda_link[1-5]*"]), panda_run[0].log.between(until=8)
    beliefs = []
    for method in ("cem", "gauss-newton"):
        estimator = robot.estimator(robot.prior(), method)
        estimator.add(log)
        beliefs.append(estimator.update())
    assert (np.abs(beliefs[0].mean - beliefs[1].mean) < beliefs[1].std).all()


def test_spikes_a_push_and_missing_samples_do_little_harm(panda, panda_run):
    outcome, rng = panda_run[0], np.random.default_rng(0)
    values = outcome.log.values.copy()
    for spoiled in (1000.0, np.nan):
        values[rng.integers(len(values), size=60), rng.integers(21, size=60)] = spoiled
    values[12000:12400, 15:18] += 8
    belief = identify(panda, [replace(outcome.log, values=values)]).belief
    assert (np.abs(belief.mean - outcome.belief.mean) < 2 * belief.std).all()
    assert np.median(belief.std / outcome.belief.std) < 1.2


def test_a_long_rest_is_no_more_evidence_than_a_short_one(panda, panda_run):
    rest = panda_run[0].log.between(until=0.9)
    long_rest = join([Log(rest.time + 0.9 * turn, rest.names, rest.values) for turn in range(20)])
    short, long = (payload_mass(panda, identify(panda, [log]).belief)[1] for log in (rest, long_rest))
    assert long == pytest.approx(short, rel=0.1)


def test_a_payload_swapped_between_logs_is_noticed():
    (light, _), (heavy, _) = (run(Goal(seconds=10), fix=["panda_link*"], mass=mass) for mass in (0.5, 1.1))
    belief = identify(light.robot, [light.log, heavy.log]).belief
    assert [change.cause for change in belief.changes] == ["payload"]
    assert payload_mass(light.robot, belief)[0] == pytest.approx(1.1, abs=0.06)


def test_the_budget_includes_the_way_back():
    outcome, simulator = run(Goal(seconds=8))
    assert outcome.stop.reason == "time_budget"
    assert 5 < simulator.time <= 8.02


def test_a_tolerance_ends_the_run_when_it_is_met():
    outcome, simulator = run(Goal(tolerances={"payload.mass": 0.03}), fix=["panda_link*"])
    assert outcome.stop.reason == "tolerance_met"
    assert 1.96 * payload_mass(outcome.robot, outcome.belief)[1] <= 0.03
    assert simulator.time < 20


def test_a_tolerance_that_cannot_be_met_is_said_to_be_so():
    outcome, _ = run(Goal(tolerances={"payload.mass": 0.001}), stop={"uncertainty": 1.5})
    assert outcome.stop.reason == "tolerance_unreachable"
    assert "payload.mass" in outcome.stop.detail


def test_a_poor_prediction_keeps_the_run_going():
    assert run(Goal(seconds=8), stop={"uncertainty": 100})[0].stop.reason == "converged"
    assert run(Goal(seconds=8), stop={"uncertainty": 100, "prediction_error": 0.1})[0].stop.reason == "time_budget"


@pytest.mark.parametrize(
    ("situation", "obstacle"),
    [({"mass": 2.5}, "reflex thresholds"), ({"table_height": 0.5}, "the table")],
)
def test_an_arm_with_no_safe_motion_stays_still_and_says_why(situation, obstacle):
    outcome, simulator = run(Goal(), **situation)
    assert outcome.stop.reason == "no_safe_motion"
    assert obstacle in outcome.stop.detail
    assert np.abs(outcome.log.values[:, 7:14]).max() < 0.03
    assert simulator.fault is None


def test_a_tolerance_on_a_fixed_parameter_is_refused():
    with pytest.raises(QoedError, match="is fixed"):
        run(Goal(tolerances={"panda_link3.mass": 0.1}), fix=["panda_link*"])


@pytest.mark.parametrize(("mass", "causes"), [(1.0, []), (1.25, ["payload"])])
def test_an_earlier_belief_must_be_confirmed_by_motion(mass, causes):
    earlier, _ = run(Goal(seconds=16), fix=["panda_link*"], mass=1.0)
    robot, rng = earlier.robot, np.random.default_rng(0)
    simulator = robot.simulated(draw_arm(robot.space, mass, rng), np.random.default_rng(1))
    prior = robot.prior().adopt(robot.space, robot.space.names, earlier.belief.mean, earlier.belief.covariance)
    belief = explore(robot, simulator, Goal(tolerances={"payload.mass": 0.03}, seed=1), prior).belief
    assert [change.cause for change in belief.changes] == causes
    value, std = payload_mass(robot, belief)
    assert value == pytest.approx(mass, abs=3 * std)
