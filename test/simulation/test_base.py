from dataclasses import replace

import numpy as np
import pytest

from qoed_core.exploration.base_motion import drive
from qoed_core.logs.log import join
from qoed_core.robots.loading import load_robot
from qoed_core.robots.skid_steer_model import model_xml
from qoed_core.simulation.base import SimulatedBase
from qoed_core.simulation.base_scenes import Scene

JACKAL = load_robot("jackal")


def cruise(speed, seconds):
    return drive(np.array([0, 0.5, seconds, seconds + 0.5]), np.array([[0, 0], [speed, 0], [speed, 0], [0, 0.0]]))


def mean(log, name):
    return np.nanmean(log.columns([name]))


def test_a_seed_gives_one_robot_in_every_scene_and_one_log_however_it_is_cut():
    whole, cut = JACKAL.simulator(3), JACKAL.simulator(3)
    for simulator in (whole, cut):
        simulator.send(cruise(0.5, 1))
    first, second = whole.advance(2), join([cut.advance(0.1) for _ in range(20)])
    np.testing.assert_array_equal(first.time, second.time)
    np.testing.assert_array_equal(first.values, second.values)
    assert whole.truth == JACKAL.simulator(3, "forest").truth != JACKAL.simulator(4).truth


def test_a_robot_has_only_the_sensors_of_its_profile_and_fixed_parameters_are_at_their_prior():
    bare = {"sensors": {"external_pose": False, "motor_feedback": False, "scanner": False}}
    simulator = load_robot("jackal", fix=["wheels.radius"], overrides=bare).simulator(0)
    assert not [name for name in simulator.advance(0.5).names if name.startswith("pose") or "current" in name]
    assert not simulator.take_scans()
    assert simulator.truth["wheels.radius"] == 0.098


@pytest.mark.parametrize("seed", [0, 1])
def test_steady_driving_obeys_the_true_parameters(seed):
    simulator = JACKAL.simulator(seed)
    log = simulator.noise_free(np.tile([0.8, 0], (200, 1))).between(after=3)
    truth, pull = simulator.truth, 0
    for side in ("left", "right"):
        speed, duty, current = (mean(log, f"{side}_wheel/{name}") for name in ("velocity", "duty", "current"))
        winding = (25.6 * duty - truth["motors.back_emf"] * speed) / truth["motors.resistance"]
        assert speed == pytest.approx(truth["command.forward_gain"] * 0.8 / 0.098, rel=1e-3)
        assert current == pytest.approx(duty * winding, abs=0.01)
        losses = truth[f"{side}_wheel.friction"] + truth[f"{side}_wheel.damping"] * speed
        pull += (truth[f"{side}_motor.torque_constant"] * current / duty - losses) / truth["wheels.radius"]
    assert pull == pytest.approx(-truth["external.force_x"], abs=0.5)
    travelled = np.linalg.norm(np.diff(log.columns(["pose/x", "pose/y"])[[0, -1]], axis=0))
    assert travelled / log.seconds == pytest.approx(speed * truth["wheels.radius"], rel=0.02)


@pytest.mark.parametrize("scene", ["motor-failure", "towed-load"])
def test_a_fault_begins_at_its_time_and_changes_the_truth_and_the_current(scene):
    simulator, healthy = JACKAL.simulator(0, scene), JACKAL.simulator(0)
    fault, logs = simulator.scene.fault, []
    for each in (simulator, healthy):
        each.advance(fault.time - 0.1)
        assert each.truth == healthy.truth
        each.send(cruise(1.0, 2))
        logs.append(each.advance(2))
    before = healthy.truth[fault.parameter]
    assert simulator.truth == healthy.truth | {fault.parameter: before - 30 if scene == "towed-load" else before / 2}
    name = "right_wheel/current" if "right" in fault.parameter else "left_wheel/current"
    assert abs(mean(logs[0], name) - mean(logs[1], name)) > 0.05


def test_it_coasts_to_the_timeout_when_commands_cease_and_halts_on_the_stop_button():
    ends = []
    for pressed in (False, True):
        simulator = JACKAL.simulator(0)
        simulator.command(np.array([1.0, 0]))
        simulator.mux.locked = pressed
        simulator.advance(2)
        ends.append(simulator.body.pose[0])
    assert ends == pytest.approx([0.5, 0], abs=0.08)


def test_driving_into_a_tree_is_recorded():
    truth, scene = JACKAL.simulator(0).truth, Scene(trees=np.array([[1.5, 0, 0.1]]))
    for place, fault in ((scene, "it touched a tree"), (replace(scene, trees=np.array([[1.5, 1, 0.1]])), None)):
        simulator = SimulatedBase(
            model_xml(JACKAL.profile, truth), truth, JACKAL.platform, place, np.random.default_rng(0)
        )
        simulator.send(cruise(0.8, 3))
        simulator.advance(3)
        assert simulator.fault == fault
        assert (simulator.body.pose[0] < 1.4) == (simulator.tree_gap <= 0) == bool(fault)


def test_rough_ground_shakes_the_robot():
    spreads = []
    for scene in ("flat", "rough"):
        simulator = JACKAL.simulator(0, scene)
        simulator.send(cruise(1.0, 5))
        spreads.append(np.nanstd(simulator.advance(5).between(after=1.5).columns(["imu/accel_y"])))
    assert spreads[1] > 2 * spreads[0]
