"""The simulated controller's handling of trajectories."""

import numpy as np
import pytest

pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")

from qoed_core.errors import QoedError
from qoed_core.exploration.splines import RestToRest
from qoed_core.robots.loading import load_robot
from qoed_core.safety.braking import slowed_to_rest
from qoed_core.simulation.arm_driver import SimulatedArmDriver
from qoed_ros.bridges.panda_sim import take_trajectory
from qoed_ros.conversion import stamp, trajectory_message

PANDA = load_robot("panda")
START, TRAVEL = np.array(PANDA.profile.start), np.array([0.9, 0.3, 0.3, 0.5, 0.9, 0.5, 0.9])
SWING = RestToRest(1.5, 1).motion(PANDA.dynamics.chain.joints, START, TRAVEL[:, None])
EPOCH = 1_798_000_000 * 10**9


@pytest.fixture(scope="module")
def resting_arm():
    return SimulatedArmDriver(PANDA.simulator(0), EPOCH, np.random.default_rng(0), freezes=True)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda message: setattr(message, "points", []), "needs points"),
        (lambda message: setattr(message, "joint_names", ["a"] * 7), "joints must"),
        (lambda message: message.points[0].positions.pop(), "for every joint"),
        (lambda message: message.points.reverse(), "strictly increasing"),
        (lambda message: setattr(message.points[0], "effort", [0.0] * 7), "no effort"),
        (lambda message: setattr(message.points[-1], "velocities", [0.1] * 7), "at rest"),
        (lambda message: setattr(message.header, "stamp", stamp(EPOCH - 2 * 10**9)), "in the past"),
    ],
)
def test_what_the_real_controller_rejects(resting_arm, spoil, words):
    message = trajectory_message(SWING)
    spoil(message)
    with pytest.raises(QoedError, match=words):
        take_trajectory(resting_arm, message)


def test_a_brake_stamped_in_the_past_stops_the_arm_from_its_top_speed():
    arm = PANDA.simulator(0)
    driver = SimulatedArmDriver(arm, EPOCH, np.random.default_rng(0), freezes=True)
    take_trajectory(driver, trajectory_message(SWING))
    arm.advance(0.75)
    braking = slowed_to_rest(SWING, 0.78, 0.3)
    message = trajectory_message(braking)
    message.header.stamp = stamp(EPOCH)
    take_trajectory(driver, message)
    speed = arm.advance(1.2).columns(["panda_joint1/velocity"])
    assert not arm.fault and speed.max() < 1.1 * 15 / 8 * TRAVEL[0] / 1.5
    assert arm.data.qpos == pytest.approx(braking.position[-1], abs=0.015)
