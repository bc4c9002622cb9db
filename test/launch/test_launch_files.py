"""Each launch file against its sim bridge, under `launch_testing`."""

import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("launch_ros", reason="needs launch_ros, which has no wheel: use an installed ROS 2 or the image")
pytest.importorskip("launch_testing", reason="needs launch_testing: install package.xml's test dependencies")
pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")

SCENARIO = Path(__file__).with_name("explore_scenario.py")
LAUNCH_FILES = sorted(path.name for path in (Path(__file__).parents[2] / "launch").glob("*.launch.py"))


@pytest.mark.parametrize("file", LAUNCH_FILES)
def test_a_launched_stack_serves_goals_and_shuts_down_cleanly(file, tmp_path):
    command = [sys.executable, "-m", "launch_testing.launch_test", SCENARIO, f"file:={file}", f"runs:={tmp_path}"]
    subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, check=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run", "run-2"]
