"""Subscriptions that are read when their owner asks, so that it knows it has seen all that has arrived."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from qoed_core.safety.findings import Finding


class _NeverExecuted(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Inlet:
    """Best effort and volatile, which matches any publisher. It also spares the executor a turn for each message."""

    def __init__(self, node: Node, kind: Any, topic: str, callback: Callable[[Any], None], depth: int = 1) -> None:
        self._node, self._kind, self._callback, self._depth = node, kind, callback, depth
        qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._subscription = node.create_subscription(kind, topic, callback, qos, callback_group=_NeverExecuted())
        self.name: str = self._subscription.topic_name

    def drain(self) -> None:
        with self._subscription.handle:
            for _ in range(self._depth):
                if not (taken := self._subscription.handle.take_message(self._kind, False)):
                    return
                self._callback(taken[0])

    @property
    def published(self) -> bool:
        return bool(self._node.count_publishers(self.name))

    def findings(self) -> list[Finding]:
        return wrong_types(self._node.get_publishers_info_by_topic(self.name), self.name, self._kind)


def type_name(kind: Any) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def wrong_types(endpoints: list[Any], topic: str, kind: Any) -> list[Finding]:
    wanted = type_name(kind)
    return [
        Finding(f"{topic} is a {found}, not a {wanted}.", "Correct the name, or source the driver's own workspace.")
        for found in {each.topic_type for each in endpoints} - {wanted}
    ]
