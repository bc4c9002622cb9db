"""A Clearpath base, behind its `twist_mux` and `diff_drive_controller`."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from geometry_msgs.msg import Point, Pose, PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import Imu, JointState, LaserScan
from std_msgs.msg import Bool

from qoed_core.arrays import Array
from qoed_core.errors import QoedError
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.stop import Stop
from qoed_core.robots.skid_steer import SkidSteer
from qoed_core.safety.base_guard import BaseGuard
from qoed_core.safety.base_link import COMMAND_TOPIC, DRIVE, EMERGENCY_STOP, JOINT_STATES, MOTOR_FEEDBACK, BaseLink
from qoed_core.safety.findings import Finding
from qoed_core.simulation.base_driver import CONTROL_PERIOD, MUX_PRIORITIES
from qoed_ros.conversion import nanoseconds, scan_of, stamp
from qoed_ros.drivers.driver import Driver, Link, Outlet
from qoed_ros.drivers.optional import clearpath_type
from qoed_ros.inlets import Inlet, type_name, wrong_types
from qoed_ros.stack import is_simulated

MUX_OUTPUTS = {Twist: "platform/cmd_vel_unstamped", TwistStamped: "platform/cmd_vel"}
FILTERED_ODOMETRY, BASE_FRAME = "platform/odom/filtered", "base_link"
_POSE_TYPES = (PoseStamped, PoseWithCovarianceStamped, Odometry)
_DEPTH = 100
_MOTOR_FAULT = Stop("robot_fault", "A motor's driver reports a fault. Let it cool, and restart the robot.")


def confined(node: Node, topic: str) -> str:
    """In a simulation even an absolute name stays in the namespace."""
    return topic.lstrip("/") if is_simulated(node.get_namespace()) else topic


def twist_message(kind: Any, twist: Array, time: int) -> Any:
    message = Twist()
    message.linear.x, message.angular.z = twist.tolist()
    if kind is Twist:
        return message
    stamped = TwistStamped(twist=message)
    stamped.header.stamp, stamped.header.frame_id = stamp(time), BASE_FRAME
    return stamped


def twist_of(message: Twist | TwistStamped) -> list[float]:
    twist = getattr(message, "twist", message)
    return [twist.linear.x, twist.angular.z]


def planar(pose: Pose) -> list[float]:
    """x, y and yaw."""
    q = pose.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    return [pose.position.x, pose.position.y, yaw]


class ClearpathDriver(Driver):
    """It finds the types of the commands and of the external pose from the robot's own endpoints.

    Odometry serves only to tell where a goal that was given in its frame lies from the robot.
    """

    streams_commands = True

    def __init__(self, link: Link, robot: SkidSteer) -> None:
        self._link, self._node, self._sensors, drive = link, link.node, robot.profile.sensors, clearpath_type("Drive")
        self._base = base = BaseLink(robot, link.clock, shared_clock=link.simulated, hears_drives=bool(drive))
        self.monitor, self.inlets = base.monitor, []
        self._hear(JointState, JOINT_STATES, self._on_joints)
        self._hear(Imu, base.topics.imu, self._on_imu)
        self._hear(Bool, EMERGENCY_STOP, self._on_emergency_stop)
        if self._sensors.scanner:
            self._hear(LaserScan, base.topics.scan, self._on_scan)
        if self._sensors.motor_feedback:
            self._hear(clearpath_type("Feedback"), MOTOR_FEEDBACK, self._on_feedback)
        self._drives = Inlet(self._node, drive, DRIVE, self._on_drive) if drive else None
        self._odometry = Inlet(self._node, Odometry, FILTERED_ODOMETRY, partial(setattr, self, "_odometry_message"))
        self._odometry_message: Odometry | None = None
        self._outlet: Outlet | None = None
        self._pose_topic = self._node.resolve_topic_name(confined(self._node, base.topics.external_pose))
        self._seeking_pose, self._heard_stop_button, self._frame = self._sensors.external_pose, False, ""
        self._drained = 0

    def drain(self) -> None:
        super().drain()
        if self._drives and (now := self._link.clock()) > self._drained:
            self._drained = max(self._drained, now - round(CONTROL_PERIOD * 1e9))
            self._drives.drain()
            self._drained = now

    def survey(self) -> None:
        node = self._node
        if self._seeking_pose and (kind := _kind(node.get_publishers_info_by_topic(self._pose_topic), _POSE_TYPES)):
            self._seeking_pose = False
            self._hear(kind, self._base.topics.external_pose, self._on_pose)
        if self._outlet:
            self.monitor.alarm("commander", self._outlet.rival())
        elif kind := _kind(self._listeners(), tuple(MUX_OUTPUTS)):
            self._outlet, output = Outlet(self._link, kind, COMMAND_TOPIC), MUX_OUTPUTS[kind]
            self._hear(kind, output, lambda message: self._base.on_mux_output(output, twist_of(message)))
            for topic in MUX_PRIORITIES.keys() - {COMMAND_TOPIC}:
                self._hear(kind, topic, partial(self._on_teleoperation, topic))

    def findings(self) -> list[Finding]:
        cure, name = "Start the robot's platform, and give its namespace.", self._node.resolve_topic_name(COMMAND_TOPIC)
        if self._outlet:
            findings = self._outlet.findings(cure)
        else:
            findings = wrong_types(self._listeners(), name, TwistStamped)
            findings = findings or [Finding(f"Nothing listens on {name}.", cure, pending=True)]
        if self._seeking_pose:
            publishers = self._node.get_publishers_info_by_topic(self._pose_topic)
            findings += wrong_types(publishers, self._pose_topic, PoseStamped)
        if not self._heard_stop_button:
            findings.append(Finding(f"Nothing arrives on {EMERGENCY_STOP}.", "Check the link to the MCU.", True))
        return findings + self._base.findings()

    def unchecked(self) -> list[str]:
        checks = {
            "the wheel commands (needs clearpath_platform_msgs)": self._drives,
            "the motors' faults (needs sensors.motor_feedback)": self._sensors.motor_feedback,
        }
        return [check for check, made in checks.items() if not made]

    def guard(self) -> BaseGuard:
        return self._base.new_run()

    def send(self, motion: Motion, start: int | None) -> None:
        if self._link.commanding:
            self._base.send(motion)

    def stream(self, now: int) -> None:
        if (twist := self._base.stream(now)) is not None and self._outlet:
            self._outlet.publish(twist_message(self._outlet.kind, twist, self._base.driver_time(now)))

    def locate(self, frame: str, point: Point) -> tuple[float, float]:
        if frame and frame == self._frame:
            return point.x, point.y
        self._odometry.drain()
        origins = {BASE_FRAME: [0.0] * 3}
        if odometry := self._odometry_message:
            origins[odometry.header.frame_id] = planar(odometry.pose.pose)
        if frame not in origins:
            frames = ", ".join(filter(None, (self._frame, *origins)))
            raise QoedError(f"Its frame is {frame!r}. Give it in one of: {frames}.")
        (x, y, yaw), path = origins[frame], self._base.guard.limits.pose.recent
        place = path.position[-1] + complex(point.x - x, point.y - y) * cmath.exp(1j * (path.heading[-1] - yaw))
        return float(place.real), float(place.imag)

    def _listeners(self) -> list[Any]:
        return self._node.get_subscriptions_info_by_topic(self._node.resolve_topic_name(COMMAND_TOPIC))

    def _hear(self, kind: Any, topic: str, callback: Callable[[Any], None]) -> None:
        self.inlets.append(Inlet(self._node, kind, confined(self._node, topic), callback, _DEPTH))

    def _on_joints(self, message: JointState) -> None:
        self._base.on_joints(nanoseconds(message.header.stamp), message.name, message.position, message.velocity)

    def _on_imu(self, message: Imu) -> None:
        row = [message.angular_velocity.z, message.linear_acceleration.x, message.linear_acceleration.y]
        self.monitor.offer(self._base.topics.imu, nanoseconds(message.header.stamp), row)

    def _on_pose(self, message: Any) -> None:
        self._frame, row = message.header.frame_id, planar(getattr(message.pose, "pose", message.pose))
        self.monitor.offer(self._base.topics.external_pose, nanoseconds(message.header.stamp), row)

    def _on_scan(self, message: LaserScan) -> None:
        scan = None
        with suppress(QoedError):
            scan = scan_of(message, 0.0)
        self._base.on_scan(nanoseconds(message.header.stamp), scan)

    def _on_feedback(self, message: Any) -> None:
        left, right = message.drivers
        row = [left.current, right.current, left.duty_cycle, right.duty_cycle]
        self.monitor.offer(MOTOR_FEEDBACK, nanoseconds(message.header.stamp), row)
        self.monitor.alarm("motors", _MOTOR_FAULT if left.driver_fault or right.driver_fault else None)

    def _on_drive(self, message: Any) -> None:
        """It has no stamp, so it is timed by the look before the one that found it."""
        self._base.on_drive(message.drivers.tolist(), self._drained)

    def _on_emergency_stop(self, message: Bool) -> None:
        self._heard_stop_button = True
        self._base.on_emergency_stop(message.data)

    def _on_teleoperation(self, topic: str, message: Any) -> None:
        self._base.on_takeover(topic)


def _kind(endpoints: list[Any], kinds: tuple[Any, ...]) -> Any:
    """The one of these types that an endpoint has, or None."""
    return next((kind for kind in kinds for each in endpoints if each.topic_type == type_name(kind)), None)
