"""How a wheeled base may drive."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field

from qoed_core.errors import QoedError

GRAVITY = 9.81  # m/s²
_TIPPING_SHARE = 0.5

Waypoints = tuple[tuple[float, float], ...]
"""Places (x, y) to drive to in turn, in the geofence's frame."""


@dataclass(frozen=True)
class Geofence:
    """A rectangle that the whole robot stays in, in metres: in the external pose's frame, or else from the start."""

    x: tuple[float, float] = (-5.0, 5.0)
    y: tuple[float, float] = (-5.0, 5.0)

    def __post_init__(self) -> None:
        if not all(-math.inf < low < high < math.inf for low, high in (self.x, self.y)):
            raise QoedError("The geofence needs x and y, each a finite lower and upper bound, in that order.")


@dataclass(frozen=True)
class Scanner:
    """Where a planar laser scanner sits in the base's frame, in metres and radians."""

    x: float = 0.12
    y: float = 0.0
    yaw: float = 0.0

    def __post_init__(self) -> None:
        if not math.isfinite(self.x + self.y + self.yaw):
            raise QoedError("The scanner's x, y and yaw must be finite.")


@dataclass(frozen=True)
class Payload:
    """The most that it weighs, and a box that holds it, from the point on the ground midway between the wheels."""

    mass: float = 0.0
    low: tuple[float, float, float] = (0.0, 0.0, 0.0)
    high: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        ordered = all(-math.inf < low <= high < math.inf for low, high in zip(self.low, self.high, strict=True))
        if not (ordered and 0 <= self.mass < math.inf):
            raise QoedError("The payload needs a finite mass from zero up, and a finite box with low at or below high.")


@dataclass(frozen=True)
class Topics:
    """Of the sensors whose names vary from one robot to the next."""

    imu: str = "sensors/imu_0/data_raw"
    scan: str = "sensors/lidar2d_0/scan"
    external_pose: str = "external_pose"

    def __post_init__(self) -> None:
        for name, topic in vars(self).items():
            if not re.fullmatch(r"/?[A-Za-z]\w*(/[A-Za-z]\w*)*", topic, re.ASCII):
                raise QoedError(f"driving.topics.{name} is {topic!r}. Give a ROS name, such as a/b_0.")
        if "platform/odom" in self.external_pose:
            raise QoedError("The robot's odometry is no external pose, since it slips with the wheels. Give another.")


@dataclass(frozen=True)
class Driving:
    """
    Attributes:
        speed, yaw_rate, acceleration, yaw_acceleration: the most that is ever commanded, in SI units.
        braking: the deceleration in m/s² that the ground is sure to give.
        com_height: an upper bound on the height of the centre of mass, payload included.
        support: the least level distance from the centre of mass to an edge that the robot could tip over.
        footprint: the radius of a circle about the base's origin that holds the whole robot. One too small for the
            wheels is widened.
        scanner: its mounting, where the robot has one.
        separation_multiplier, command_timeout: as its `diff_drive_controller` is configured.
        drift: without an external pose, the bound on position error for each metre that the wheels roll.
        first_speed, top_speed: the shares of the limits that a run starts at, and that it may reach.
        payload: its bounds, by which a live run corrects `com_height`, `support` and `footprint`.
        state_timeout: seconds without usable wheel speeds or gyro readings after which the gateway brakes.
        candidates: manoeuvres in the planner's library.
        progress_weight: of progress towards a goal, against information's 1. Each is scaled to a span of one.
    """

    speed: float = 1.2
    yaw_rate: float = 2.5
    acceleration: float = 2.5
    yaw_acceleration: float = 8.0
    braking: float = 2.0
    com_height: float = 0.25
    support: float = 0.13
    footprint: float = 0.34
    geofence: Geofence = field(default_factory=Geofence)
    scanner: Scanner = field(default_factory=Scanner)
    separation_multiplier: float = 1.5
    command_timeout: float = 0.5
    drift: float = 0.1
    first_speed: float = 0.25
    top_speed: float = 1.0
    payload: Payload = field(default_factory=Payload)
    topics: Topics = field(default_factory=Topics)
    state_timeout: float = 0.15
    candidates: int = 48
    progress_weight: float = 1.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, int | float) and not 0 < value < math.inf:
                raise QoedError(f"driving.{name} is {value}. Give a finite value above zero.")
        for name in ("first_speed", "top_speed"):
            if (share := getattr(self, name)) > 1:
                raise QoedError(f"driving.{name} is {share}. Give a share of the limits, at most 1.")
        if not 0.06 <= self.state_timeout <= 1:
            raise QoedError(f"driving.state_timeout is {self.state_timeout}. Give 0.06 to 1 s.")
        if not 16 <= self.candidates <= 1024:
            raise QoedError(f"driving.candidates is {self.candidates}. Give 16 to 1024.")

    @property
    def safe_acceleration(self) -> float:
        """The cap on level acceleration, turning included: at most half of the g · support / height that tips it."""
        return min(self.acceleration, _TIPPING_SHARE * GRAVITY * self.support / self.com_height)
