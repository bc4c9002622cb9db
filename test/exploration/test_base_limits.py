import numpy as np
import pytest

from qoed_core.dynamics.skid_steer_signals import COMMANDS, MOTION, POSE
from qoed_core.errors import QoedError
from qoed_core.exploration.base_limits import BaseLimits
from qoed_core.exploration.base_motion import brake, drive
from qoed_core.exploration.base_pose import PoseTracker
from qoed_core.exploration.base_settings import Driving, Geofence
from qoed_core.exploration.planner import NoSafeMotion
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan
from qoed_core.simulation.base_sensors import scan_trees

NAMES = (*COMMANDS, *MOTION, *POSE)
REST, DRIVING = np.zeros(2), Driving()


def steady(start, stop, *values):
    time = np.arange(start, stop, 0.02) + 0.02
    return Log(time, NAMES, np.tile(np.array([*values[:2], *values], float), (len(time), 1)))


def standing(x=0.0, yaw=0.0, trees=None, driving=DRIVING):
    limits = BaseLimits(driving, 0.1, external_pose=True, scanner=trees is not None)
    limits.observe(steady(0, 1, 0, 0, 0, x, 0, yaw))
    if trees is not None:
        trunks = np.reshape(trees, (-1, 3))
        limits.see(scan_trees(0.9, np.array([x, 0, yaw]), driving.scanner, trunks, np.random.default_rng(0)))
    return limits


def pulse(speed, yaw_rate=0.0, ramp=0.6):
    return drive(np.array([0, ramp, 2 * ramp]), np.array([REST, [speed, yaw_rate], REST]))


@pytest.mark.parametrize(
    ("motion", "problem"),
    [
        (pulse(1.3, ramp=1), "speed is over"),
        (pulse(0, 2.6), "yaw rate"),
        (pulse(1, ramp=0.3), "acceleration is over"),
        (pulse(1.2, 2.4, ramp=2), "acceleration is over"),
        (pulse(0, 2, ramp=0.2), "yaw acceleration"),
        (pulse(0.1, ramp=6), "within 10 s"),
        (drive(np.array([0, 1.0]), np.array([REST, [0.1, 0]])), "end at rest"),
    ],
)
def test_motions_past_a_limit_are_refused(motion, problem):
    with pytest.raises(NoSafeMotion, match=problem):
        standing().admit(motion, REST)


def test_a_tall_load_lowers_the_acceleration_cap():
    standing().admit(pulse(1), REST)
    with pytest.raises(NoSafeMotion, match="acceleration"):
        standing(driving=Driving(com_height=0.6)).admit(pulse(1), REST)


def test_the_fence_leaves_room_for_the_timeout():
    """The pulse goes 0.6 m, and from its peak, at 0.3 m, the robot could coast 0.95 m."""
    standing(x=3.2).admit(pulse(1), REST)
    with pytest.raises(NoSafeMotion, match="geofence"):
        standing(x=3.5).admit(pulse(1), REST)


def test_a_robot_over_the_fence_may_only_come_back():
    limits = standing(x=4.8)
    assert "0.14 m outside" in limits.breach()
    limits.admit(pulse(-0.3), REST)
    with pytest.raises(NoSafeMotion, match="geofence"):
        limits.admit(pulse(0.1), REST)


def test_a_motion_cannot_jump_to_a_speed_by_posing_as_braking():
    limits, stopping = standing(x=4.5), brake(np.array([1.0, 0]), DRIVING)
    assert not limits.admit(stopping, REST).velocity.any()
    assert limits.admit(stopping, np.array([0.9, 0])).velocity[0, 0] == 0.9


def test_obstacles_and_unscanned_space_are_kept_out_of():
    standing(yaw=1, trees=[[2, 0, 0.1]]).admit(pulse(1), REST)
    standing(trees=[]).admit(pulse(0, 2), REST)
    with pytest.raises(NoSafeMotion, match="obstacle"):
        standing(trees=[[1.7, 0, 0.1]]).admit(pulse(1), REST)
    with pytest.raises(NoSafeMotion, match="unscanned"):
        standing(trees=[]).admit(pulse(-0.3), REST)


@pytest.mark.parametrize("reading", [np.nan, 0.0, 65.5, -np.inf])
def test_beams_without_a_valid_range_clear_no_space(reading):
    limits = BaseLimits(DRIVING, 0.1, external_pose=False, scanner=True)
    limits.observe(steady(0, 1, 0, 0, 0, 0, 0, 0))
    limits.see(Scan(0.9, -2, 0.01, 0.1, 10, np.full(400, reading)))
    with pytest.raises(NoSafeMotion, match=r"unscanned|obstacle"):
        limits.admit(pulse(0.5), REST)


def test_a_scanner_that_sweeps_clockwise_is_read_the_right_way_round():
    limits = BaseLimits(DRIVING, 0.1, external_pose=False, scanner=True)
    limits.observe(steady(0, 1, 0, 0, 0, 0, 0, 0))
    limits.see(Scan(0.9, 2, -0.01, 0.1, 10, np.where(np.arange(400) < 100, 1.0, np.inf)))
    left, right = limits.map.to_obstacle(np.array([1j, -1j]))
    assert left < 0.1 < 1 < right


def test_a_stale_scan_or_a_missing_pose_allows_only_braking():
    stale, lost = standing(trees=[]), BaseLimits(DRIVING, 0.1, external_pose=True, scanner=False)
    stale.observe(steady(1, 1.6, 0, 0, 0, 0, 0, 0))
    lost.observe(steady(0, 1, 0, 0, 0, *[np.nan] * 3))
    for limits, problem in ((stale, "no scan"), (lost, "no external pose")):
        limits.admit(brake(np.array([0.5, 0]), DRIVING), np.array([0.5, 0]))
        with pytest.raises(NoSafeMotion, match=problem):
            limits.admit(pulse(0.2), REST)


def test_dead_reckoning_follows_an_arc_without_the_gyros_bias_and_its_drift_grows():
    tracker = PoseTracker(0.1, 0.1, external=False)
    tracker.observe(steady(0, 1, 0, 0, 0.02, 9, 9, 9))
    path = tracker.observe(steady(1, 1 + np.pi, 4, 6, 0.52, 9, 9, 9))
    assert path.position[-1] == pytest.approx(1 + 1j, abs=0.02)
    assert 0.1 * np.pi / 2 < path.drift[-1] < 0.12 * np.pi / 2


def test_a_gentle_start_is_not_taken_for_the_gyros_bias():
    tracker = PoseTracker(0.1, 0.1, external=False)
    tracker.observe(steady(0, 1, 0, 0, 0, 9, 9, 9))
    assert tracker.observe(steady(1, 2, -0.1, 0.1, 0.05, 9, 9, 9)).heading[-1] == pytest.approx(0.05, abs=1e-3)


def test_drift_grows_only_while_the_external_pose_is_lost():
    tracker = PoseTracker(0.1, 0.1, external=True)
    tracker.observe(steady(0, 1, 5, 5, 0, 2, 3, np.pi / 2))
    path = tracker.observe(steady(1, 3, 5, 5, 0, *[np.nan] * 3))
    assert (path.position[-1], path.drift[-1]) == pytest.approx((2 + 4j, 0.105), abs=1e-3)
    assert tracker.observe(steady(3, 3.1, 5, 5, 0, 2, 4, np.pi / 2)).drift[-1] == 0


def test_bad_settings_are_named():
    with pytest.raises(QoedError, match=r"driving\.speed"):
        Driving(speed=np.nan)
    with pytest.raises(QoedError, match="geofence"):
        Geofence(x=(1, -1))
