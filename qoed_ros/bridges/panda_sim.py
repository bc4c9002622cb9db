"""A simulated Panda or FR3 behind the topics of franka_ros2 and its `joint_trajectory_controller`."""

from __future__ import annotations

import numpy as np
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from qoed_core.errors import QoedError
from qoed_core.robots.arm import Arm
from qoed_core.simulation.arm import SimulatedArm
from qoed_core.simulation.arm_driver import SimulatedArmDriver
from qoed_ros.bridges.bridge import Bridge
from qoed_ros.conversion import nanoseconds, packed, stamp, waypoints
from qoed_ros.drivers.franka import STATE_DEPTH, command_topic
from qoed_ros.stack_node import run_node


def take_trajectory(driver: SimulatedArmDriver, message: JointTrajectory) -> None:
    """Follow it, unless Humble's controller or Jazzy's would reject it.

    Unlike them, this also rejects points without velocities or accelerations, which the gateway never sends.
    """
    joints = driver.arm.joints
    if sorted(message.joint_names) != sorted(joints):
        raise QoedError(f"Its joints must be {', '.join(joints)}.")
    if any(point.effort for point in message.points):
        raise QoedError("Its points must have no effort.")
    time, *parts = waypoints(message)
    order = [message.joint_names.index(joint) for joint in joints]
    position, velocity, acceleration = (part[:, order] for part in parts)
    driver.follow(time, position, velocity, acceleration, nanoseconds(message.header.stamp))


class PandaSim(Bridge):
    simulator: SimulatedArm

    def __init__(self) -> None:
        super().__init__("panda_sim")
        if not isinstance(self.robot, Arm):
            raise QoedError(f"panda_sim cannot simulate {self.robot.profile.name}. Give an arm, such as panda or fr3.")
        names, rng = self.robot.profile.driver, np.random.default_rng(self.settings.seed)
        self._driver = SimulatedArmDriver(self.simulator, self.epoch, rng, freezes=names.freezes)
        self._state = JointState()
        self._states = self.create_publisher(JointState, names.joint_states, STATE_DEPTH)
        self.create_subscription(JointTrajectory, command_topic(self.robot), self._on_trajectory, 10)

    def advance(self, seconds: float) -> None:
        state = self._state
        for time, names, *parts in self._driver.advance(seconds):
            state.header.stamp, state.name = stamp(time), names
            state.position, state.velocity, state.effort = map(packed, parts)
            self._states.publish(state)

    def inject(self, fault: str) -> None:
        self._driver.inject(fault)

    def _on_trajectory(self, message: JointTrajectory) -> None:
        try:
            take_trajectory(self._driver, message)
        except QoedError as error:
            self.get_logger().error(f"A trajectory was rejected. {error}")


def main() -> int:
    return run_node(PandaSim)
