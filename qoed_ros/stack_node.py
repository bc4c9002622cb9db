"""What every process of a stack does alike: parameters, signals and the loop."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.signals import SignalHandlerOptions
from threadpoolctl import threadpool_limits

from qoed_core.errors import QoedError
from qoed_core.safety.watchdog import Watchdog
from qoed_ros.settings import DESCRIPTIONS, Settings
from qoed_ros.stack import EXIT_SIGNALS, confine, is_simulated
from qoed_ros.topics import Topic

TICK = 0.05  # s of real time


class StackNode(Node):
    """
    Attributes:
        single_run: whether the stack starts one run by itself, and then exits.
        interrupted: whether one of `EXIT_SIGNALS` has come, or the process that started this one has died. The node
            goes on until the robot is safe.
        exit_code: setting it ends the process.
    """

    def __init__(self, name: str, tick: float = TICK) -> None:
        self._parent = os.getppid()
        super().__init__(name)
        self.settings = Settings.of({key: self._declare(key, text) for key, text in DESCRIPTIONS.items()})
        self.robot, self.prior = self.settings.load()
        if self.settings.sim and not is_simulated(self.get_namespace()):
            raise QoedError(
                f"sim:=true is refused in the namespace {self.get_namespace()}, where a real driver may be. "
                "Use the launch file, or a namespace that ends in sim_ and eight hexadecimal digits."
            )
        if not self.settings.sim and self.get_parameter("use_sim_time").value:
            raise QoedError("A live run is refused on simulated time. Leave use_sim_time false.")
        self.single_run = self.settings.preflight or (self.settings.sim and self.settings.autostart)
        self.interrupted = False
        self.exit_code: int | None = None
        self.watchdog = Watchdog()
        self.create_timer(tick, self._tick)

    def advertise(self, topic: Topic) -> Publisher:
        return self.create_publisher(topic.type, topic.name, topic.qos)

    def listen(self, topic: Topic, callback: Callable[[Any], None]) -> None:
        self.create_subscription(topic.type, topic.name, callback, topic.qos)

    def tick(self) -> None:
        """Called at a steady rate of real time."""

    def spin(self, executor: SingleThreadedExecutor) -> None:
        while self.exit_code is None:
            executor.spin_once()

    def _tick(self) -> None:
        if os.getppid() != self._parent:
            self.interrupted = True
        self.watchdog.tick(time.monotonic())
        self.tick()

    def _declare(self, name: str, description: str) -> object:
        default = getattr(Settings(), name)
        descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
        return self.declare_parameter(name, "" if default == () else default, descriptor).value


def run_node(make: Callable[[], StackNode]) -> int:
    """Run a node until it sets its exit code. In a simulated namespace it stays on loopback."""
    if any("__ns:=" in argument and is_simulated(argument) for argument in sys.argv):
        confine()
    threadpool_limits(1)
    # ROS's own log files are off, since a slow disk must not hold up the gateway.
    arguments = [*sys.argv, "--ros-args", "--disable-external-lib-logs"]
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make()
    except QoedError as error:
        print(f"qoed: {error}", file=sys.stderr)
        return 2
    for number in EXIT_SIGNALS:
        signal.signal(number, lambda *_: setattr(node, "interrupted", True))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    node.spin(executor)
    # Python restores the default handlers as it exits, and the launch's own signal would then kill the process.
    for number in EXIT_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    node.destroy_node()
    rclpy.shutdown()
    return node.exit_code or 0
