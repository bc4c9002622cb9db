"""Which adapter a kind of robot takes."""

from __future__ import annotations

from qoed_core.robots.arm import Arm
from qoed_core.robots.robot import Robot
from qoed_core.robots.skid_steer import SkidSteer
from qoed_ros.drivers.clearpath import ClearpathDriver
from qoed_ros.drivers.driver import Driver, Link
from qoed_ros.drivers.franka import FrankaDriver


def connect(link: Link, robot: Robot) -> Driver:
    if isinstance(robot, Arm):
        return FrankaDriver(link, robot)
    assert isinstance(robot, SkidSteer)
    return ClearpathDriver(link, robot)
