"""The topics between the nodes, relative to the stack's namespace."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile

from qoed_msgs.msg import DynamicsModel, Heartbeat, Motion, Observations, ParameterBelief, RunStatus, Scan, Truth

EXPLORE = "qoed/explore"
GOAL_POSE = "goal_pose"  # a geometry_msgs/PoseStamped, as RViz sends it
INJECT = "qoed/inject"  # a std_msgs/String that names a fault for a sim bridge


@dataclass(frozen=True)
class Topic:
    """All are reliable and transient-local, so a node that is discovered late still gets the last `depth` messages."""

    name: str
    type: Any
    depth: int

    @property
    def qos(self) -> QoSProfile:
        return QoSProfile(depth=self.depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


OBSERVATIONS = Topic("qoed/observations", Observations, 400)
BELIEF = Topic("qoed/belief", ParameterBelief, 1)
SAVED_BELIEF = Topic("qoed/saved_belief", ParameterBelief, 1)  # the recorder's copy, and the prior until there is one
SCAN = Topic("qoed/scan", Scan, 10)
MODEL = Topic("qoed/model", DynamicsModel, 1)
MOTION = Topic("qoed/motion", Motion, 10)
STATUS = Topic("qoed/status", RunStatus, 1)
HEARTBEAT = Topic("qoed/heartbeat", Heartbeat, 20)
TRUTH = Topic("qoed/truth", Truth, 1)
