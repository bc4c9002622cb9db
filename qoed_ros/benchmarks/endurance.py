"""`python -m qoed_ros.benchmarks.endurance ROBOT [minutes:=30] [NAME:=VALUE]...`: a long run with no stop rule,
in which a base keeps driving under `watch`.

It prints how each node's memory and the time of an update grow, and the rates that the stack keeps up. The other
arguments are the launch file's. `speed` is as high as the computer allows; `speed:=1` gives the rates in real time.
The exit status is 1 if the run ends early or anything grows by more than its limit.
"""

from __future__ import annotations

import argparse
import importlib
import math
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import rclpy
import yaml
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from qoed_core.arrays import Array
from qoed_core.errors import QoedError
from qoed_core.robots.loading import load_robot
from qoed_msgs.msg import ParameterBelief, RunStatus
from qoed_ros import topics
from qoed_ros.processes import started
from qoed_ros.stack import ARGUMENTS, EXIT_SIGNALS, GATEWAY, RECORDER, Stack, confine

MOST_MEMORY_GROWTH = 0.1
MOST_UPDATE_GROWTH = 0.25  # The time of an update varies with the motion and with the computer's other work.
_SETTLING = 300.0  # s of robot time, or half of a shorter run
_PROGRESS = 60.0  # s of robot time
_COMMAND_TYPES = ("trajectory_msgs/", "geometry_msgs/")


class Rate:
    """Of some messages, from the first of them to the last."""

    def __init__(self) -> None:
        self._count = 0
        self._first = self._last = (0.0, 0.0)

    def count(self, robot_time: float) -> None:
        self._last = robot_time, time.monotonic()
        self._first, self._count = self._first if self._count else self._last, self._count + 1

    def __str__(self) -> str:
        robot, real = (last - first for first, last in zip(self._first, self._last, strict=True))
        if not robot > 0:
            return "too few to tell"
        return f"{(self._count - 1) / robot:.2f} a robot second, {(self._count - 1) / real:.2f} a real second"


class Probe:
    """Listens to a run.

    Attributes:
        memory: rows of robot time and each node's resident megabytes.
        updates: rows of robot time, processor seconds, and how far the robot had gone on when the belief came.
    """

    def __init__(self, node: Node, processes: Mapping[str, subprocess.Popen[bytes]]) -> None:
        self._node, self._processes = node, processes
        self.status = RunStatus()
        self.memory: list[list[float]] = []
        self.updates: list[tuple[float, float, float]] = []
        self.decisions, self.commands, self.beliefs = Rate(), Rate(), Rate()
        self.began = self.ended = math.nan
        self.recorder_peak = 0.0
        self._sampled = self._shown = 0.0
        self._counted: set[str] = set()
        for topic, callback in (
            (topics.STATUS, self._on_status),
            (topics.BELIEF, self._on_belief),
            (topics.MOTION, self._on_decision),
        ):
            node.create_subscription(topic.type, topic.name, callback, topic.qos)

    def _on_status(self, status: RunStatus) -> None:
        self.status, seconds = status, status.last_sample
        if status.phase >= RunStatus.WRITING:
            self.recorder_peak = max(self.recorder_peak, _resident(self._processes[RECORDER]))
        elif seconds > self._sampled:
            self._sampled, self.ended = seconds + 0.5, time.monotonic()
            self.began = self.began if self.memory else self.ended
            self.memory.append([seconds, *map(_resident, self._processes.values())])
            self._count_commands()
        if seconds >= self._shown + _PROGRESS:
            self._shown += _PROGRESS
            sizes = " ".join(f"{size:.0f}" for size in self.memory[-1][1:])
            print(f"{seconds:.0f} s after {self.ended - self.began:.0f} s of real time. MB: {sizes}", file=sys.stderr)

    def _count_commands(self) -> None:
        """Listen to whatever the gateway commands its driver on."""
        node = self._node
        if self._counted or (GATEWAY, node.get_namespace()) not in node.get_node_names_and_namespaces():
            return
        for name, (type_name, *_) in node.get_publisher_names_and_types_by_node(GATEWAY, node.get_namespace()):
            if type_name.startswith(_COMMAND_TYPES) and "/qoed/" not in name:
                module, _, kind = type_name.replace("/", ".").rpartition(".")
                qos = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
                node.create_subscription(getattr(importlib.import_module(module), kind), name, self._on_command, qos)
                self._counted.add(name)

    def _on_belief(self, belief: ParameterBelief) -> None:
        lag = max(self.status.last_sample - belief.last_sample, 0.0)
        self.updates.append((belief.last_sample, belief.cpu_seconds, lag))
        self.beliefs.count(belief.last_sample)

    def _on_decision(self, _: object) -> None:
        self.decisions.count(max(self.status.last_sample, 0.0))

    def _on_command(self, _: object) -> None:
        self.commands.count(max(self.status.last_sample, 0.0))


def _resident(process: subprocess.Popen[bytes]) -> float:
    """In megabytes; zero once it has exited."""
    with suppress(OSError):
        return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * resource.getpagesize() / 1e6
    return 0.0


def early_and_late(rows: Array) -> tuple[Array, Array]:
    """The rows, whose first column is time, of the last fifth of the settling time and of as long at the end."""
    times = rows[:, 0]
    settled = min(_SETTLING, times[-1] / 2)
    return rows[(times > 0.8 * settled) & (times <= settled), 1:], rows[times > times[-1] - 0.2 * settled, 1:]


def report(probe: Probe, names: tuple[str, ...]) -> bool:
    """Print the measurements, and say whether they are within the limits."""
    memory, updates = np.array(probe.memory), np.array(probe.updates)
    seconds, real = memory[-1, 0], probe.ended - probe.began
    settled = min(_SETTLING, seconds / 2)
    print(f"{seconds:.0f} s of robot time in {real:.0f} s, {seconds / real:.2f} times real time.\n")
    before = early_and_late(memory)[0].max(axis=0)
    after, end = memory[memory[:, 0] > settled, 1:].max(axis=0), memory[-1, 1:]
    print(f"{'Resident MB':<22}{f'peak near {settled:.0f} s':>17}{'peak after':>12}{'end':>8}{'growth':>9}")
    for name, first, most, last in zip(names, before, after, end, strict=True):
        print(f"{name:<22}{first:>17.1f}{most:>12.1f}{last:>8.1f}{most / first - 1:>+9.1%}")
    if probe.recorder_peak:
        print(f"The recorder reached {probe.recorder_peak:.0f} MB as it wrote the results.")

    early, late = (np.median(rows[:, 0]) for rows in early_and_late(updates))
    print(f"\nAn update's median processor time: {early:.3f} s near {settled:.0f} s, {late:.3f} s at the end, ", end="")
    print(f"{late / early - 1:+.0%}.")
    median, high, most = np.quantile(updates[:, 2], [0.5, 0.95, 1.0])
    print(f"A new belief lags the robot by {median:.2f} s (95%: {high:.2f} s, most: {most:.2f} s) of robot time.")
    print(f"Policy decisions: {probe.decisions}.\nGateway commands: {probe.commands}.")
    print(f"Belief updates: {probe.beliefs}.")
    return bool((after / before).max() - 1 <= MOST_MEMORY_GROWTH and late / early - 1 <= MOST_UPDATE_GROWTH)


def run(robot: str, minutes: float, arguments: Mapping[str, str], scratch: Path) -> int:
    """The run folder goes to `scratch` too, unless `out` is given."""
    if not minutes >= 1:
        raise QoedError(f"minutes is {minutes:g}. Give 1 or more.")
    endless = load_robot(robot, overrides={"stop": {"uncertainty": 0.0, "prediction_error": 0.0}}).profile
    (profile := scratch / "profile.yaml").write_text(yaml.safe_dump(msgspec.to_builtins(endless), sort_keys=False))
    fixed = {"robot": str(profile), "sim": "true", "autostart": "true", "seconds": str(60 * minutes)}
    stack = Stack.of({"speed": "100", "out": str(scratch / "run"), "watch": "true", **arguments, **fixed})
    confine()
    for number in EXIT_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node, executor = rclpy.create_node("endurance", namespace=stack.namespace), SingleThreadedExecutor()
    executor.add_node(node)
    with started(stack, ["--log-level", "warn"]) as processes:
        probe = Probe(node, processes)
        with suppress(KeyboardInterrupt):
            while probe.status.phase != RunStatus.FINISHED and all(each.poll() is None for each in processes.values()):
                executor.spin_once(timeout_sec=0.1)
    node.destroy_node()
    rclpy.shutdown()
    status = probe.status
    print(f"{status.stop_reason or 'The run did not end'}: {status.stop_detail}")
    if status.last_sample < 30 or not probe.updates:
        return 1
    passed = report(probe, tuple(processes)) and status.stop_reason == "time_budget"
    limits = f"{MOST_MEMORY_GROWTH:.0%} for memory and {MOST_UPDATE_GROWTH:.0%} for an update"
    print(f"\n{'Passed' if passed else 'Failed'}. The run must last its time, and the limits on growth are {limits}.")
    return int(not passed)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m qoed_ros.benchmarks.endurance", description=__doc__)
    parser.add_argument("robot", help=ARGUMENTS["robot"])
    parser.add_argument("arguments", nargs="*", metavar="NAME:=VALUE", help="minutes, or as for the launch file")
    options = parser.parse_args()
    try:
        given = dict(text.split(":=", 1) for text in options.arguments)
        minutes = float(given.pop("minutes", 30))
    except ValueError:
        parser.error("give arguments as NAME:=VALUE, and a number for minutes")
    try:
        with tempfile.TemporaryDirectory(prefix="qoed-endurance-") as scratch:
            return run(options.robot, minutes, given, Path(scratch))
    except QoedError as error:
        print(f"qoed: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
