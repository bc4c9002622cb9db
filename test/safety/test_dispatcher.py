"""The gateway's decisions, against the simulated arm and without ROS."""

from dataclasses import replace

import numpy as np
import pytest

from qoed_core.exploration.splines import RestToRest
from qoed_core.exploration.stop import Stop
from qoed_core.robots.loading import load_robot
from qoed_core.safety.arm_guard import ArmGuard
from qoed_core.safety.findings import CANCELLED
from qoed_core.studies.safety_arm import ArmRig

SWING = np.array([0.9, 0.3, 0.3, 0.5, 0.9, 0.5, 0.9])


def make_rig(mass=1.2, **overrides):
    return ArmRig("panda", overrides, mass, np.random.default_rng(0))


@pytest.fixture
def rig():
    started = make_rig()
    started.start()
    return started


def move(rig, travel, seconds=1.5, offset=0.0):
    return RestToRest(seconds, 1).motion(rig.simulator.joints, np.add(rig.arm.profile.start, offset), travel[:, None])


def test_motions_go_one_at_a_time_and_leave_a_sagging_arm_where_it_was(rig):
    before = rig.simulator.data.qpos.copy()
    rig.submit(move(rig, SWING), rig.true_belief)
    rig.submit(move(rig, -SWING, offset=SWING), rig.true_belief)
    rig.dispatcher.finish(Stop("converged", ""))
    rig.run(1.45, 0.05)
    assert rig.commands == 1 and not rig.dispatcher.done
    rig.run(3, 0.05)
    assert rig.commands == 2 and rig.dispatcher.done and not rig.dispatcher.halted
    assert rig.simulator.data.qpos == pytest.approx(before, abs=0.006)


@pytest.mark.parametrize(
    ("make", "expires", "problem"),
    [
        (lambda rig: move(rig, SWING, seconds=0.4), 10, "velocity limit"),
        (lambda rig: move(rig, np.array([0, 2.2, 0, 0, 0, 0, 0]), seconds=6), 10, "too near"),
        (lambda rig: move(rig, SWING, offset=0.05), 10, "rad from where it starts"),
        (lambda rig: replace(move(rig, SWING), axes=rig.simulator.joints[::-1]), 10, "its joints are"),
        (lambda rig: move(rig, SWING, seconds=1e7), 10, "lasts over"),
        (lambda rig: move(rig, SWING), 0.05, "expired"),
        (lambda rig: move(rig, SWING), np.nan, "expired"),
    ],
)
def test_an_unsafe_motion_ends_the_run_and_nothing_is_sent(rig, make, expires, problem):
    rig.submit(make(rig), rig.true_belief, expires)
    rig.submit(move(rig, SWING), rig.true_belief)
    rig.run(2.3, 0.1)
    assert problem in rig.dispatcher.stop.detail and rig.dispatcher.done and not rig.commands


def test_a_step_in_the_reference_is_refused(rig):
    rig.submit(move(rig, SWING), rig.true_belief)
    rig.submit(move(rig, -SWING, offset=SWING + 0.001), rig.true_belief)
    rig.run(2, 0.1)
    assert "from the end of the motion before" in rig.dispatcher.stop.detail and rig.commands == 1


def test_a_belief_that_makes_light_of_the_load_is_not_trusted():
    rig = make_rig(2.2, payload={"mass_range": [2.1, 2.4]})
    rig.start()
    mean = rig.true_belief.mean.copy()
    mean[rig.arm.space.matching("payload.mass")] = 0.73
    rig.begin(move(rig, np.array([0, 0, 0, 0.4, 0, 0, 0]), seconds=0.6), replace(rig.true_belief, mean=mean))
    assert "which the gateway takes the payload for" in rig.dispatcher.stop.detail and not rig.commands


@pytest.mark.parametrize(
    ("mass", "overrides", "words"),
    [
        (1.9, {"payload": {"mass_range": [0.5, 0.9]}}, "outside the stated"),
        (1.1, {"payload": {"declared_mass": 2.6}}, "reflex thresholds"),
        (1.0, {"workspace": {"high": [0.9, 0.85, 0.6]}}, "too near the workspace"),
    ],
)
def test_the_preflight_check_names_the_cause(mass, overrides, words):
    assert words in make_rig(mass, **overrides).preflight()[0].cause


@pytest.mark.parametrize("after", [0.4, 0.75])
def test_braking_keeps_to_the_path(rig, after):
    start = rig.simulator.data.qpos.copy()
    rig.begin(move(rig, SWING), rig.true_belief)
    rig.run(after, 0.05)
    rig.dispatcher.halt(CANCELLED)
    cancelled = rig.time
    rig.run(1.2)
    progress = (rig.simulator.data.qpos - start) / SWING
    assert rig.braked - cancelled < 0.05 and np.ptp(progress) < 0.03 and progress.max() < 0.8
    assert rig.dispatcher.done and not rig.verdict()[0]


def test_a_motion_that_is_nearly_over_is_left_to_end(rig):
    rig.begin(move(rig, SWING), rig.true_belief)
    rig.run(1.35, 0.05)
    rig.dispatcher.halt(CANCELLED)
    rig.run(0.05)
    assert rig.commands == 1 and not rig.dispatcher.done
    rig.run(0.8, 0.05)
    assert rig.dispatcher.done


def test_a_fixed_mass_does_not_blind_the_weighing():
    rig = make_rig(2.0)
    guard = ArmGuard(load_robot("panda", fix=["payload.*"]), 0.05)
    assert "fixed at 0.73 kg" in guard.preflight(rig.simulator.advance(0.5))[0].cause
