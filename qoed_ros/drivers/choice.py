"""Which adapter a kind of robot takes."""

from __future__ import annotations

from rclpy.node import Node

from qoed_core.errors import QoedError
from qoed_core.robots.arm import Arm
from qoed_core.robots.robot import Robot
from qoed_ros.drivers.driver import Driver, SampleCallback
from qoed_ros.drivers.franka import FrankaDriver


def connect(node: Node, robot: Robot, on_sample: SampleCallback) -> Driver:
    if isinstance(robot, Arm):
        return FrankaDriver(node, robot, on_sample)
    raise QoedError(f"No driver adapter exists for {robot.profile.name}. Give an arm, such as panda or fr3.")
