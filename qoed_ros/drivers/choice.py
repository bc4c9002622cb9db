"""Which adapter a kind of robot takes."""

from __future__ import annotations

from qoed_core.errors import QoedError
from qoed_core.robots.arm import Arm
from qoed_core.robots.robot import Robot
from qoed_ros.drivers.driver import Driver, Link
from qoed_ros.drivers.franka import FrankaDriver


def connect(link: Link, robot: Robot) -> Driver:
    if isinstance(robot, Arm):
        return FrankaDriver(link, robot)
    raise QoedError(f"No driver adapter exists for {robot.profile.name}. Give an arm, such as panda or fr3.")
