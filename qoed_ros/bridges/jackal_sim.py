"""A simulated skid-steer base behind the topics of Clearpath's platform."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Imu, JointState, LaserScan
from std_msgs.msg import Bool

from qoed_core.arrays import Array
from qoed_core.dynamics.skid_steer_signals import COMMANDS, FEEDBACK, POSE
from qoed_core.errors import QoedError
from qoed_core.exploration.base_settings import GRAVITY
from qoed_core.robots.skid_steer import SkidSteer
from qoed_core.safety.base_link import DRIVE, EMERGENCY_STOP, JOINT_STATES, MOTOR_FEEDBACK
from qoed_core.simulation.base import SimulatedBase
from qoed_core.simulation.base_driver import CONTROL_PERIOD, MUX_PRIORITIES
from qoed_core.simulation.base_messages import JOYSTICK, Reading, SimulatedBaseDriver
from qoed_core.simulation.base_sensors import IMU, WHEELS
from qoed_ros.bridges.bridge import Bridge
from qoed_ros.conversion import nanoseconds, packed, scan_fields, stamp
from qoed_ros.drivers.clearpath import BASE_FRAME, FILTERED_ODOMETRY, MUX_OUTPUTS, confined, twist_message, twist_of
from qoed_ros.drivers.optional import clearpath_type
from qoed_ros.inlets import Inlet
from qoed_ros.stack_node import run_node

_DEFAULT_QOS = QoSProfile(depth=10)


class JackalSim(Bridge):
    """Without `clearpath_platform_msgs` it has no topics under `platform/motors`."""

    simulator: SimulatedBase
    lockstep = True

    def __init__(self) -> None:
        super().__init__("jackal_sim")
        if not isinstance(self.robot, SkidSteer):
            raise QoedError(f"jackal_sim cannot simulate {self.robot.profile.name}. Give a base, such as jackal.")
        self._driver = SimulatedBaseDriver(self.simulator, self.epoch, np.random.default_rng(self.settings.seed))
        platform, self._kind = self.simulator.platform, Twist if self.settings.unstamped else TwistStamped
        names, sensor = platform.driving.topics, qos_profile_sensor_data
        self._inputs = [Inlet(self, self._kind, name, partial(self._on_twist, name), 10) for name in MUX_PRIORITIES]
        self._joystick = self._publisher(self._kind, JOYSTICK)
        self._output = self._publisher(self._kind, MUX_OUTPUTS[self._kind])
        self._stop_button = self._publisher(Bool, EMERGENCY_STOP, sensor)
        self._odometry = [self._publisher(Odometry, name) for name in ("platform/odom", FILTERED_ODOMETRY)]
        self._scans = self._publisher(LaserScan, names.scan) if platform.scanner else None
        streams: dict[tuple[str, ...], tuple[Any, str, QoSProfile, Callable[[Any, Reading], None]]] = {
            WHEELS: (JointState, JOINT_STATES, _DEFAULT_QOS, _fill_joints),
            IMU: (Imu, names.imu, sensor, _fill_imu),
            POSE: (PoseStamped, names.external_pose, _DEFAULT_QOS, _fill_pose),
            COMMANDS: (clearpath_type("Drive"), DRIVE, sensor, _fill_drive),
            FEEDBACK: (clearpath_type("Feedback"), MOTOR_FEEDBACK, sensor, self._fill_feedback),
        }
        self._streams = {
            stream: (self._publisher(kind, name, qos), kind(), fill)
            for stream, (kind, name, qos, fill) in streams.items()
            if kind and stream in platform.streams
        }
        self._odometry_message = Odometry(child_frame_id=BASE_FRAME)
        if not clearpath_type("Feedback"):
            self.get_logger().info("There is no motor feedback, since clearpath_platform_msgs is not installed.")

    def advance(self, seconds: float) -> None:
        for _ in range(round(seconds / CONTROL_PERIOD)):
            if self._driver.joystick:
                self._joystick.publish(twist_message(self._kind, np.zeros(2), 0))
            for each in self._inputs:
                each.drain()
            for reading in self._driver.step():
                if reading.stream in self._streams:
                    publisher, message, fill = self._streams[reading.stream]
                    fill(message, reading)
                    publisher.publish(message)
            self._publish_the_rest()

    def inject(self, fault: str) -> None:
        self._driver.inject(fault)

    def _publisher(self, kind: Any, topic: str, qos: QoSProfile = _DEFAULT_QOS) -> Any:
        return self.create_publisher(kind, confined(self, topic), qos)

    def _on_twist(self, topic: str, message: Any) -> None:
        time = nanoseconds(message.header.stamp) if self._kind is TwistStamped else 0
        if self._driver.command(np.array(twist_of(message)), topic, time):
            self._output.publish(message)

    def _publish_the_rest(self) -> None:
        self._stop_button.publish(Bool(data=self.simulator.mux.locked))
        for time, scan in self._driver.take_scans():
            last = scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1)
            sweep = LaserScan(angle_max=float(last), **scan_fields(scan))
            _head(sweep, time, "lidar2d_0_laser")
            assert self._scans
            self._scans.publish(sweep)
        message, odometry = self._odometry_message, self.simulator.odometry
        _head(message, self._driver.stamp(self.simulator.time), "odom")
        _place(message.pose.pose, odometry.pose)
        message.twist.twist.linear.x, message.twist.twist.angular.z = odometry.twist.tolist()
        for publisher in self._odometry:
            if publisher.get_subscription_count():
                publisher.publish(message)

    def _fill_feedback(self, message: Any, reading: Reading) -> None:
        _head(message, reading.stamp, "")
        body = self.simulator.body
        sides = np.vstack([reading.values.reshape(2, 2), body.read()[:2], body.travel]).T.tolist()
        for drive, values in zip(message.drivers, sides, strict=True):
            drive.current, drive.duty_cycle, drive.measured_velocity, drive.measured_travel = values


def _head(message: Any, time: int, frame: str) -> None:
    message.header.stamp, message.header.frame_id = stamp(time), frame


def _place(pose: Pose, values: Array) -> None:
    pose.position.x, pose.position.y, yaw = values.tolist()
    pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)


def _fill_joints(message: JointState, reading: Reading) -> None:
    _head(message, reading.stamp, "")
    message.name, message.velocity = reading.joints, packed(reading.values)
    message.position = packed(np.array(reading.angles))


def _fill_imu(message: Imu, reading: Reading) -> None:
    _head(message, reading.stamp, "imu_0_link")
    force = message.linear_acceleration
    message.angular_velocity.z, force.x, force.y = reading.values.tolist()
    force.z = GRAVITY
    message.orientation_covariance[0] = -1  # It has no orientation.


def _fill_pose(message: PoseStamped, reading: Reading) -> None:
    _head(message, reading.stamp, "map")
    _place(message.pose, reading.values)


def _fill_drive(message: Any, reading: Reading) -> None:
    message.drivers[:] = reading.values


def main() -> int:
    return run_node(JackalSim)
