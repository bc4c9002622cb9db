"""One fault after another in one simulated stack. Each needs a new goal, and the reflex must come last."""

from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Bool, String
from trajectory_msgs.msg import JointTrajectory

from qoed_core.logs.recording import read_recording
from qoed_msgs.msg import Motion, RunStatus
from qoed_ros import topics

COMMANDS = "panda_arm_controller/joint_trajectory"


@pytest.fixture(scope="module")
def client(start_stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    (folder / "brisk.yaml").write_text("base: panda\nplanner: {candidates: 8, generations: 1, duration: 3, spans: 4}")
    arguments = {"robot": str(folder / "brisk.yaml"), "enable_topic": "enable", "enable_timeout": "5"}
    client = start_stack(fix="panda_link*", out=str(folder / "run"), speed="3", **arguments)
    node, client.held, client.commands = client.node, True, []
    switch, faults = node.create_publisher(Bool, "enable", 10), node.create_publisher(String, topics.INJECT, 10)
    node.create_timer(0.05, lambda: switch.publish(Bool(data=client.held)))
    node.create_subscription(JointTrajectory, COMMANDS, client.commands.append, 10)
    client.inject = lambda fault: faults.publish(String(data=fault))
    client.until(lambda: faults.get_subscription_count() and switch.get_subscription_count())
    return client


def moving(client):
    client.commands.clear()
    handle = client.send()
    ended = handle.get_result_async()
    client.until(lambda: client.commands or ended.done())
    assert client.commands, ended.result().result.stop_detail
    return handle


def assert_braked(client, result, reason):
    assert result.stop_reason == reason, result.stop_detail
    assert np.abs(client.commands[-1].points[-1].velocities).max() < 1e-9
    starts = [command for command in client.commands if not command.header.stamp.sec]
    assert client.commands[: len(starts)] == starts and len(client.commands) <= len(starts) + 1


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("stale", "stale_state"),
        ("frozen", "frozen_state"),
        ("nan", "bad_state"),
        ("missing_joint", "stale_state"),
        ("clock_forward", "clock_jump"),
        ("clock_back", "clock_jump"),
        ("push", "tracking_error"),
    ],
)
def test_a_fault_of_the_driver_stops_the_run(client, fault, reason):
    handle = moving(client)
    client.inject(fault)
    _, result = client.result(handle)
    client.inject("mend")
    assert_braked(client, result, reason)


def test_values_that_freeze_after_another_stop_are_warned_of_once_the_brake_has_ended(client):
    handle = moving(client)
    client.inject("stale")
    client.until(lambda: client.statuses[-1].phase == RunStatus.STOPPING)
    client.inject("frozen")
    _, result = client.result(handle)
    client.inject("mend")
    assert result.stop_reason == "stale_state" and result.stop_detail.count("Deactivate panda_arm_controller") == 1
    assert not any("Deactivate" in each.stop_detail for each in client.statuses if each.phase == RunStatus.STOPPING)


def test_a_messy_stream_is_counted_and_a_released_switch_stops_the_run(client):
    reports = []
    client.node.create_subscription(DiagnosticArray, "diagnostics", reports.append, 10)
    client.inject("messy")
    handle = moving(client)
    wanted = {"dropped: malformed", "dropped: repeated or out of order", "dropped: wild stamp"}
    client.until(lambda: reports and wanted <= {pair.key for pair in reports[-1].status[0].values})
    client.held = False
    _, result = client.result(handle)
    client.inject("mend")
    assert_braked(client, result, "not_enabled")
    assert len(log := read_recording(Path(result.run_folder))) > 850 * log.time[-1]
    assert "Hold the switch" in client.result(client.send())[1].stop_detail
    client.held = True
    client.until(lambda: reports[-1].status[1].message == "None.")


def test_a_second_commander_stops_the_run(client):
    handle = moving(client)
    rival = client.node.create_publisher(JointTrajectory, COMMANDS, 10)
    _, result = client.result(handle)
    client.node.destroy_publisher(rival)
    assert_braked(client, result, "second_commander")


def test_a_late_motion_stops_the_run(client):
    publisher, planned = (
        client.node.create_publisher(Motion, topics.MOTION.name, topics.MOTION.qos),
        client.hear(topics.MOTION),
    )
    client.until(lambda: publisher.get_subscription_count() >= 2)
    handle = moving(client)
    client.until(lambda: planned)
    publisher.publish(Motion(run_id=client.statuses[-1].run_id, expires=0.0, trajectory=planned[-1].trajectory))
    assert_braked(client, client.result(handle)[1], "late_policy")
    client.node.destroy_publisher(publisher)


def test_after_a_reflex_goals_are_refused(client):
    handle = moving(client)
    client.inject("reflex")
    _, result = client.result(handle)
    assert result.stop_reason == "frozen_state" and "Deactivate panda_arm_controller" in result.stop_detail
    client.commands.clear()
    _, result = client.result(client.send())
    assert result.stop_reason == "preflight_failed" and not client.commands
    assert "frozen" in result.stop_detail
