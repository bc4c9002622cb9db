"""The policy drives a simulated Jackal under a belief that the test sets, and a second check judges every motion."""

from dataclasses import replace

import numpy as np
import pytest

from qoed_core.errors import QoedError
from qoed_core.exploration.base_library import LEG, Library, TwistModel, draw_targets
from qoed_core.exploration.base_motion import ramp, ramp_rates, twists_at
from qoed_core.exploration.planner import expected_information
from qoed_core.exploration.policy import Goal
from qoed_core.parameters.space import Parameter, ParameterSpace
from qoed_core.results.time_shares import time_shares
from qoed_core.robots.loading import load_robot
from qoed_core.runs.explore import explore

SMALL = {"candidates": 16, "geofence": {"x": [-2.5, 2.5], "y": [-2.5, 2.5]}}


def jackal(driving=SMALL, **sensors):
    return load_robot("jackal", overrides={"driving": driving, "sensors": sensors})


class Drive:
    def __init__(self, robot, goal, scene="flat"):
        self.simulator, self.limits, self.belief = robot.simulator(goal.seed, scene), robot.limits(), robot.prior()
        self.policy, self.scanning = robot.policy(self.simulator.task(goal)), True
        self.twists, self.poses, self._next, self.stop = [], [], np.zeros(2), None
        self._advance(1.0)

    def converge(self):
        self.belief = replace(self.belief, covariance=1e-8 * self.belief.covariance)

    def run(self, until=np.inf):
        while not self.stop and self.simulator.time < until:
            if self.policy.now > self.belief.last_sample + 1:
                self.belief = replace(self.belief, last_sample=self.policy.now)
            decision = self.policy.decide(self.belief, 1.0)
            self.stop = decision.stop
            if motion := decision.motion:
                motion = self.limits.admit(motion, self._next)
                self.simulator.send(motion)
                self.twists.append(self._next)
                self._next = twists_at(motion, np.array([0.1]))[0]
            self._advance(1.5 if self.stop else 0.1)
        return self

    def _advance(self, seconds):
        log, scans = self.simulator.advance(seconds), self.simulator.take_scans()
        for listener in (self.policy, self.limits):
            listener.observe(log)
            for scan in scans * self.scanning:
                listener.see(scan)
        self.poses.append(self.simulator.body.pose)


@pytest.mark.parametrize("objective", ["qoed-bayes", "random"])
def test_exploring_starts_slowly_speeds_up_and_stays_inside_the_fence(objective):
    run = Drive(jackal(), Goal(objective, 15)).run()
    shares = np.abs(run.twists) / [1.2, 2.5]
    assert run.stop.reason == "time_budget"
    assert shares[:10].max() <= 0.25 + 1e-9 < 0.9 < shares.max()
    assert np.abs(run.poses)[:, :2].max() < 2.5 - 0.34


def test_without_an_external_pose_the_run_ends_when_drift_has_used_up_the_fence():
    run = Drive(jackal(external_pose=False, scanner=False), Goal("random", 200)).run()
    assert run.stop.reason == "no_safe_motion" and "geofence" in run.stop.detail
    assert np.abs(run.poses)[:, :2].max() < 2.5 - 0.34
    tracked = run.limits.pose.recent
    assert abs(tracked.position[-1] - complex(*run.poses[-1][:2])) < tracked.drift[-1]


@pytest.mark.parametrize("seed", [1000, 1001])
def test_the_forest_is_crossed_without_touching_a_tree(seed):
    run = Drive(jackal({"candidates": 16}), Goal(seed=seed), "forest").run()
    assert run.stop.reason == "goal_reached"
    assert run.simulator.tree_gap > 0.1
    assert np.linalg.norm(run.poses[-1][:2] - run.simulator.scene.waypoints[0]) < 0.6


def test_a_converged_run_stops_unless_it_has_somewhere_to_go_or_watches():
    runs = [Drive(jackal(), Goal(seconds=12, **more)) for more in ({}, {"waypoints": ((1.5, 1),)}, {"watch": True})]
    for run in runs:
        run.converge()
    assert [run.run().stop.reason for run in runs] == ["converged", "goal_reached", "time_budget"]
    assert np.count_nonzero(np.diff(np.array(runs[2].twists)[:, 1] > 0)) >= 6


def test_a_base_under_way_explores_again_once_parameters_are_reopened():
    robot, turning = jackal({"candidates": 16}), []
    for reopened in ([], ["*_motor.torque_constant", "ground.friction"]):
        run = Drive(robot, Goal(waypoints=((7, 0),)))
        run.converge()
        run.run(until=3)
        run.belief = run.belief.reopen(robot.space, robot.space.matching(*reopened))
        turning.append(np.abs(np.diff(np.array(run.run(until=8).twists)[:, 1])).sum())
    assert turning[1] > 2 * turning[0]


def test_a_new_goal_replaces_the_old_one_mid_run():
    run = Drive(jackal(), Goal("none", waypoints=((2, 0),))).run(until=3)
    run.policy.go_to(((-1, 1), (-1, -1)))
    assert run.run().stop.reason == "goal_reached"
    assert np.linalg.norm(run.poses[-1][:2] - [-1, -1]) < 0.6
    assert np.linalg.norm(np.array(run.poses)[:, :2] - [-1, 1], axis=1).min() < 0.35


def test_the_robot_stops_when_scans_cease():
    run = Drive(jackal(), Goal()).run(until=5)
    run.scanning = False
    assert "no scan" in run.run().stop.detail
    assert not np.any(run.twists[-15:])


@pytest.mark.parametrize(
    ("robot", "goal", "problem"),
    [
        ("jackal", Goal(waypoints=((7.9, 0),)), "geofence"),
        ("jackal", Goal(waypoints=((np.nan, 0),)), "geofence"),
        ("jackal", Goal("none"), "waypoints"),
        ("panda", Goal(waypoints=((1, 0),)), "mobile base"),
    ],
)
def test_impossible_goals_are_refused(robot, goal, problem):
    with pytest.raises(QoedError, match=problem):
        load_robot(robot).policy(goal)


def test_interpolated_information_ranks_manoeuvres_as_simulating_them_does():
    robot = load_robot("jackal")
    driving, belief, start = robot.platform.driving, robot.prior(), np.array([0.4, -0.5])
    model = TwistModel(robot.dynamics, 0.098, robot.platform.separation)
    targets = draw_targets(driving, 1.0, 24, np.random.default_rng(5))
    twists = ramp(start, targets, ramp_rates(driving), np.arange(0, LEG + 1e-9, robot.dynamics.step))
    exact = expected_information(model.respond(twists, belief.mean), belief.noise, robot.space.prior_std)
    guessed = Library(model, driving).information(belief, start, twists[:, -1])
    gains = [np.linalg.slogdet(np.eye(len(robot.space)) + fishers)[1] for fishers in (exact, guessed)]
    assert np.corrcoef(gains)[0, 1] > 0.7


def test_a_short_run_with_the_estimator_learns_while_it_drives():
    robot = jackal()
    outcome = explore(robot, robot.simulator(1000), Goal(seconds=5))
    assert outcome.stop.reason == "time_budget"
    assert len(outcome.history) <= 5 / robot.profile.estimator.period + 1
    assert (outcome.belief.std < robot.space.prior_std / 2).sum() >= 3


def test_time_is_shared_by_what_was_learned_in_it():
    space = ParameterSpace([Parameter("a.mass", "kg", "mass", 1, 1), Parameter("b.drag", "N", "friction", 1, 1)])
    stds = np.array([[1, 1], [0.5, 1], [0.25, 0.125], [0.5, 0.125]])
    assert time_shares(space, np.array([0, 1, 5, 9.0]), stds) == pytest.approx({"mass": 0.4, "friction": 0.6})
