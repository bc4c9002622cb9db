"""A simulated Panda or FR3 behind the topics of franka_ros2 and its `joint_trajectory_controller`."""

from __future__ import annotations

import numpy as np
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from qoed_core.errors import QoedError
from qoed_core.exploration.motion import Motion
from qoed_core.logs.log import Log
from qoed_core.robots.arm import Arm
from qoed_core.simulation.arm import SimulatedArm
from qoed_ros.bridges.bridge import Bridge
from qoed_ros.conversion import nanoseconds, packed, stamp, waypoints
from qoed_ros.drivers.franka import STATE_DEPTH, STATE_TOPIC, command_topic
from qoed_ros.stack_node import run_node

_RESTING_SPEED = 1.2e-7  # rad/s: the controller's test of the last point, a float's epsilon


def take_trajectory(arm: SimulatedArm, message: JointTrajectory, now: int) -> None:
    """Follow it, unless Humble's controller or Jazzy's would reject it. `now` is the arm's time in nanoseconds.

    Unlike them, this also rejects points without velocities or accelerations, which the gateway never sends.
    """
    if sorted(message.joint_names) != sorted(arm.joints):
        raise QoedError(f"Its joints must be {', '.join(arm.joints)}.")
    if any(point.effort for point in message.points):
        raise QoedError("Its points must have no effort.")
    time, *parts = waypoints(message)
    order = [message.joint_names.index(joint) for joint in arm.joints]
    position, velocity, acceleration = (part[:, order] for part in parts)
    if (np.diff(time) <= 0).any():
        raise QoedError("Its times must be strictly increasing.")
    if np.abs(velocity[-1]).max() > _RESTING_SPEED:
        raise QoedError("Its last point must be at rest.")
    if start := nanoseconds(message.header.stamp):
        time = time + (start - now) / 1e9
    if time[-1] <= 0:
        raise QoedError("It ends in the past.")
    if time[0] < 0:
        whole = Motion(arm.joints, time - time[0], position, velocity, acceleration)
        remaining = np.append(0, time[time > 0])
        position, velocity, acceleration = whole.sample(remaining - time[0]).swapaxes(1, 2)
        time = remaining
    arm.follow(time, position, velocity, acceleration)


class PandaSim(Bridge):
    simulator: SimulatedArm

    def __init__(self) -> None:
        super().__init__("panda_sim")
        if not isinstance(self.robot, Arm):
            raise QoedError(f"panda_sim cannot simulate {self.robot.profile.name}. Give an arm, such as panda or fr3.")
        self._state = JointState(name=self.simulator.joints)
        self._states = self.create_publisher(JointState, STATE_TOPIC, STATE_DEPTH)
        self.create_subscription(JointTrajectory, command_topic(self.robot), self._on_trajectory, 10)

    def publish(self, log: Log) -> None:
        state = self._state
        for time, row in zip(log.time.tolist(), log.values, strict=True):
            state.header.stamp = stamp(self.on_clock(time))
            state.position, state.velocity, state.effort = map(packed, row.reshape(3, -1))
            self._states.publish(state)

    def _on_trajectory(self, message: JointTrajectory) -> None:
        try:
            take_trajectory(self.simulator, message, self.on_clock(self.simulator.time))
        except QoedError as error:
            self.get_logger().error(f"A trajectory was rejected. {error}")


def main() -> int:
    return run_node(PandaSim)
