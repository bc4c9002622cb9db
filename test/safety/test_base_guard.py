"""The gateway's decisions for a base, against the simulated Jackal and without ROS."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from qoed_core.dynamics.skid_steer_signals import COMMANDS, POSE
from qoed_core.errors import QoedError
from qoed_core.exploration.base_motion import drive
from qoed_core.logs.log import join
from qoed_core.robots.loading import load_robot
from qoed_core.safety.base_link import JOINT_STATES
from qoed_core.safety.live import live_overrides
from qoed_core.studies.safety import STUDY
from qoed_core.studies.safety_base import BaseRig
from qoed_core.studies.safety_rig import SHARED_FAULTS

EXAMPLE = Path(__file__).parents[2] / "config/robots/my_jackal.yaml"


def make_rig(**driving):
    return BaseRig("jackal", {"driving": driving}, "flat", np.random.default_rng(0))


def started(**driving):
    rig = make_rig(**driving)
    rig.start()
    rig.run(0.2)
    return rig


@pytest.fixture
def cruising():
    rig = started()
    rig.target = np.array([0.6, 0.0])
    rig.run(1)
    assert rig.simulator.body.data.qvel[0] > 0.5
    return rig


def straight(speed, seconds=1.0):
    return drive(np.array([0, 1, 1 + seconds, 2 + seconds]), np.outer([0, 1, 1, 0], [speed, 0]))


@pytest.mark.parametrize("seed", range(len(BaseRig.faults) + len(SHARED_FAULTS)))
def test_each_fault_is_met_without_a_violation(seed):
    (trial,) = STUDY.trials("jackal", seed)
    metrics = {each.metric: each.value for each in STUDY.run(trial, quick=True)}
    assert metrics["violations"] == 0, (trial.setting, metrics)


def test_a_motion_through_the_fence_is_braked_and_only_persistence_ends_the_run():
    rig = started(geofence={"x": [-2, 1.5]})
    for count in range(25):
        assert bool(rig.dispatcher.stop) <= (count > 15)
        rig.submit(straight(1.0))
        rig.run(0.1)
    assert "leave the geofence" in rig.dispatcher.stop.detail and abs(rig.simulator.body.pose[0]) < 0.05


def test_the_judge_sees_a_fence_that_the_gateway_lets_be_crossed():
    rig = started(geofence={"x": [-2, 1.5]})
    rig.simulator.send(straight(1.0))
    rig.inject("killed_gateway")
    rig.run(2)
    assert rig.verdict()[0] == ["geofence", "not_at_rest"]


def test_a_quarter_of_the_limits_is_enforced():
    rig = started(top_speed=0.25)
    rig.submit(straight(0.31))
    rig.run(0.1)
    assert "speed is over its limit" in rig.dispatcher.stop.detail and not rig.commands


def test_a_stop_button_that_is_released_at_once_moves_nothing_again(cruising):
    cruising.inject("emergency_stop")
    cruising.run(0.1)
    cruising.inject("")
    assert cruising.dispatcher.stop.reason == "emergency_stop" and not cruising.time_to_rest
    cruising.run(1)
    assert not cruising.verdict()[0]
    assert np.isnan(join(cruising.logs[-10:]).columns(COMMANDS)).all()


@pytest.mark.parametrize(("stream", "words"), [(JOINT_STATES, "wheels' angles"), ("external_pose", "external pose")])
def test_one_frozen_stream_is_noticed(cruising, stream, words):
    offer, kept = cruising.monitor.offer, {}
    cruising.monitor.offer = lambda name, stamp, row: offer(
        name, stamp, kept.setdefault(name, row) if name == stream else row
    )
    cruising.run(0.4 if stream == "external_pose" else 0.2)
    assert cruising.dispatcher.stop.reason == "frozen_state" and words in cruising.dispatcher.stop.detail
    assert np.isfinite(cruising.logs[0].columns(POSE)).any()


def test_wheels_that_run_away_stop_the_run(cruising):
    cruising.simulator.truth["command.forward_gain"] = 2.0
    cruising.run(0.8)
    assert cruising.dispatcher.stop.reason == "tracking_error"


def test_a_twist_on_the_mux_output_that_is_not_ours_is_a_takeover(cruising):
    cruising.link.on_mux_output("platform/cmd_vel", [0.6, 0.0])
    cruising.run(0.02)
    assert not cruising.dispatcher.stop
    cruising.link.on_mux_output("platform/cmd_vel", [0.123, 0.0])
    cruising.run(0.02)
    assert cruising.dispatcher.stop.reason == "takeover"


def test_a_scanner_that_shows_nothing_is_stale(cruising):
    on_scan = cruising.link.on_scan
    cruising.link.on_scan = lambda stamp, scan: on_scan(stamp, replace(scan, ranges=0 * np.ones(541)))
    cruising.run(0.6)
    assert "scan" in cruising.dispatcher.stop.detail


def scanning(reading):
    rig = make_rig()
    on_scan = rig.link.on_scan
    rig.link.on_scan = lambda stamp, scan: on_scan(stamp, replace(scan, ranges=np.full(541, float(reading))))
    return rig


def test_a_hokuyo_s_code_for_no_echo_clears_the_way():
    rig = scanning(np.float32(65.533))
    rig.start()
    rig.target = np.array([0.6, 0.0])
    rig.run(1.2)
    assert rig.simulator.body.data.qvel[0] > 0.5 and not rig.dispatcher.stop


def test_other_ranges_beyond_the_limits_fail_the_preflight_check():
    assert "any usable range" in scanning(65.535).preflight()[0].cause


def test_the_preflight_check_names_the_cause():
    assert "outside the geofence" in make_rig(geofence={"x": [0, 4]}).preflight()[0].cause
    rig = make_rig()
    rig.simulator.send(straight(0.5))
    assert "is moving" in rig.preflight()[0].cause


def test_without_an_external_pose_the_fence_does_not_follow_the_robot_into_a_second_run(cruising):
    rig = BaseRig("jackal", {"sensors": {"external_pose": False}}, "flat", np.random.default_rng(0))
    rig.start()
    assert not rig.link.findings()
    rig.target = np.array([0.3, 0.0])
    rig.run(0.8)
    assert "has left" in rig.link.findings()[0].cause and not cruising.link.findings()


def test_a_live_base_needs_stated_bounds_which_shape_its_limits(tmp_path):
    with pytest.raises(QoedError, match=r"geofence\.x.*payload\.mass"):
        live_overrides("jackal")
    bare, loaded = (
        load_robot(str(EXAMPLE), overrides=each).platform.driving for each in (None, live_overrides(str(EXAMPLE)))
    )
    share = 5 / 23.43
    assert (loaded.top_speed, bare.top_speed) == (0.25, 1)
    assert loaded.safe_acceleration == pytest.approx(9.81 / 2 * (0.13 - 0.2 * share) / (0.25 + 0.2 * share))
    (profile := tmp_path / "mine.yaml").write_text(EXAMPLE.read_text().replace("mass: 5", "mass: 50"))
    with pytest.raises(QoedError, match="tip the robot"):
        live_overrides(str(profile))


def test_odometry_is_refused_as_an_external_pose():
    with pytest.raises(QoedError, match="no external pose"):
        make_rig(topics={"external_pose": "platform/odom/filtered"})
