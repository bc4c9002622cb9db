"""What passes between the gateway and a Clearpath base, apart from ROS. Stamps and clock readings are in ns."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.skid_steer_signals import COMMANDS, FEEDBACK, POSE, SIDES
from qoed_core.exploration.base_limits import STALE_SCAN
from qoed_core.exploration.base_motion import twists_at, wheel_speeds
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.stop import Stop
from qoed_core.logs.scan import Scan
from qoed_core.robots.skid_steer import SkidSteer
from qoed_core.safety.base_guard import ANGLES, BaseGuard
from qoed_core.safety.findings import Finding
from qoed_core.safety.monitor import Monitor
from qoed_core.safety.streams import Stream, joint_row
from qoed_core.simulation.base_driver import CONTROL_PERIOD, MUX_TIMEOUT
from qoed_core.simulation.base_sensors import IMU, WHEELS

COMMAND_TOPIC, EMERGENCY_STOP = "cmd_vel", "platform/emergency_stop"
JOINT_STATES, MOTOR_FEEDBACK, DRIVE = "platform/joint_states", "platform/motors/feedback", "platform/motors/cmd_drive"
JOINTS = tuple(f"front_{side}_wheel_joint" for side in SIDES)
_PERIOD = round(CONTROL_PERIOD * 1e9)
_SLACK = _PERIOD // 100
_LINGERING = 0.2  # s for which rest is still commanded after a motion, in case a message is lost
_KEPT_TWISTS = 100
_NO_ECHO = 65.533  # m: what a Hokuyo UST gives for a beam that meets nothing
_STOP_BUTTON = Stop("emergency_stop", "The emergency stop is on. Release it.")


class BaseLink:
    """The driver's messages go to `monitor`, and `stream` turns the latest motion into twists.

    Args:
        hears_drives: whether the wheel commands are heard after the controller's limits. Otherwise they are worked out
            from the twists.
    """

    def __init__(self, robot: SkidSteer, clock: Callable[[], int], *, shared_clock: bool, hears_drives: bool) -> None:
        self._robot, self._platform, self._hears_drives = robot, robot.platform, hears_drives
        sensors, timeout = robot.profile.sensors, self._platform.driving.state_timeout
        self.topics = topics = self._platform.driving.topics
        self._commands = DRIVE if hears_drives else COMMAND_TOPIC
        streams = [
            Stream(JOINT_STATES, (*ANGLES, *WHEELS), timeout, slowest_rate=20),
            Stream(topics.imu, IMU, timeout, slowest_rate=15, frozen_after=2 * timeout / 3),
            Stream(self._commands, COMMANDS, timeout, slowest_rate=20),
            *[Stream(topics.external_pose, POSE, 2 * timeout, slowest_rate=8)] * sensors.external_pose,
            *[Stream(MOTOR_FEEDBACK, FEEDBACK, timeout, slowest_rate=20)] * sensors.motor_feedback,
            *[Stream(topics.scan, (), max(STALE_SCAN, timeout), slowest_rate=4)] * sensors.scanner,
        ]
        self.monitor = Monitor(streams, clock, shared_clock=shared_clock)
        self._motion: Motion | None = None
        self._sent: deque[list[float]] = deque(maxlen=_KEPT_TWISTS)
        self._began = self._due = self._taken_over = 0
        self._moved = False
        self.new_run()

    def new_run(self) -> BaseGuard:
        self.guard, self._motion = BaseGuard(self._robot, self._overridden), None
        return self.guard

    def findings(self) -> list[Finding]:
        """Without an external pose, a second run would take the geofence along to wherever the first had ended."""
        if self._robot.profile.sensors.external_pose or not self._moved:
            return []
        cause = "The geofence is measured from the start, which the robot has left."
        return [Finding(cause, "Drive it back there, and start this stack again.")]

    def driver_time(self, now: int) -> int:
        """What the driver's clock reads, going by its stamps."""
        return now + self.monitor.timekeeper.offset + self.monitor.timekeeper.shift

    def on_joints(self, stamp: int, names: Sequence[str], angles: Sequence[float], speeds: Sequence[float]) -> None:
        self.monitor.offer(JOINT_STATES, stamp, joint_row(JOINTS, names, angles, speeds))

    def on_scan(self, stamp: int, scan: Scan | None) -> None:
        """One in which no beam shows anything counts as unreadable, like None.

        Hokuyo's code for no echo becomes +inf. Any other range beyond the limits may be an error, and shows nothing.
        """
        if scan:
            ranges = np.where(np.abs(scan.ranges - _NO_ECHO) < 5e-4, np.inf, scan.ranges)
            measured = (ranges > 0) & (ranges >= scan.range_min) & (ranges <= scan.range_max)
            scan = replace(scan, ranges=ranges) if (measured | np.isinf(ranges)).any() else None
        self.monitor.offer_scan(self.topics.scan, stamp, scan)

    def on_drive(self, speeds: Sequence[float], now: int) -> None:
        """Wheel commands. Once they do not explain the readings they are left out, which ends the fit there."""
        monitor = self.monitor
        if self._motion and (self._overridden() or ((fault := monitor.fault(now)) and fault.reason == "frozen_state")):
            self.guard.spoiled = True
        if monitor.timekeeper.accepted and not self.guard.spoiled:
            monitor.offer(self._commands, now + monitor.timekeeper.offset, speeds)

    def on_emergency_stop(self, pressed: bool) -> None:
        self.monitor.alarm(EMERGENCY_STOP, _STOP_BUTTON if pressed else None)

    def on_takeover(self, topic: str) -> None:
        """A twist that is not ours was heard. The alarm lasts for as long as the mux would shut us out."""
        self._taken_over = self.monitor.clock()
        self.monitor.alarm("takeover", Stop("takeover", f"Someone else drives the robot, on {topic}. Let go of it."))

    def on_mux_output(self, topic: str, twist: list[float]) -> None:
        if twist not in self._sent:
            self.on_takeover(topic)

    def send(self, motion: Motion) -> None:
        self._motion, self._began = motion, self.monitor.clock()

    def stream(self, now: int) -> Array | None:
        """The twist to publish, if one is due: that which the motion reaches by the end of the coming period."""
        if now - self._taken_over > MUX_TIMEOUT * 1e9:
            self.monitor.alarm("takeover", None)
        if now < self._due - _SLACK:
            return None
        self._due = max(self._due + _PERIOD, now + _PERIOD // 2)
        twist, elapsed = None, (now - self._began) / 1e9
        if self._motion and elapsed <= self._motion.duration + _LINGERING:
            twist = twists_at(self._motion, np.array([elapsed + CONTROL_PERIOD]))[0]
            self._sent.append(twist.tolist())
            self._moved |= bool(twist.any())
        if not self._hears_drives:
            commanded = np.zeros(2) if twist is None else twist
            self.on_drive(wheel_speeds(commanded, self._platform.wheel_radius, self._platform.separation).tolist(), now)
        return twist

    def _overridden(self) -> bool:
        return self.monitor.was_raised("takeover", _STOP_BUTTON.reason)
