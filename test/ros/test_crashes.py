"""kill -9 of real nodes in the middle of a run."""

import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")

from qoed_core.cli.main import main
from qoed_core.errors import QoedError
from qoed_core.logs.recording import read_recording
from qoed_core.results.estimate import read_estimate
from qoed_core.robots.loading import load_robot
from qoed_ros import topics
from qoed_ros.apply_load import identified_payload
from qoed_ros.demo import keep_running

FIX = "panda_link*"
# Its imports are done beforehand, since on a busy computer they take longer than the gateway waits.
SUCCESSOR = "from qoed_ros.nodes.parameter_estimator import main; print(flush=True); input(); main()"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="module")
def client(start_stack, runs):
    return start_stack(fix=FIX, out=str(runs / "run"))


def kill(client, name):
    client.processes[name].kill()
    client.processes[name].wait()


def identify(*arguments):
    return main(["identify", "panda", "--fix", FIX, *map(str, arguments)])


def test_only_a_killed_estimator_is_started_again():
    processes = {name: subprocess.Popen(["sleep", "600"]) for name in ("parameter_estimator", "gateway")}
    for name, goes_on in (("parameter_estimator", True), ("gateway", False)):
        processes[name].kill()
        processes[name].wait()
        assert keep_running(processes) == goes_on == (processes[name].poll() is None)
    processes["parameter_estimator"].kill()
    processes["parameter_estimator"].wait()


def test_a_restarted_estimator_carries_on_and_counts_nothing_twice(client, runs):
    beliefs = client.hear(topics.BELIEF)
    command = client.processes["parameter_estimator"].args
    successor = client.processes["successor"] = subprocess.Popen(
        [sys.executable, "-c", SUCCESSOR, *command[command.index("--ros-args") :]],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    successor.stdout.readline()
    handle = client.send(seconds=12.0)
    client.until(lambda: beliefs and beliefs[-1].last_sample > 5)
    kill(client, "parameter_estimator")
    successor.stdin.write(b"\n")
    successor.stdin.close()
    _, result = client.result(handle)
    assert result.stop_reason in ("time_budget", "converged"), result.stop_detail
    client.until(lambda: beliefs[-1].last_sample == result.robot_seconds)

    robot, live = load_robot("panda", fix=[FIX]), read_estimate(runs / "run").belief
    assert live.mean == beliefs[-1].mean.tolist()
    estimator = robot.estimator(robot.prior())
    estimator.add(read_recording(runs / "run"))
    offline = estimator.update()
    # Counting the first 5 s twice would narrow the median spread to about 0.84, and losing it widen that to 1.2.
    learned = offline.std < 0.5 * robot.space.prior_std
    ratios = np.sqrt(np.diag(live.covariance))[learned] / offline.std[learned]
    distances = np.abs(live.mean - offline.mean)[learned] / offline.std[learned]
    assert 0.88 < np.median(ratios) < 1.15 and np.median(distances) < 1
    assert identify(runs / "run", "--prior", runs / "run", "--out", runs / "twice") == 2


def test_the_recorder_writes_the_results_when_the_gateway_is_killed(client, runs):
    batches, folder = client.hear(topics.OBSERVATIONS), runs / "run-2"
    earlier = {status.run_id for status in client.statuses}
    client.send()
    client.until(lambda: batches and batches[-1].run_id not in earlier and batches[-1].time[-1] > 3.5)
    kill(client, "gateway")
    client.until((folder / "estimate.json").exists)
    estimate = read_estimate(folder)
    assert estimate.stop_reason == "node_lost" and estimate.validation and (folder / "report.html").is_file()
    assert read_recording(folder).time[-1] > batches[-1].time[-1] - 1
    assert estimate.parameters["payload.mass"].identified


def test_a_killed_recorder_leaves_its_samples_and_its_belief(start_stack, tmp_path):
    client = start_stack(fix=FIX, out=str(folder := tmp_path / "run"))
    heartbeats = client.hear(topics.HEARTBEAT)
    client.send()

    def taken_in():
        return max((each.last_sample for each in heartbeats if each.node == "recorder"), default=0)

    client.until(lambda: taken_in() > 3.5 and (folder / "checkpoint.json").exists())
    kill(client, "recorder")
    recorded = read_recording(folder)
    assert recorded.time[-1] >= taken_in() and len(recorded) > 900 * recorded.time[-1]
    assert 0 < read_estimate(folder).robot_seconds <= recorded.time[-1]
    assert identify(folder, "--out", tmp_path / "fit") == 0
    assert identify(folder, "--prior", folder, "--out", tmp_path / "twice") == 2
    for simulated in (folder, tmp_path / "fit"):
        with pytest.raises(QoedError, match="simulated run"):
            identified_payload(simulated)
