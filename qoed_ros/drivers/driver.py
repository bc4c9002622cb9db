"""What the gateway needs of a robot's driver."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from geometry_msgs.msg import Point
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from qoed_core.errors import QoedError
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.stop import Stop
from qoed_core.safety.findings import Finding
from qoed_core.safety.guard import Guard
from qoed_core.safety.monitor import Monitor
from qoed_ros.inlets import Inlet, wrong_types


@dataclass(frozen=True)
class Link:
    """How the gateway stands to a driver.

    Attributes:
        clock: for the monitor.
        commanding: if false, no publisher of commands is even made.
        began: when the node joined the network, on the steady clock.
    """

    node: Node
    clock: Callable[[], int]
    simulated: bool
    commanding: bool
    began: float = field(default_factory=time.monotonic)


class Outlet:
    """The topic that commands a robot: reliable and volatile, so that nothing old reaches a restarted controller."""

    def __init__(self, link: Link, kind: Any, topic: str) -> None:
        self._node, self.kind, self.name = link.node, kind, link.node.resolve_topic_name(topic)
        self._publisher = link.node.create_publisher(kind, topic, QoSProfile(depth=10)) if link.commanding else None

    def publish(self, message: Any) -> None:
        if self._publisher:
            self._publisher.publish(message)

    def rival(self) -> Stop | None:
        if self._node.count_publishers(self.name) <= bool(self._publisher):
            return None
        return Stop("second_commander", f"Another node publishes on {self.name}. Shut it down.")

    def findings(self, cure: str) -> list[Finding]:
        """`cure` says how to get a listener."""
        listeners = self._node.get_subscriptions_info_by_topic(self.name)
        if findings := wrong_types(listeners, self.name, self.kind):
            return findings
        if listeners and all(each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in listeners):
            return [Finding(f"The listener on {self.name} asks for transient-local QoS.", "Make it volatile.")]
        if not listeners or (self._publisher and not self._publisher.get_subscription_count()):
            return [Finding(f"Nothing listens on {self.name}.", cure, pending=True)]
        return []


class Driver(ABC):
    """Its inlets give samples and alarms to its monitor.

    Attributes:
        streams_commands: whether the gateway itself must feed the robot all through a motion.
    """

    monitor: Monitor
    inlets: list[Inlet]
    streams_commands = False

    def drain(self) -> None:
        """Called before every watch."""
        for inlet in self.inlets:
            inlet.drain()

    @abstractmethod
    def survey(self) -> None:
        """Called 20 times a second, for what is too slow for every watch, such as looking for a second commander."""

    @abstractmethod
    def findings(self) -> list[Finding]:
        """Why the robot cannot be commanded, apart from what the monitor and the inlets find."""

    @abstractmethod
    def unchecked(self) -> list[str]:
        """What `findings` could not look at, each with the reason."""

    @abstractmethod
    def guard(self) -> Guard:
        """The checks for a new run."""

    @abstractmethod
    def send(self, motion: Motion, start: int | None) -> None:
        """Replace what the robot is doing. `start` is the motion's time zero in nanoseconds, or None for at once."""

    def stream(self, now: int) -> None:  # noqa: B027
        """Called after every watch, to publish the command that is due."""

    def locate(self, frame: str, point: Point) -> tuple[float, float]:
        """Where a point lies in the frame of the waypoints."""
        raise QoedError("Only a mobile base can be sent to a place.")

    def secure(self, *, at_rest: bool) -> str:
        """Called from a run's stop to its end, until it returns what the user must know before the next.

        Args:
            at_rest: whether the last command has ended.
        """
        return ""
