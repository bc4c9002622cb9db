"""One goal after another in one simulated Jackal's stack. The tests that end it come last."""

import signal
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")

from geometry_msgs.msg import Point, PoseStamped, Twist, TwistStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String

from qoed_core.exploration.base_motion import drive
from qoed_core.logs.recording import read_recording
from qoed_core.results.estimate import read_estimate
from qoed_core.simulation.base_sensors import WHEELS
from qoed_msgs.msg import Motion, RunStatus
from qoed_ros import topics
from qoed_ros.conversion import trajectory_message
from qoed_ros.drivers.clearpath import twist_of
from qoed_ros.drivers.optional import clearpath_type

EXAMPLE = Path(__file__).parents[2] / "config/robots/my_jackal.yaml"
PROFILE = "base: jackal\ndriving: {candidates: 16, top_speed: 0.25}"
FIXED = "chassis.*,command.*,speed_loop.*,motors.*,*_wheel.*,*_motor.*,external.*,ground.*"


def start(start_stack, folder, kind, **arguments):
    (folder / "slow.yaml").write_text(PROFILE)
    client = start_stack(robot=str(folder / "slow.yaml"), fix=FIXED, out=str(folder / "run"), **arguments)
    node, client.twists = client.node, []
    faults = node.create_publisher(String, topics.INJECT, 10)
    node.create_subscription(kind, "cmd_vel", lambda message: client.twists.append(twist_of(message)), 1000)
    client.inject = lambda fault: faults.publish(String(data=fault))
    client.until(faults.get_subscription_count)
    return client


@pytest.fixture(scope="module")
def client(start_stack, tmp_path_factory):
    arguments = {"enable_topic": "enable", "enable_timeout": "5"}
    client = start(start_stack, tmp_path_factory.mktemp("runs"), TwistStamped, **arguments)
    client.held, switch = True, client.node.create_publisher(Bool, "enable", 10)
    client.node.create_timer(0.05, lambda: switch.publish(Bool(data=client.held)))
    return client


def moving(client, **fields):
    client.twists.clear()
    handle = client.send(watch=True, **fields)
    ended = handle.get_result_async()
    client.until(lambda: np.count_nonzero(client.twists) > 10 or ended.done())
    assert not ended.done(), ended.result().result.stop_detail
    return handle


def assert_braked(client, handle, reason):
    _, result = client.result(handle)
    client.inject("mend")
    assert result.stop_reason == reason, result.stop_detail
    assert client.twists[-1] == [0, 0] and (np.abs(client.twists) <= [0.3001, 0.6251]).all()
    return result


def test_it_drives_to_a_goal_pose_in_place_of_its_waypoint(client):
    poses, places = [], client.node.create_publisher(PoseStamped, topics.GOAL_POSE, 1)
    listener = client.node.create_subscription(PoseStamped, "external_pose", poses.append, 1)
    assert "inside the geofence" in client.result(client.send(waypoints=[Point(x=9.0)]))[1].stop_detail
    handle = client.send(waypoints=[Point(x=5.0, y=-3.0)])
    client.until(lambda: client.twists and places.get_subscription_count())
    goal = PoseStamped()
    goal.header.frame_id, goal.pose.position = "odom", Point(x=0.8, y=0.1)
    places.publish(goal)
    result = assert_braked(client, handle, "goal_reached")
    client.node.destroy_subscription(listener)
    assert np.hypot(poses[-1].pose.position.x - 0.8, poses[-1].pose.position.y - 0.1) < 0.4
    log = read_recording(Path(result.run_folder))
    assert len(client.twists) == pytest.approx(50 * (log.time[-1] - 1), abs=40)
    assert ("left_wheel/current" in log.names) == bool(clearpath_type("Feedback"))
    estimate = read_estimate(Path(result.run_folder))
    radius = estimate.parameters["wheels.radius"]
    assert abs(radius.value - estimate.truth["wheels.radius"]) < 3 * radius.std < 3 * radius.prior_std


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("stale", "stale_state"),
        ("frozen", "frozen_state"),
        ("nan", "bad_state"),
        ("clock_back", "clock_jump"),
        ("takeover", "takeover"),
        ("breach", "geofence_breach"),
        ("stale_scan", "stale_state"),
    ],
)
def test_a_fault_of_the_driver_stops_the_run(client, fault, reason):
    handle = moving(client)
    client.inject(fault)
    assert_braked(client, handle, reason)


def test_the_stop_button_is_latched_and_refuses_goals(client):
    handle = moving(client)
    client.inject("emergency_stop")
    assert client.result(handle)[1].stop_reason == "emergency_stop" and client.twists[-1] == [0, 0]
    _, result = client.result(client.send())
    assert result.stop_reason == "preflight_failed" and "Release it" in result.stop_detail
    released = []
    client.node.create_subscription(Bool, "platform/emergency_stop", released.append, qos_profile_sensor_data)
    client.inject("mend")
    client.until(lambda: sum(not each.data for each in released) > 5)


def test_a_messy_stream_is_survived_until_a_cancel(client):
    client.inject("messy")
    handle = moving(client)
    client.until(lambda: len(client.twists) > 50)
    handle.cancel_goal_async()
    assert_braked(client, handle, "cancelled")


def test_a_late_motion_stops_the_run(client):
    publisher = client.node.create_publisher(Motion, topics.MOTION.name, topics.MOTION.qos)
    planned, handle = client.hear(topics.MOTION), moving(client)
    client.until(lambda: planned and publisher.get_subscription_count() >= 3)
    publisher.publish(Motion(run_id=client.statuses[-1].run_id, expires=0.0, trajectory=planned[-1].trajectory))
    assert_braked(client, handle, "late_policy")
    client.node.destroy_publisher(publisher)


def test_an_unsafe_motion_stops_the_run(client):
    publisher = client.node.create_publisher(Motion, topics.MOTION.name, topics.MOTION.qos)
    handle, dash = moving(client), drive(np.arange(3.0), np.outer([0, 1, 0], [2.0, 0]))
    message = Motion(run_id=client.statuses[-1].run_id, expires=600.0, trajectory=trajectory_message(dash))
    # The policy's next motion may replace it before it is checked.
    sending = client.node.create_timer(0.01, lambda: publisher.publish(message))
    client.until(lambda: client.statuses[-1].stop_reason)
    client.node.destroy_timer(sending)
    assert_braked(client, handle, "unsafe_motion")
    client.node.destroy_publisher(publisher)


def test_a_second_commander_stops_the_run(client):
    handle, rival = moving(client), client.node.create_publisher(TwistStamped, "cmd_vel", 10)
    assert_braked(client, handle, "second_commander")
    client.node.destroy_publisher(rival)
    seen = len(client.statuses)
    client.until(lambda: len(client.statuses) > seen + 40)


def test_a_released_switch_stops_the_run(client):
    handle, client.held = moving(client), False
    assert_braked(client, handle, "not_enabled")
    client.held, seen = True, len(client.statuses)
    client.until(lambda: len(client.statuses) > seen + 40)


def test_a_dead_policy_stops_the_run(client):
    handle = moving(client)
    client.processes["exploration_policy"].send_signal(signal.SIGSTOP)
    try:
        assert_braked(client, handle, "node_lost")
    finally:
        client.processes["exploration_policy"].send_signal(signal.SIGCONT)
    seen = len(client.statuses)
    client.until(lambda: len(client.statuses) > seen + 60)


def test_sigterm_brakes_and_writes_the_results(client):
    moving(client)
    client.processes["gateway"].terminate()
    client.until(lambda: client.statuses[-1].phase == RunStatus.FINISHED)
    assert read_estimate(Path(client.statuses[-1].run_folder)).stop_reason == "interrupted"
    assert client.twists[-1] == [0, 0]
    for process in client.processes.values():
        process.terminate()


def test_a_killed_gateway_leaves_a_robot_that_takes_twist_at_rest(start_stack, tmp_path):
    client, states = start(start_stack, tmp_path, Twist, unstamped="true"), []
    moving(client)
    client.node.create_subscription(JointState, "platform/joint_states", states.append, 10)
    client.until(lambda: states and np.abs(states[-1].velocity).max() > 1)
    client.processes["gateway"].kill()
    client.until(lambda: len(states) > 10 and np.abs([each.velocity for each in states[-10:]]).max() < 0.4)
    assert client.twists[-1] != [0, 0]
    for process in client.processes.values():
        process.terminate()


def test_a_live_gateway_passes_its_preflight_and_drives_the_stand_in(start_stack, tmp_path):
    """The wall clock does not wait for a busy computer, so the timeout is long, and a starved run is tried again."""
    example = EXAMPLE.read_text().replace("external_pose: false", "external_pose: true")
    (profile := tmp_path / "mine.yaml").write_text(example + "  candidates: 16\n  state_timeout: 1")
    stand_in = start_stack(robot=str(profile), stand_in="true")
    arguments = {"robot": str(profile), "namespace": stand_in.node.get_namespace(), "out": str(tmp_path / "run")}
    client, twists = start_stack(sim="false", fix=FIXED, **arguments), []
    client.node.create_subscription(TwistStamped, "cmd_vel", lambda message: twists.append(twist_of(message)), 1000)
    for _ in range(4):
        _, result = client.result(client.send(seconds=3.0, watch=True))
        if result.stop_reason not in ("late_policy", "stale_state"):
            break
    assert result.stop_reason == "time_budget", result.stop_detail
    assert np.any(twists) and (np.abs(twists) <= [0.3001, 0.6251]).all()
    assert twists[-1] == [0, 0]
    assert np.nanmax(np.abs(read_recording(Path(result.run_folder)).columns(WHEELS))) > 0.5
