from dataclasses import replace

import mujoco
import numpy as np
import pytest
from scipy.interpolate import BPoly

from qoed_core.errors import QoedError
from qoed_core.exploration.arm_candidates import CandidateMaker
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.planner import expected_information
from qoed_core.exploration.splines import RestToRest
from qoed_core.information import make_objective
from qoed_core.logs.log import Log
from qoed_core.robots.loading import load_robot


def test_waypoints_are_joined_by_the_quintics_that_scipy_finds():
    time, parts = np.array([0, 0.3, 1.0, 1.2]), np.random.default_rng(0).standard_normal((3, 4, 1))
    oracle, times = BPoly.from_derivatives(time, parts[..., 0].T), np.linspace(0, 1.2, 50)
    samples = Motion(("joint",), time, *parts).sample(times, derivatives=3)[:, 0]
    np.testing.assert_allclose(samples, [oracle(times, order) for order in range(4)], atol=1e-7)


def test_a_splines_waypoints_give_the_spline_back_and_end_at_rest():
    spline, rng, times = RestToRest(2.0, 6), np.random.default_rng(0), np.linspace(0, 2, 77)
    start, strides = rng.standard_normal(2), rng.standard_normal((2, 6))
    motion = spline.motion(("a", "b"), start, strides)
    np.testing.assert_allclose(motion.sample(times), spline.sample(start, strides, times), atol=1e-9)
    np.testing.assert_allclose(motion.position[[0, -1]], [start, start + strides.sum(axis=1)])
    np.testing.assert_allclose([motion.velocity[[0, -1]], motion.acceleration[[0, -1]]], 0, atol=1e-10)


@pytest.mark.parametrize(("time", "value"), [([0, 1], np.nan), ([0.5, 1], 0), ([0, 0], 0), ([0], 0)])
def test_a_malformed_motion_cannot_be_made(time, value):
    with pytest.raises(QoedError):
        Motion(("joint",), np.array(time, dtype=float), *np.full((3, len(time), 1), value))


def test_clearances_match_mujocos_distances(panda):
    spec, box = mujoco.MjSpec.from_string(panda.xml), panda.profile.payload.box
    low, high, turn = np.array(box.low), np.array(box.high), [np.cos(box.yaw / 2), 0, 0, np.sin(box.yaw / 2)]
    kinds = mujoco.mjtGeom
    spec.body("payload").add_geom(
        name="box", type=kinds.mjGEOM_BOX, size=(high - low) / 2, pos=(high + low) / 2, quat=turn
    )
    spec.worldbody.add_geom(name="table", type=kinds.mjGEOM_PLANE, size=[2, 2, 1])
    model = spec.compile()
    data = mujoco.MjData(model)

    def on(*links):
        return [model.geom(i).name for i in range(model.ngeom) if model.geom(i).name[10:11] in map(str, links)]

    def least(these, those):
        ids = [(model.geom(one).id, model.geom(other).id) for one in these for other in those]
        return min(mujoco.mj_geomDistance(model, data, *pair, 5.0, None) for pair in ids)

    poses = np.random.default_rng(0).uniform(panda.profile.limits.lower, panda.profile.limits.upper, (300, 7))
    ours = panda.limits.clearance.distances(panda.dynamics.chain.frames(poses.T, 0 * poses.T, 0 * poses.T))
    for index, data.qpos in enumerate(poses):
        mujoco.mj_kinematics(model, data)
        assert ours["the arm itself"][index] == pytest.approx(least(on(0, 1, 2), on(5, 6, 7)), abs=1e-6)
        assert ours["the table"][index] == pytest.approx(least(["table"], ["box", *on(*range(2, 8))]), abs=1e-6)
        if (to_payload := least(["box"], on(*range(6)))) > 0:
            assert to_payload - 0.012 < ours["the payload"][index] <= to_payload + 1e-6


@pytest.mark.parametrize(
    ("travel", "seconds", "problem"),
    [
        ({0: 0.5}, 2, None),
        ({0: 1.5}, 1, "joint velocity"),
        ({1: 0.1}, 0.2, "joint acceleration"),
        ({3: -0.75}, 3, "panda_joint4's range"),
        ({1: 1.8}, 6, "the table"),
        ({1: 2.2, 3: 2.1, 5: 1.5}, 8, "workspace"),
        ({0: 1.0, 2: 1.0}, 1.1, "flange's angular velocity"),
    ],
)
def test_each_limit_is_named_when_it_is_broken(panda, panda_run, travel, seconds, problem):
    strides = np.array([[travel.get(joint, 0.0)] for joint in range(7)])
    motion = RestToRest(seconds, 1).motion(panda.dynamics.chain.joints, np.array(panda.profile.start), strides)
    violations = panda.limits.violations(motion, panda_run[0].belief)
    assert problem in "; ".join(violations) if problem else not violations


def test_the_load_is_judged_at_the_beliefs_upper_bound(panda, panda_run):
    still = RestToRest(1, 1).motion(panda.dynamics.chain.joints, np.array(panda.profile.start), np.zeros((7, 1)))
    mass = panda.space.names.index("payload.mass")

    def refused(undeclared, std):
        mean, covariance = panda.space.prior.copy(), 1e-8 * panda.prior().covariance
        mean[mass], covariance[mass, mass] = mean[mass] + undeclared, std**2
        return bool(panda.limits.violations(still, replace(panda.prior(), mean=mean, covariance=covariance)))

    # 80% of 20 N is the weight of 1.63 kg.
    assert [refused(1.6, 0.001), refused(1.66, 0.001), refused(1.0, 0.3), refused(1.0, 0.34)] == [False, True] * 2


def test_the_planner_beats_the_best_of_as_many_random_draws(panda, panda_run):
    outcome, planner, rng = panda_run[0], panda.planner(seed=0), np.random.default_rng(0)
    belief, gathered = outcome.belief, outcome.belief.information(panda.space)
    objective = make_objective("d-optimal", gathered, gathered, rng=rng)

    def score(response):
        return objective.score(expected_information(response, belief.noise, panda.space.prior_std)).max()

    planner.observe(outcome.log.between(until=0.9))
    motion, maker = planner.plan(belief, objective, 60), CandidateMaker(panda.limits, RestToRest(2.0, 6))
    drawn = maker.make(maker.draw(rng, 192), motion.position[0], belief, planner.speed)
    assert score(planner.expect(motion, belief)) > score(
        panda.dynamics.respond(drawn.states, belief.mean, sensitivities=True)
    )


def test_a_cornered_planner_goes_back_to_its_start_and_explores_on():
    tight = {"low": [-0.3, -0.4, 0], "high": [0.6, 0.4, 1.0]}
    robot = load_robot("panda", overrides={"workspace": tight, "planner": {"candidates": 8, "generations": 1}})
    planner, belief = robot.planner(seed=0), replace(robot.prior(), covariance=1e-4 * robot.prior().covariance)
    gathered = belief.information(robot.space)
    objective = make_objective("random", gathered, gathered, rng=np.random.default_rng(0))
    planner.observe(Log(np.zeros(1), robot.dynamics.signals[:7], np.array([robot.profile.start])))
    motions = (planner.plan(belief, objective, 60) for _ in range(60))
    straight = next(motion for motion in motions if len(motion.time) == 2)
    np.testing.assert_allclose(straight.position[-1], robot.profile.start, atol=1e-3)
    assert len(next(motions).time) > 2
