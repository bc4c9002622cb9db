"""Live stacks against a stand-in for the driver, which is on loopback in a simulated namespace of its own."""

import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from qoed_core.errors import QoedError
from qoed_core.logs.recording import read_recording
from qoed_core.results.estimate import read_estimate
from qoed_ros import topics
from qoed_ros.apply_load import identified_payload
from qoed_ros.processes import executable_path
from qoed_ros.stack import Stack

EXAMPLE = Path(__file__).parents[2] / "config/robots/my_panda.yaml"
COMMANDS = "panda_arm_controller/joint_trajectory"


@pytest.fixture(scope="module")
def live(start_stack, tmp_path_factory):
    """The timeout is long, since a busy computer pauses the stand-in, and the wall clock does not wait."""
    profile = tmp_path_factory.mktemp("live") / "mine.yaml"
    profile.write_text(EXAMPLE.read_text() + "driver: {state_timeout: 1}\nplanner: {candidates: 8, generations: 1}")
    node = start_stack(stand_in="true").node
    return {"sim": "false", "robot": str(profile), "namespace": node.get_namespace(), "fix": "panda_link*"}, node


def end(client):
    for process in client.processes.values():
        process.terminate()
    client.until(lambda: all(process.poll() is not None for process in client.processes.values()))


def test_the_preflight_check_alone_refuses_simulated_time(live):
    arguments, node = live
    stack = Stack.of({**arguments, "preflight": "true"})
    clock = node.create_publisher(Clock, "clock", 1)
    command = [executable_path("gateway"), "--ros-args", *stack.ros_arguments]
    checked = subprocess.run(command, capture_output=True, text=True, timeout=90)
    node.destroy_publisher(clock)
    assert stack.executables == ("gateway",) and checked.returncode == 1 and "simulated time" in checked.stderr


def test_a_passed_preflight_check_names_what_it_could_not_see(live):
    command = [executable_path("gateway"), "--ros-args", *Stack.of({**live[0], "preflight": "true"}).ros_arguments]
    checked = subprocess.run(command, capture_output=True, text=True, timeout=90)
    assert checked.returncode == 0 and "Not checked: the arm's mode" in checked.stderr, checked.stderr


def test_a_dry_run_plans_and_commands_nothing(start_stack, tmp_path):
    client = start_stack(dry_run="true", fix="panda_link*", out=str(tmp_path / "run"))
    _, result = client.result(client.send(seconds=6.0))
    assert result.stop_reason == "time_budget" and client.statuses[-1].motions > 1
    assert not client.node.count_publishers(COMMANDS)
    assert np.ptp(read_recording(tmp_path / "run").values[:, :7], axis=0).max() < 0.002
    end(client)


def test_a_live_run_needs_a_goal_keeps_to_a_quarter_and_brakes_on_sigterm(live, start_stack, tmp_path):
    client, commands = start_stack(**live[0], autostart="true", out=str(tmp_path / "run")), []
    client.node.create_subscription(JointTrajectory, COMMANDS, commands.append, 10)
    client.until(lambda: len(client.statuses) > 10)
    assert not client.statuses[-1].run_id
    ended = client.send().get_result_async()
    client.until(lambda: len(commands) > 1 or ended.done())
    client.processes["gateway"].send_signal(signal.SIGTERM)
    client.until((tmp_path / "run/estimate.json").exists if commands else lambda: pytest.fail(str(ended.result())))
    end(client)
    estimate, speeds = read_estimate(tmp_path / "run"), read_recording(tmp_path / "run").values[:, 7:14]
    assert estimate.stop_reason == "interrupted" and not estimate.truth, estimate.stop_detail
    assert 0.1 < np.abs(speeds).max() < 0.25 * 2.61 + 0.02 and np.abs(np.median(speeds[-25:], axis=0)).max() < 0.06
    with pytest.raises(QoedError, match="simulated run"):
        identified_payload(tmp_path / "run")


def test_a_killed_gateway_leaves_the_arm_at_rest_where_its_command_ends(live, start_stack, tmp_path):
    client, commands, states = start_stack(**live[0], out=str(tmp_path / "run")), [], []
    client.node.create_subscription(JointTrajectory, COMMANDS, commands.append, 10)
    ended = client.send().get_result_async()
    client.node.create_subscription(JointState, "franka/joint_states", states.append, 1)
    client.until(lambda: (commands and states and np.abs(states[-1].velocity).max() > 0.1) or ended.done())
    client.processes["gateway"].kill()
    assert not ended.done(), ended.result()
    target = dict(zip(commands[-1].joint_names, commands[-1].points[-1].positions, strict=True))

    def arrived(state):
        gaps = np.subtract([target[name] for name in state.name], state.position)
        return np.abs(gaps).max() < 0.02 and np.abs(state.velocity).max() < 0.02

    client.until(lambda: len(states) > 20 and all(map(arrived, states[-20:])))
    end(client)


def test_the_stop_button_ends_a_live_run_with_a_warning(live, start_stack, tmp_path):
    """It comes last, since the stand-in cannot be recovered."""
    client = start_stack(**live[0], out=str(tmp_path / "run"))
    faults = client.node.create_publisher(String, topics.INJECT, 10)
    ended = client.send().get_result_async()
    client.until(lambda: (client.statuses[-1].motions and faults.get_subscription_count()) or ended.done())
    faults.publish(String(data="user_stop"))
    result = client.wait(ended).result
    assert result.stop_reason == "frozen_state" and "Deactivate panda_arm_controller" in result.stop_detail, result
