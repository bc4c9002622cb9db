"""franka_ros2 and its Panda forks, with a `joint_trajectory_controller` on the effort interface."""

from __future__ import annotations

import time
from typing import Any

import numpy as np
from rclpy.task import Future
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from qoed_core.exploration.motion import Motion
from qoed_core.exploration.stop import Stop
from qoed_core.robots.arm import Arm
from qoed_core.safety.arm_guard import ArmGuard, joint_stream
from qoed_core.safety.findings import Finding
from qoed_core.safety.monitor import Monitor
from qoed_core.safety.streams import joint_row
from qoed_ros.conversion import nanoseconds, stamp, trajectory_message
from qoed_ros.drivers.driver import Driver, Link, Outlet
from qoed_ros.drivers.franka_extras import ControllerManager, RobotState, robot_state_type
from qoed_ros.drivers.optional import optional
from qoed_ros.inlets import Inlet

STATE_DEPTH = 1000
_SIMULATED_LATENCY = 0.3  # s: a bridge may be that far ahead of the gateway
_EXTRAS_PERIOD = 0.015  # s: the robot's state is a large message, and comes at 1 kHz
_REFERENCE_GAP = 0.04  # rad, which is more than any load under the reflex thresholds makes the arm sag
_SAME_MASS = 0.05  # kg
_CONTROLLER_TYPE = "joint_trajectory_controller/JointTrajectoryController"
_ROBOT_STOPS = ("reflex", "emergency_stop", "takeover")


def command_topic(arm: Arm) -> str:
    return f"{arm.profile.driver.controller}/joint_trajectory"


class FrankaDriver(Driver):
    """It never recovers the arm, and never touches its thresholds or its load."""

    def __init__(self, link: Link, arm: Arm) -> None:
        self._link, self._arm, self._names, self._joints = link, arm, arm.profile.driver, arm.dynamics.chain.joints
        node, names = link.node, self._names
        self.monitor = Monitor([joint_stream(arm)], link.clock, shared_clock=link.simulated)
        self._outlet = Outlet(link, JointTrajectory, command_topic(arm))
        self._joint_states = Inlet(node, JointState, names.joint_states, self._on_joints, STATE_DEPTH)
        self._goals = node.resolve_topic_name(f"{names.controller}/follow_joint_trajectory/_action/feedback")
        self._row: list[float] | None = None
        self._reference: list[float] | None = None
        self._state: RobotState | None = None
        self._heard_joints: list[str] = []
        self._robot_state = self._controller_state = None
        if kind := robot_state_type():
            self._robot_state = Inlet(node, kind, names.robot_state, self._on_robot_state)
        if kind := optional("control_msgs.msg", "JointTrajectoryControllerState"):
            self._controller_state = Inlet(node, kind, f"{names.controller}/controller_state", self._on_controller)
        self.inlets = [each for each in (self._joint_states, self._robot_state, self._controller_state) if each]
        self._manager = ControllerManager.if_installed(node, names.controller_manager)
        self._listing: Future | None = None
        self._extras_due = 0.0

    def drain(self) -> None:
        self._joint_states.drain()
        if self._robot_state and (now := time.monotonic()) >= self._extras_due:
            self._extras_due = now + _EXTRAS_PERIOD
            self._robot_state.drain()

    def survey(self) -> None:
        if self._controller_state:
            self._controller_state.drain()
        rival = self._outlet.rival()
        if self._link.node.count_subscribers(self._goals):
            rival = Stop("second_commander", f"A client such as MoveIt can command {self._names.controller}. End it.")
        self.monitor.alarm("commander", rival)

    def findings(self) -> list[Finding]:
        findings = self._outlet.findings("Start the controller with load_controller:=true, or set driver.controller.")
        if self._heard_joints and not set(self._joints) <= set(self._heard_joints) and not self._row:
            cause = f"The driver's joints are {', '.join(self._heard_joints)}, not {', '.join(self._joints)}."
            findings.append(Finding(cause, "Choose the right base for the profile, and use no arm prefix."))
        return [*findings, *self._controller_findings(), *self._reference_findings(), *self._load_findings()]

    def unchecked(self) -> list[str]:
        names, heard = self._names, self._controller_state and self._controller_state.published
        checks = {
            f"the arm's mode, errors and configured load (needs franka_msgs and {names.robot_state})": self._state,
            f"the controller's state and kind (needs controller_manager_msgs and {names.controller_manager})": (
                self._manager and self._manager.present
            ),
            f"the controller's reference (needs control_msgs and {names.controller}/controller_state)": heard,
        }
        return [check for check, made in checks.items() if not made]

    def guard(self) -> ArmGuard:
        self._listing = None
        return ArmGuard(self._arm, _SIMULATED_LATENCY if self._link.simulated else self._names.state_timeout)

    def send(self, motion: Motion, start: int | None) -> None:
        message = trajectory_message(motion)
        message.header.stamp = stamp(start or 0)
        self._outlet.publish(message)
        if self._link.commanding:
            self._reference = motion.position[-1].tolist()

    def secure(self, *, at_rest: bool) -> str:
        """A fork's controller runs on through a reflex, and its recovery would throw the arm to that reference.

        It does not matter what stopped the run first. Frozen values alone do not prove that the arm has stopped, so
        the controller is then left to finish its brake.
        """
        controller = self._names.controller
        stopped_itself = self.monitor.was_raised(*_ROBOT_STOPS) or (at_rest and self.monitor.timekeeper.froze)
        if not (stopped_itself and self._link.commanding):
            return ""
        if not (self._manager and self._manager.present):
            return f"Deactivate {controller} before you recover the arm, or it may jump."
        self._manager.switch(deactivate=(controller,)).add_done_callback(self._on_deactivated)
        return f"{controller} is being deactivated. Check that it is inactive, recover the arm, and then activate it."

    def _controller_findings(self) -> list[Finding]:
        if not (self._manager and self._manager.present):
            return []
        listing, name = self._listing, self._names.controller
        if not listing or listing.done():
            self._listing = self._manager.controllers()
        if not (listing and listing.done()):
            return [Finding("The controller manager has not listed its controllers.", "Restart it.", pending=True)]
        ours = next((each for each in listing.result().controller if each.name == name), None)
        if not ours or ours.state != "active":
            cure = f"Use load_controller:=true, or: ros2 control set_controller_state {name} active"
            return [Finding(f"{name} is {ours.state if ours else 'not loaded'}.", cure, pending=not ours)]
        if ours.type != _CONTROLLER_TYPE or set(ours.claimed_interfaces) != {f"{j}/effort" for j in self._joints}:
            cause = f"{name} is a {ours.type} on {', '.join(ours.claimed_interfaces)}."
            return [Finding(cause, "Use a trajectory controller on the effort interface, as in config/controllers.")]
        return []

    def _reference_findings(self) -> list[Finding]:
        """The reference is the controller's own where that is heard, and otherwise the end of the last command."""
        if not (self._reference and self._row):
            return []
        gaps = np.abs(np.subtract(self._reference, self._row[: len(self._joints)]))
        if gaps.max() <= _REFERENCE_GAP:
            return []
        cause = f"The controller's reference is {gaps.max():.2f} rad from {self._joints[gaps.argmax()]}."
        cure = f"Deactivate {self._names.controller}, recover the arm, and activate it again."
        heard = self._controller_state and self._controller_state.published
        return [Finding(cause, cure if heard else f"{cure} Then restart this stack.")]

    def _load_findings(self) -> list[Finding]:
        if not self._state:
            cause, published = f"Nothing arrives on {self._names.robot_state}.", self._robot_state
            return [Finding(cause, "Activate its broadcaster.", True)] if published and published.published else []
        configured, declared = (
            self._state.end_effector[0] + self._state.load[0],
            self._arm.profile.payload.declared_mass,
        )
        if abs(configured - declared) <= _SAME_MASS:
            return []
        cause = f"The arm is configured with {configured:.2f} kg, and the profile declares {declared:.2f} kg."
        return [Finding(cause, "Set payload.declared_mass to the end effector and the load together.")]

    def _on_joints(self, message: JointState) -> None:
        row = joint_row(self._joints, message.name, message.position, message.velocity, message.effort)
        self._row, self._heard_joints = row or self._row, message.name
        self.monitor.offer(self._names.joint_states, nanoseconds(message.header.stamp), row)

    def _on_robot_state(self, message: Any) -> None:
        self._state = RobotState.of(message)
        self.monitor.alarm("mode", self._state.alarm)

    def _on_controller(self, message: Any) -> None:
        self._reference = joint_row(self._joints, message.joint_names, message.reference.positions) or self._reference

    def _on_deactivated(self, reply: Future) -> None:
        if not reply.result().ok:
            self._link.node.get_logger().error(f"{self._names.controller} was not deactivated. Do so before recovery.")
