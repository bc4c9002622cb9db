"""A simulated base's messages, as awkward as Clearpath's, and the ways in which they can be made to fail."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.skid_steer_signals import POSE, SIDES
from qoed_core.errors import UnknownName
from qoed_core.logs.scan import Scan
from qoed_core.simulation.arm_driver import MEND, MESSY
from qoed_core.simulation.base import SimulatedBase
from qoed_core.simulation.base_driver import CONTROL_PERIOD
from qoed_core.simulation.base_sensors import WHEELS

FAULTS = (
    *("stale", "frozen", "nan", "missing_joint", "clock_forward", "clock_back"),
    *("emergency_stop", "takeover", "breach", "stale_scan"),
)
JOYSTICK = "joy_teleop/cmd_vel"
_JOINTS = tuple(f"{end}_{side}_wheel_joint" for end in ("rear", "front") for side in SIDES)
_JUMP = 7 * 10**9  # ns
_MESSY_SHARE = 0.01  # of the messages, for each kind of mess


@dataclass(frozen=True)
class Reading:
    """One message of a stream of `base_sensors.STREAMS`. That of the wheels also has `joints` and their `angles`."""

    stream: tuple[str, ...]
    stamp: int
    values: Array
    joints: tuple[str, ...] = ()
    angles: tuple[float, ...] = ()


class SimulatedBaseDriver:
    """`epoch` is the base's time zero, in nanoseconds on the driver's clock.

    Attributes:
        joystick: whether a hand is on the joystick, which then asks the robot to stand still.
    """

    def __init__(self, base: SimulatedBase, epoch: int, rng: np.random.Generator) -> None:
        self.base, self._epoch, self._rng, self._fault, self.joystick = base, epoch, rng, "", False
        self._latest: dict[tuple[str, ...], Reading] = {}

    def stamp(self, time: float) -> int:
        return self._epoch + round(time * 1e9)

    def command(self, twist: Array, topic: str, stamp: int) -> bool:
        """Whether the mux passes it on. `stamp` is zero where there is none."""
        return self.base.command(twist, topic, (stamp - self._epoch) / 1e9 if stamp else 0.0)

    def inject(self, fault: str) -> None:
        """One of `FAULTS`; `MESSY`, which a run should survive; or `MEND`. In a `breach` the external pose leaps."""
        if fault not in (*FAULTS, MESSY, MEND):
            raise UnknownName("fault", fault, (*FAULTS, MESSY, MEND))
        jumps = {"clock_forward": _JUMP, "clock_back": -_JUMP}
        self._epoch += jumps.get(fault, 0) - jumps.get(self._fault, 0)
        self._fault, self.joystick, self.base.mux.locked = fault, fault == "takeover", fault == "emergency_stop"

    def step(self) -> list[Reading]:
        """Run on for one `CONTROL_PERIOD`."""
        return [each for reading in self._read() for each in self._spoil(reading)]

    def take_scans(self) -> list[tuple[int, Scan]]:
        """Each with its stamp."""
        return [(self.stamp(scan.time), scan) for scan in self.base.take_scans() if self._fault != "stale_scan"]

    def _read(self) -> Iterator[Reading]:
        """One encoder serves both wheels of a side."""
        angles, log = tuple(self.base.body.travel.tolist()) * 2, self.base.advance(CONTROL_PERIOD)
        for stream in self.base.platform.streams:
            for time, values in zip(log.time.tolist(), log.columns(stream), strict=True):
                if np.isnan(values[0]):
                    continue
                reading = Reading(stream, self.stamp(time), values)
                if stream == WHEELS:
                    reading = Reading(stream, reading.stamp, np.tile(values, 2), _JOINTS, angles)
                if self._fault != "frozen":
                    self._latest[stream] = reading
                yield replace(self._latest.get(stream, reading), stamp=reading.stamp)

    def _spoil(self, reading: Reading) -> list[Reading]:
        fault, stamp, values = self._fault, reading.stamp, reading.values
        if fault == "breach" and reading.stream == POSE:
            return [replace(reading, values=np.append(self.base.platform.driving.geofence.x[1], values[1:]))]
        if reading.stream != WHEELS:
            return [reading]
        short = Reading(WHEELS, stamp, values[:-1], reading.joints[:-1], reading.angles[:-1])
        if fault != MESSY:
            spoiled = {"stale": [], "nan": [replace(reading, values=np.nan * values)], "missing_joint": [short]}
            return spoiled.get(fault, [reading])
        kinds = [
            [Reading(WHEELS, stamp, values[::-1], reading.joints[::-1], reading.angles[::-1])],
            [Reading(WHEELS, stamp, np.append(np.nan, values), ("pan", *reading.joints), (0.0, *reading.angles))],
            [short],
            [replace(reading, values=np.empty(0))],
            [reading, reading],
            [reading, replace(reading, stamp=stamp - 30_000_000)],
            [replace(reading, stamp=stamp + _JUMP), reading],
            [],
        ]
        kind = int(self._rng.random() / _MESSY_SHARE)
        return kinds[kind] if kind < len(kinds) else [reading]
