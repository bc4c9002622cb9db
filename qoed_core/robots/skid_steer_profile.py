"""The profile of a wheeled robot that steers by driving its two sides at different speeds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

import msgspec

from qoed_core.estimation.cem import CemSettings
from qoed_core.estimation.estimator import EstimatorSettings
from qoed_core.exploration.base_settings import Driving
from qoed_core.robots.profile import Positive, Profile, Section

Length = Annotated[float, msgspec.Meta(ge=0.01, le=5)]

CAUSES = {
    "left motor": ("left_motor.torque_constant",),
    "right motor": ("right_motor.torque_constant",),
    "towed load": ("external.*",),
    "ground": ("ground.friction",),
    "payload": ("payload.mass", "chassis.com_x", "chassis.com_y"),
}


@dataclass(frozen=True)
class DriveEstimation(EstimatorSettings):
    """Defaults for a model whose every prediction is a simulation."""

    memory: float = 12.0
    batch: float = 90.0
    period: float = 0.5
    causes: Mapping[str, Sequence[str]] = field(default_factory=CAUSES.copy)
    change_threshold: float = 70.0
    smallest_change: float = 1.0
    largest_step: float = 1.0
    cem: CemSettings = field(default_factory=lambda: CemSettings(samples=64, elites=8, iterations=3))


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
    estimator: DriveEstimation = msgspec.field(default_factory=DriveEstimation)
    sensors: Sensors = msgspec.field(default_factory=Sensors)
    driving: Driving = msgspec.field(default_factory=Driving)
