import numpy as np
import pytest

from qoed_core.exploration.splines import RestToRest
from qoed_core.simulation.arm_sensors import TORQUE_NOISE
from qoed_core.simulation.arm_truth import draw_arm
from qoed_core.simulation.sensor_noise import ColouredNoise


def arm(robot, mass):
    rng = np.random.default_rng(0)
    return robot.simulated(draw_arm(robot.space, mass, rng), rng)


def flange_height(simulator):
    return float(simulator.data.body("payload").xpos[2])


def test_only_the_undeclared_load_makes_the_arm_sag(panda):
    declared, heavy = arm(panda, 0.73), arm(panda, 2.0)
    assert flange_height(declared) == pytest.approx(0.5903, abs=0.002)
    assert flange_height(heavy) < 0.5903 - 0.005


def test_trajectories_from_the_measured_pose_ratchet_down_and_ours_do_not(panda):
    sinking, steady, still = arm(panda, 2.0), arm(panda, 2.0), np.zeros((1, 7))
    before = flange_height(sinking)
    for _ in range(3):
        sinking.follow(np.array([0.3]), sinking.data.qpos[None].copy(), still, still)
        steady.send(RestToRest(0.3, 1).motion(steady.joints, np.array(panda.profile.start), still.T))
        sinking.advance(0.8)
        steady.advance(0.8)
    assert flange_height(sinking) < before - 0.012
    assert flange_height(steady) == pytest.approx(before, abs=5e-4)


@pytest.mark.parametrize(
    ("mass", "joint", "travel", "seconds", "fault"),
    [
        (2.5, 3, 0.5, 0.6, "cartesian_reflex"),
        (0.73, 0, 1.5, 1.0, "joint_velocity_violation"),
        (0.73, 3, -0.8, 1.5, "joint_position_limits_violation"),
    ],
)
def test_a_reflex_stops_the_arm_for_good(panda, mass, joint, travel, seconds, fault):
    simulator = arm(panda, mass)
    assert simulator.fault is None
    strides = travel * np.eye(7)[:, [joint]]
    simulator.send(RestToRest(seconds, 1).motion(simulator.joints, np.array(panda.profile.start), strides))
    simulator.advance(seconds)
    assert simulator.fault == fault
    assert np.ptp(simulator.advance(0.1).values[:, :7], axis=0).max() < 1e-4


def test_samples_come_unevenly_and_some_not_at_all(panda_run):
    steps = np.diff(panda_run[0].log.time)
    assert 0.005 < np.mean(steps > 0.0018) < 0.03
    assert steps.max() > 0.005
    assert np.std(steps[steps < 0.0018]) > 2e-4


def test_noise_has_the_spectrum_that_it_was_given():
    edges = np.append(0, TORQUE_NOISE[:, 0])
    source = ColouredNoise(edges, TORQUE_NOISE[:, 1:3], 0.001, np.random.default_rng(0))
    signal = np.vstack([source.take(7001) for _ in range(60)])
    power = 2 * np.abs(np.fft.rfft(signal, axis=0) / len(signal)) ** 2
    bands = np.add.reduceat(power, np.searchsorted(np.fft.rfftfreq(len(signal), 0.001), edges[:-1]))
    np.testing.assert_allclose(np.sqrt(bands), TORQUE_NOISE[:, 1:3], rtol=0.25)
