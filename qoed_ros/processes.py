"""Running a stack's installed executables where there is no `ros2 launch`."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ament_index_python.packages import get_package_prefix

from qoed_ros.stack import EXIT_SECONDS, PACKAGE, Stack


def executable_path(name: str) -> Path:
    return Path(get_package_prefix(PACKAGE), "lib", PACKAGE, name)


@contextmanager
def started(stack: Stack, extra: Sequence[str] = ()) -> Iterator[dict[str, subprocess.Popen[bytes]]]:
    """A process for each executable. At the end they are interrupted and, if they then do not exit, killed."""
    processes: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for name in stack.executables:
            # Python would answer a Ctrl-C during its imports with a traceback.
            command = ["env", "--ignore-signal=INT", str(executable_path(name))]
            processes[name] = subprocess.Popen([*command, "--ros-args", *stack.ros_arguments, *extra])
        yield processes
    finally:
        deadline = time.monotonic() + EXIT_SECONDS
        for process in processes.values():
            process.terminate()
        while time.monotonic() < deadline and any(process.poll() is None for process in processes.values()):
            time.sleep(0.05)
        for process in processes.values():
            process.kill()
            process.wait()
