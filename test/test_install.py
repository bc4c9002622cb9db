"""The two installs: pip alone gives the `qoed` command, and colcon gives the nodes and messages."""

import ast
import json
import os
import shutil
import subprocess
import sys
import uuid
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    result = subprocess.run([str(part) for part in command], capture_output=True, text=True, timeout=180, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository that holds the working tree as it is now, so that pip leaves nothing in the real one."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-verify", "--no-gpg-sign", "--message", "Snapshot")
    return copy


@pytest.fixture(scope="module", params=["{}", "git+file://{}"], ids=["folder", "git"])
def installed(request, checkout, tmp_path_factory):
    target = tmp_path_factory.mktemp("target")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation"]
    # `colcon test` sets COLCON, which would turn this into the ROS install.
    environment = {name: value for name, value in os.environ.items() if name != "COLCON"}
    run(*pip, "--target", target, request.param.format(checkout), env=environment)
    return target


def test_pip_installs_every_file_and_one_command(installed, checkout):
    assert files_under(installed / "qoed_core") == files_under(checkout / "qoed_core")
    assert [path.name for path in (installed / "bin").iterdir()] == ["qoed"]


def test_the_command_works_from_another_folder(installed, tmp_path):
    environment = {"PATH": str(installed / "bin"), "PYTHONPATH": str(installed), "HOME": str(Path.home())}
    assert "explore" in run("qoed", "--help", cwd=tmp_path, env=environment)
    run("qoed", "explore", "panda", "--seconds", "6", "--out", "run", cwd=tmp_path, env=environment)
    assert json.loads((tmp_path / "run/estimate.json").read_text())["parameters"]["payload.mass"]["std"] > 0
    assert (tmp_path / "run/report.html").is_file()


def test_the_core_imports_only_what_pip_installs_and_so_no_ros(installed):
    (distribution,) = metadata.distributions(path=[str(installed)])
    declared = {canonicalize_name(Requirement(line).name) for line in distribution.requires}
    providers = metadata.packages_distributions()
    imported = set()
    for source in (installed / "qoed_core").rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes(), feature_version=(3, 10))):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    third_party = imported - sys.stdlib_module_names - {"qoed_core"}
    undeclared = {
        name for name in third_party if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    }
    assert not undeclared


TALKER = """
import sys, rclpy
from qoed_msgs.msg import Tolerance
rclpy.init()
node = rclpy.create_node("talker")
publisher = node.create_publisher(Tolerance, sys.argv[1], 1)
node.create_timer(0.05, lambda: publisher.publish(Tolerance(parameter="payload.mass", half_width=0.01)))
rclpy.spin(node)
"""
LISTENER = """
import sys, rclpy
from qoed_msgs.msg import Tolerance
rclpy.init()
node, heard = rclpy.create_node("listener"), rclpy.Future()
node.create_subscription(Tolerance, sys.argv[1], heard.set_result, 1)
rclpy.spin_until_future_complete(node, heard, timeout_sec=30)
print(heard.result().parameter, heard.result().half_width)
"""


def test_a_generated_message_crosses_between_processes():
    pytest.importorskip("qoed_msgs.msg._tolerance", reason="needs the colcon install: use scripts/in-workspace")
    topic = f"/test_{uuid.uuid4().hex}"
    loopback = {**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1"}
    with subprocess.Popen([sys.executable, "-c", TALKER, topic], env=loopback) as talker:
        try:
            assert run(sys.executable, "-c", LISTENER, topic, env=loopback).split() == ["payload.mass", "0.01"]
        finally:
            talker.terminate()
