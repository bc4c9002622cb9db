"""franka_ros2 and its Panda forks, with a `joint_trajectory_controller` on the effort interface."""

from __future__ import annotations

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from qoed_core.exploration.motion import Motion
from qoed_core.robots.arm import Arm
from qoed_core.safety.arm_guard import ArmGuard
from qoed_core.safety.batching import joint_row
from qoed_ros.conversion import nanoseconds, stamp, trajectory_message
from qoed_ros.drivers.driver import Driver, SampleCallback

STATE_TOPIC = "franka/joint_states"
STATE_DEPTH = 1000


def command_topic(arm: Arm) -> str:
    """The controller is named after the arm, as its joints are: panda_joint1 gives panda_arm_controller."""
    return f"{arm.dynamics.chain.joints[0].rpartition('_')[0]}_arm_controller/joint_trajectory"


class FrankaDriver(Driver):
    def __init__(self, node: Node, arm: Arm, on_sample: SampleCallback) -> None:
        self.signals, self.dropped = arm.dynamics.signals, 0
        self._joints, self._limits, self._speed = arm.dynamics.chain.joints, arm.limits, arm.profile.planner.top_speed
        self._on_sample, self._heard = on_sample, False
        self._commands = node.create_publisher(JointTrajectory, command_topic(arm), 10)
        # Best effort matches a publisher of either reliability.
        qos = QoSProfile(depth=STATE_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
        node.create_subscription(JointState, STATE_TOPIC, self._on_state, qos)

    def missing(self) -> list[str]:
        needs = {
            f"the state of {', '.join(self._joints)} on {STATE_TOPIC}": self._heard,
            f"a controller on {self._commands.topic_name}": self._commands.get_subscription_count(),
        }
        return [need for need, met in needs.items() if not met]

    def guard(self) -> ArmGuard:
        return ArmGuard(self._limits, self._speed)

    def send(self, motion: Motion, start: int | None) -> None:
        message = trajectory_message(motion)
        message.header.stamp = stamp(start or 0)
        self._commands.publish(message)

    def _on_state(self, message: JointState) -> None:
        row = joint_row(self._joints, message.name, message.position, message.velocity, message.effort)
        if row is None:
            self.dropped += 1
        else:
            self._heard = True
            self._on_sample(nanoseconds(message.header.stamp), row)
