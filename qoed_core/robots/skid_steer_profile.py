"""The profile of a wheeled robot that steers by driving its two sides at different speeds."""

from __future__ import annotations

from typing import Annotated

import msgspec

from qoed_core.exploration.base_settings import Driving
from qoed_core.robots.profile import Positive, Profile, Section

Length = Annotated[float, msgspec.Meta(ge=0.01, le=5)]


class Sensors(Section, frozen=True):
    """What the robot has besides wheel encoders and a gyro. A fit to a log uses what the log holds."""

    external_pose: bool = False
    motor_feedback: bool = False
    scanner: bool = False


class SkidSteerProfile(Profile, frozen=True, kw_only=True, tag="skid-steer"):
    """
    Attributes:
        wheel_radius, track, wheelbase: in metres. A wheelbase of 0 gives two driven wheels and casters.
        mass: in kilograms, wheels included and payload left out.
        voltage: of the battery.
        noise: left empty, it scales from the robot's size.
    """

    wheel_radius: Length
    track: Length
    wheelbase: Annotated[float, msgspec.Meta(ge=0, le=5)]
    mass: Annotated[float, msgspec.Meta(ge=0.1, le=5000)]
    voltage: Positive = 24.0
    noise: tuple[Positive, ...] = ()
    sensors: Sensors = msgspec.field(default_factory=Sensors)
    driving: Driving = msgspec.field(default_factory=Driving)
