"""One sweep of a planar laser scanner. Scans travel beside the logs, since only planning and safety read them."""

from __future__ import annotations

import math
from dataclasses import dataclass

from qoed_core.arrays import Array
from qoed_core.errors import QoedError


@dataclass(frozen=True)
class Scan:
    """The fields of `sensor_msgs/LaserScan`, with its stamp on the log's clock.

    Attributes:
        ranges: +inf where nothing is in range, and −inf where something is too near to measure.
            A beam with NaN, or any other value outside the limits, shows nothing.
    """

    time: float
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    ranges: Array

    def __post_init__(self) -> None:
        if not (math.isfinite(self.time + self.angle_min + self.angle_increment) and self.angle_increment):
            raise QoedError("A scan needs a finite time and first angle, and an angle increment other than zero.")
        if not (0 <= self.range_min < self.range_max < math.inf and self.ranges.ndim == 1 and len(self.ranges)):
            raise QoedError("A scan needs one or more ranges, and finite limits with 0 ≤ range_min < range_max.")
