"""`python -m qoed_ros.demo ROBOT [NAME:=VALUE]...`: the nodes explore a simulated robot and leave a run folder."""

from __future__ import annotations

import argparse
import signal
import subprocess
import sys
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from qoed_core.errors import QoedError
from qoed_core.results.estimate import read_estimate
from qoed_core.results.run_folder import REPORT
from qoed_core.results.wording import payload_first, rounded, verdict
from qoed_msgs.msg import RunStatus
from qoed_ros.processes import started
from qoed_ros.stack import ARGUMENTS, ESTIMATOR, EXIT_SIGNALS, GATEWAY, Stack, confine
from qoed_ros.topics import STATUS

_PHASES = ("Starting the nodes", "Starting the nodes", "Exploring", "Coming to rest", "Writing the results", "Done")
_SHOWN_PARAMETERS = 4
_LOGGED_SECONDS = 5.0


class Watcher:
    """Shows the gateway's status: as a bar on a terminal, and as a line now and then anywhere else."""

    def __init__(self, progress: Progress) -> None:
        self.status = RunStatus()
        self._progress, self._task = progress, progress.add_task(_PHASES[0], total=None, detail="")
        self._logged = 0.0

    def show(self, status: RunStatus) -> None:
        self.status, seconds = status, max(status.last_sample, 0.0)
        phase, detail = _PHASES[status.phase], f"{seconds:.0f} s of at most {status.seconds:g}, motion {status.motions}"
        self._progress.update(self._task, description=phase, total=status.seconds, completed=seconds, detail=detail)
        if not self._progress.console.is_terminal and seconds >= self._logged + _LOGGED_SECONDS:
            self._logged += _LOGGED_SECONDS
            print(f"{phase}: {detail}", file=sys.stderr)


def keep_running(processes: dict[str, subprocess.Popen[bytes]]) -> bool:
    """Start the estimator again if it was killed, and say whether every node is running."""
    codes = {name: process.poll() for name, process in processes.items()}
    if (codes[ESTIMATOR] or 0) < 0:
        processes[ESTIMATOR], codes[ESTIMATOR] = subprocess.Popen(processes[ESTIMATOR].args), None
    return all(code is None for code in codes.values())


def run(stack: Stack) -> int:
    confine()
    signals: list[int] = []
    for number in EXIT_SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node, executor = rclpy.create_node("demo", namespace=stack.namespace), SingleThreadedExecutor()
    executor.add_node(node)
    print(f"A simulated {stack.settings.robot} and its nodes are starting in {stack.namespace}.", file=sys.stderr)
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[detail]}")
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as progress:
        watcher = Watcher(progress)
        node.create_subscription(STATUS.type, STATUS.name, watcher.show, STATUS.qos)
        with started(stack, ["--log-level", "warn"]) as processes:
            while not signals and keep_running(processes):
                executor.spin_once(timeout_sec=0.1)
            failed = [name for name, process in processes.items() if process.returncode]
            processes[GATEWAY].terminate()
            while processes[GATEWAY].poll() is None and watcher.status.phase != RunStatus.FINISHED:
                executor.spin_once(timeout_sec=0.1)
    node.destroy_node()
    rclpy.shutdown()
    if failed and not signals and failed != [GATEWAY]:
        print(f"qoed: {', '.join(failed)} exited with a failure.", file=sys.stderr)
    if watcher.status.run_folder:
        summarise(Path(watcher.status.run_folder))
    return 128 + signals[0] if signals else int(bool(failed) or not watcher.status.run_folder)


def summarise(folder: Path) -> None:
    estimate = read_estimate(folder)
    identified = [name for name in payload_first(estimate) if estimate.parameters[name].identified]
    print(f"Stopped after {estimate.robot_seconds:.1f} s. {estimate.stop_detail}")
    print(f"{len(identified)} of {len(estimate.parameters)} parameters are identified. {verdict(estimate)}")
    for name in identified[:_SHOWN_PARAMETERS]:
        each = estimate.parameters[name]
        value, low, high = (rounded(number, each.std) for number in (each.value, *each.interval95))
        truth = f", truth {rounded(estimate.truth[name], each.std)}" if estimate.truth else ""
        print(f"  {name} = {value} {each.unit} (95%: {low} to {high}{truth})")
    for warning in estimate.warnings:
        print(f"Warning: {warning}")
    print(folder / REPORT)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m qoed_ros.demo", description=__doc__)
    parser.add_argument("robot", help=ARGUMENTS["robot"])
    parser.add_argument("arguments", nargs="*", metavar="NAME:=VALUE", help="as for the launch file")
    options = parser.parse_args()
    if bad := [text for text in options.arguments if ":=" not in text]:
        parser.error(f"{bad[0]} is not of the form NAME:=VALUE")
    given = dict(text.split(":=", 1) for text in options.arguments)
    try:
        return run(Stack.of({**given, "robot": options.robot, "sim": "true", "autostart": "true"}))
    except QoedError as error:
        print(f"qoed: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
