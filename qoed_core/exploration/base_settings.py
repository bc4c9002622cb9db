"""How a wheeled base may drive."""

from __future__ import annotations

import math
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
        first_speed: the share of the limits that a run starts at.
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
    candidates: int = 48
    progress_weight: float = 1.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name not in ("geofence", "scanner") and not 0 < value < math.inf:
                raise QoedError(f"driving.{name} is {value}. Give a finite value above zero.")
        if self.first_speed > 1:
            raise QoedError(f"driving.first_speed is {self.first_speed}. Give a share of the limits, at most 1.")
        if not 16 <= self.candidates <= 1024:
            raise QoedError(f"driving.candidates is {self.candidates}. Give 16 to 1024.")

    @property
    def safe_acceleration(self) -> float:
        """The cap on level acceleration, turning included: at most half of the g · support / height that tips it."""
        return min(self.acceleration, _TIPPING_SHARE * GRAVITY * self.support / self.com_height)
