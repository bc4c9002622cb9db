"""A stack as a launch description."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from qoed_core.errors import QoedError, UnknownName
from qoed_ros.stack import ARGUMENTS, ESTIMATOR, EXIT_SECONDS, PACKAGE, Stack, confine

_LAUNCH_OWN = ("launch-prefix", "launch-prefix-filter", "emulate_tty", "sigterm_timeout", "sigkill_timeout")


def describe_launch(robot: str) -> LaunchDescription:
    """`robot` is the default."""
    arguments = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in ARGUMENTS.items()]
    return LaunchDescription([*arguments, OpaqueFunction(function=_start, args=[robot])])


def _start(context: LaunchContext, robot: str) -> list[Any]:
    _refuse_unknown_arguments(context)
    stack = Stack.of({name: context.launch_configurations[name] for name in ARGUMENTS}, robot)
    if stack.settings.sim:
        confine()
    nodes = [
        Node(
            package=PACKAGE,
            executable=executable,
            ros_arguments=stack.ros_arguments,
            output="screen",
            sigterm_timeout=str(EXIT_SECONDS),
            respawn=executable == ESTIMATOR,
            on_exit=None if executable == ESTIMATOR else _end,
        )
        for executable in stack.executables
    ]
    if stack.spawner:
        spawner = {"package": "controller_manager", "executable": "spawner", "arguments": list(stack.spawner)}
        nodes.append(Node(**spawner, namespace=stack.namespace, output="screen"))
    if stack.settings.stand_in:
        return [LogInfo(msg=f"The stand-in's namespace is {stack.namespace}."), *nodes]
    action = f"{stack.namespace.rstrip('/')}/qoed/explore"
    return [LogInfo(msg=f"The action is {action}, and the belief is beside it."), *nodes]


def _refuse_unknown_arguments(context: LaunchContext) -> None:
    """Launch would ignore a mistyped `dry_run`. The command line of a file that includes ours is not ours to judge."""
    file = Path(context.locals.current_launch_file_path)
    if {PACKAGE, file.name} <= set(sys.argv) or file.resolve() in [Path(word).resolve() for word in sys.argv]:
        for name, _, _ in (argument.partition(":=") for argument in context.argv):
            if name not in (*ARGUMENTS, *_LAUNCH_OWN):
                raise UnknownName("launch argument", name, ARGUMENTS)


def _end(exited: Any, context: LaunchContext) -> list[Any]:
    """Only an exception makes `ros2 launch` exit with a failure."""
    if context.is_shutdown:
        return []
    if exited.returncode:
        raise QoedError(f"{exited.process_name} failed. Its reason is above.")
    return [Shutdown(reason="the run is over")]
