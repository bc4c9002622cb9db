"""The demo as a user runs it, and the launch file where `launch_ros` is installed."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")

from qoed_core.logs.recording import read_recording

DEMO = [sys.executable, "-m", "qoed_ros.demo"]
LAUNCH_FILE = Path(__file__).parents[2] / "launch/panda.launch.py"


def test_ctrl_c_stops_an_fr3_writes_its_results_and_leaves_no_process(tmp_path):
    command = [*DEMO, "fr3", "speed:=4", "fix:=*_link*", "tolerances:=payload.mass=0.005"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as demo:
        assert any(line.startswith("Exploring") for line in demo.stderr)
        os.killpg(demo.pid, signal.SIGINT)
        output, errors = demo.communicate(timeout=90)
    assert demo.returncode == 130 and "Traceback" not in errors
    report = Path(output.splitlines()[-1])
    assert report.is_file() and report.parents[1] == tmp_path / "runs"
    estimate = json.loads(report.with_name("estimate.json").read_text())
    assert (estimate["robot"], estimate["stop_reason"]) == ("fr3", "interrupted")
    velocities = read_recording(report.with_name("recording")).columns([f"fr3_joint{n}/velocity" for n in range(1, 8)])
    assert abs(velocities[-25:].mean(axis=0)).max() < 0.06 < abs(velocities).max()
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.pid, 0)


def test_nodes_whose_launcher_is_killed_stop_the_run_and_exit(tmp_path):
    command = [*DEMO, "panda", "speed:=4", "fix:=*_link*", "watch:=true", "out:=run"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as demo:
        assert any(line.startswith("Exploring") for line in demo.stderr)
        demo.kill()
        demo.communicate(timeout=90)  # Every node holds the pipe open until it exits.
    assert json.loads((tmp_path / "run/estimate.json").read_text())["stop_reason"] == "interrupted"


def test_the_launch_file_runs_to_its_end(tmp_path):
    pytest.importorskip("ros2launch", reason="needs ros2launch, which has no wheel")
    arguments = ["sim:=true", "seconds:=6", "speed:=4", "namespace:=left", "out:=run"]
    launched = subprocess.run(["ros2", "launch", "qoed", "panda.launch.py", *arguments], cwd=tmp_path, timeout=120)
    assert launched.returncode == 0
    assert json.loads((tmp_path / "run/estimate.json").read_text())["stop_reason"] == "time_budget"


@pytest.mark.parametrize(
    ("file", "argument", "words"),
    [
        (["qoed", "panda.launch.py"], "dryrun:=true", "Unknown launch argument 'dryrun'"),
        ([str(LAUNCH_FILE)], "enabled_topic:=x", "Unknown launch argument 'enabled_topic'"),
        (["qoed", "panda.launch.py"], "emulate_tty:=true", "A live run is refused"),
        (["panda.launch.xml"], "theirs:=1", "A live run is refused"),
    ],
)
def test_a_mistyped_launch_argument_is_refused_unless_it_is_an_including_file_s(tmp_path, file, argument, words):
    pytest.importorskip("ros2launch", reason="needs ros2launch, which has no wheel")
    (tmp_path / "panda.launch.xml").write_text(f'<launch><arg name="theirs"/><include file="{LAUNCH_FILE}"/></launch>')
    command = ["ros2", "launch", *file, argument]
    launched = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert launched.returncode and words in launched.stdout + launched.stderr
