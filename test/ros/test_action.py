"""Goals to one stack of installed nodes, each its own process. The last test takes the stack apart."""

import json
import math
import signal
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")

from action_msgs.msg import GoalStatus
from rosbags.highlevel import AnyReader

from qoed_core.exploration.splines import RestToRest
from qoed_core.logs.recording import read_recording
from qoed_core.robots.loading import load_robot
from qoed_msgs.msg import Motion, RunStatus, Tolerance
from qoed_ros import topics
from qoed_ros.conversion import trajectory_message

PANDA = load_robot("panda")
JOINTS = PANDA.dynamics.chain.joints


@pytest.fixture(scope="module")
def client(start_stack, tmp_path_factory):
    return start_stack(fix="panda_link*", out=str(tmp_path_factory.mktemp("runs") / "run"))


def speeds(result):
    log = read_recording(Path(result.run_folder, "recording"))
    return np.abs(log.columns([f"{joint}/velocity" for joint in JOINTS])).max(axis=1)


def test_a_run_finds_the_payload_and_records_everything(client):
    beliefs, batches = client.hear(topics.BELIEF), client.hear(topics.OBSERVATIONS)
    handle = client.send(seconds=8.0, objective="d-optimal")
    assert not client.send().accepted
    status, result = client.result(handle)
    assert status == GoalStatus.STATUS_SUCCEEDED and result.stop_reason in ("time_budget", "converged")

    folder = Path(result.run_folder)
    estimate = json.loads((folder / "estimate.json").read_text())
    mass = estimate["parameters"]["payload.mass"]
    assert estimate["objective"] == "d-optimal" and (folder / "report.html").is_file()
    assert abs(mass["value"] - estimate["truth"]["payload.mass"]) < 4 * mass["std"] < 0.3

    log = read_recording(folder / "recording")
    client.until(lambda: beliefs[-1].last_sample == batches[-1].time[-1] == result.robot_seconds)
    assert log.time.tolist() == [time for batch in batches for time in batch.time]
    assert beliefs[-1].mean.tolist() == estimate["belief"]["mean"] and beliefs[-1].model_version > 0
    assert len(log) > 900 * log.time[-1] and speeds(result).max() > 0.3
    positions = log.columns([f"{joint}/position" for joint in JOINTS])
    assert positions[-1] == pytest.approx(positions[0], abs=0.015)
    with AnyReader([folder / "recording"]) as reader:
        decoded = Counter(type(reader.deserialize(data, each.msgtype)) for each, _, data in reader.messages())
    assert len(decoded) == 5


def test_cancel_brakes_and_keeps_the_results_in_a_new_folder(client):
    handle = client.send()
    client.until(lambda: any(each.motions for each in client.feedback))
    handle.cancel_goal_async()
    status, result = client.result(handle)
    assert (status, result.stop_reason) == (GoalStatus.STATUS_CANCELED, "cancelled")
    assert client.statuses[-1].seconds == 60
    assert 0 < max(each.robot_seconds for each in client.feedback) <= result.robot_seconds
    assert np.median(speeds(result)[-25:]) < 0.06
    assert json.loads(Path(result.run_folder, "estimate.json").read_text())["stop_reason"] == "cancelled"
    assert len(list(Path(result.run_folder).parent.iterdir())) == len({s.run_id for s in client.statuses} - {""})


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({"objective": "best"}, "Choose from: qoed-bayes"),
        ({"seconds": math.nan}, "time budget"),
        ({"tolerances": [Tolerance(parameter="panda_link1.mass", half_width=0.1)]}, "is fixed"),
    ],
)
def test_a_bad_goal_is_aborted_with_its_reason(client, goal, words):
    status, result = client.result(client.send(**goal))
    assert (status, result.stop_reason) == (GoalStatus.STATUS_ABORTED, "bad_goal") and words in result.stop_detail


def test_an_unsafe_motion_never_reaches_the_arm(client):
    publisher = client.node.create_publisher(Motion, topics.MOTION.name, topics.MOTION.qos)
    client.until(lambda: publisher.get_subscription_count() >= 2)
    handle = client.send()
    client.until(lambda: client.statuses[-1].phase == RunStatus.EXPLORING)
    lunge = RestToRest(0.3, 1).motion(JOINTS, np.array(PANDA.profile.start), np.full((7, 1), 0.5))
    run_id = client.statuses[-1].run_id
    publisher.publish(Motion(run_id="another run", stop_reason="converged"))
    publisher.publish(Motion(run_id=run_id, expires=60.0, trajectory=trajectory_message(lunge)))
    status, result = client.result(handle)
    client.node.destroy_publisher(publisher)
    assert (status, result.stop_reason) == (GoalStatus.STATUS_ABORTED, "unsafe_motion")
    assert "velocity limit" in result.stop_detail and speeds(result).max() < 1


def test_a_frozen_policy_ends_the_run_and_its_results_are_kept(client):
    handle = client.send()
    client.until(lambda: client.statuses[-1].phase == RunStatus.EXPLORING and client.statuses[-1].motions)
    client.processes["exploration_policy"].send_signal(signal.SIGSTOP)
    try:
        status, result = client.result(handle)
    finally:
        client.processes["exploration_policy"].send_signal(signal.SIGCONT)
    assert (status, result.stop_reason) == (GoalStatus.STATUS_ABORTED, "node_lost")
    assert "exploration_policy" in result.stop_detail and np.median(speeds(result)[-25:]) < 0.06


def await_policy(client):
    heartbeats = client.hear(topics.HEARTBEAT)
    client.until(lambda: sum(each.node == "exploration_policy" for each in heartbeats) > 2 * topics.HEARTBEAT.depth)


def test_a_killed_policy_ends_the_run_and_its_results_are_kept(client):
    await_policy(client)
    handle, policy = client.send(), client.processes["exploration_policy"]
    client.until(lambda: any(each.motions for each in client.feedback))
    policy.kill()
    policy.wait()
    status, result = client.result(handle)
    client.processes["exploration_policy"] = subprocess.Popen(policy.args)
    assert (status, result.stop_reason) == (GoalStatus.STATUS_ABORTED, "node_lost")
    assert "exploration_policy" in result.stop_detail and np.median(speeds(result)[-25:]) < 0.06


def test_a_killed_recorder_ends_the_run(client):
    await_policy(client)
    handle = client.send()
    client.until(lambda: any(each.motions for each in client.feedback))
    client.processes["recorder"].kill()
    status, result = client.result(handle)
    assert (status, result.stop_reason, result.run_folder) == (GoalStatus.STATUS_ABORTED, "node_lost", "")
    assert "recorder" in result.stop_detail
