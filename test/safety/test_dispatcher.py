"""The gateway's decisions, against the simulated arm and without ROS."""

from dataclasses import replace

import numpy as np
import pytest

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.splines import RestToRest
from qoed_core.exploration.stop import Stop
from qoed_core.robots.loading import load_robot
from qoed_core.safety.arm_guard import ArmGuard
from qoed_core.safety.dispatcher import Dispatcher, Request

SWING = np.array([0.9, 0.3, 0.3, 0.5, 0.9, 0.5, 0.9])
CANCELLED = Stop("cancelled", "")


class Rig:
    """A dispatcher that knows the true parameters, and whose commands take `latency` to arrive."""

    def __init__(self, latency=0.0):
        self.robot = load_robot("panda")
        self.arm, self.latency, self.commands = self.robot.simulator(0), latency, []
        self.start = np.array(self.robot.profile.start)
        prior = self.robot.prior()
        truth = np.array([self.arm.truth.get(each.name, each.prior) for each in self.robot.space.free])
        self.dispatcher = Dispatcher(ArmGuard(self.robot.limits, 0.85), self.send)
        self.dispatcher.believe(Belief(truth, prior.covariance * 1e-6, prior.noise, 0.0))
        self.run(0.1)

    def send(self, command):
        self.commands.append(command)
        if command.start is None:
            if self.latency:
                self.arm.advance(self.latency)
            self.began = self.arm.time
            self.arm.send(command.motion)

    def run(self, seconds):
        for _ in range(round(seconds / 0.05)):
            self.dispatcher.observe(self.arm.advance(0.05))

    def move(self, travel, seconds=1.5, start=None):
        start = self.start if start is None else start
        return RestToRest(seconds, 1).motion(self.arm.joints, start, travel[:, None])

    def submit(self, motion, last_sample=0.0, expires=10.0):
        self.dispatcher.submit(Request(motion, last_sample, expires))


def test_motions_go_one_at_a_time_and_leave_a_sagging_arm_where_it_was():
    rig = Rig()
    before = rig.arm.data.qpos.copy()
    rig.submit(rig.move(SWING))
    rig.submit(rig.move(-SWING, start=rig.start + SWING))
    rig.dispatcher.finish(Stop("converged", ""))
    rig.run(1.45)
    assert len(rig.commands) == 1 and not rig.dispatcher.done
    rig.run(3)
    assert len(rig.commands) == 2 and rig.dispatcher.done and not rig.dispatcher.halted
    assert rig.arm.data.qpos == pytest.approx(before, abs=0.006)


@pytest.mark.parametrize(
    ("make", "expires", "problem"),
    [
        (lambda rig: rig.move(SWING, seconds=0.4), 10, "velocity limit"),
        (lambda rig: rig.move(np.array([0, 2.2, 0, 0, 0, 0, 0]), seconds=6), 10, "too near"),
        (lambda rig: rig.move(SWING, start=rig.start + 0.05), 10, "rad from where it starts"),
        (lambda rig: replace(rig.move(SWING), axes=rig.arm.joints[::-1]), 10, "its joints are"),
        (lambda rig: rig.move(SWING), 0.05, "expired"),
        (lambda rig: rig.move(SWING), np.nan, "expired"),
    ],
)
def test_an_unsafe_motion_ends_the_run_and_nothing_is_sent(make, expires, problem):
    rig = Rig()
    rig.submit(make(rig), expires=expires)
    rig.submit(rig.move(SWING))
    rig.run(0.2)
    assert rig.dispatcher.stop.reason == "unsafe_motion" and problem in rig.dispatcher.stop.detail
    assert rig.dispatcher.done and not rig.commands


def test_a_step_in_the_reference_is_refused():
    rig = Rig()
    rig.submit(rig.move(SWING))
    rig.submit(rig.move(-SWING, start=rig.start + SWING + 0.001))
    rig.run(0.2)
    assert "from the end of the motion before" in rig.dispatcher.stop.detail
    assert rig.dispatcher.begun == 1


def test_a_motion_waits_for_the_belief_that_it_was_planned_under():
    rig = Rig()
    rig.submit(rig.move(SWING), last_sample=0.1, expires=0.5)
    rig.run(0.3)
    assert not rig.commands and not rig.dispatcher.stop
    rig.run(0.2)
    assert "expired" in rig.dispatcher.stop.detail


@pytest.mark.parametrize("latency", [0.0, 0.08])
@pytest.mark.parametrize("after", [0.4, 0.75])
def test_braking_keeps_to_the_path_and_to_its_timing(latency, after):
    rig = Rig(latency)
    motion = rig.move(SWING)
    rig.submit(motion)
    rig.run(after)
    rig.dispatcher.halt(CANCELLED)
    braking = rig.commands[-1]
    assert braking.start == pytest.approx(rig.began, abs=0.015)
    assert braking.motion.duration < after + 0.5
    position, velocity, acceleration = braking.motion.sample(np.linspace(0, braking.motion.duration, 500))
    progress = (position.T - rig.start) / SWING
    assert np.ptp(progress, axis=1).max() < 1e-9 and np.diff(progress[:, 0]).min() > -1e-9 and progress[-1, 0] < 0.9
    assert not velocity[:, -1].round(9).any()
    assert (np.abs(acceleration).max(axis=1) <= rig.robot.profile.limits.acceleration).all()
    early = np.linspace(0, after - 0.1, 20)
    assert braking.motion.sample(early) == pytest.approx(motion.sample(early), abs=1e-9)


def test_a_motion_that_is_nearly_over_is_left_to_end():
    rig = Rig()
    rig.submit(rig.move(SWING))
    rig.run(1.35)
    rig.dispatcher.halt(CANCELLED)
    assert len(rig.commands) == 1 and not rig.dispatcher.done
    rig.run(0.8)
    assert rig.dispatcher.done
