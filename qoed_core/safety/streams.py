"""Judging one of a driver's streams of samples. Stamps and clock readings are in nanoseconds."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from qoed_core.exploration.stop import Stop
from qoed_core.safety.findings import Finding

SHORTEST_STEP = 1000  # ns: samples any nearer together are repeats
_JUMP_WITNESSES = 3  # so that one wild stamp is only dropped
_SHORTEST_HEARING = 200_000_000  # ns of samples that a preflight check needs
_CLOCK_DRIFT = 1e-3  # how fast two computers' clocks may part


@dataclass(frozen=True)
class Stream:
    """
    Attributes:
        name: its topic.
        timeout: seconds after which its newest sample is stale.
        slowest_rate: in Hz, for the preflight check.
        frozen_after: seconds for which its values may repeat exactly. None where that is normal, as for still wheels.
    """

    name: str
    signals: tuple[str, ...]
    timeout: float
    slowest_rate: float
    frozen_after: float | None = None


class StreamMonitor:
    """Drops and counts bad samples, and keeps the first fault.

    The driver's time is taken to be ours plus `offset`, the largest that any stamp has been ahead of its arrival.

    Attributes:
        newest: the stamp of the latest good sample.
        shift: how far the driver's clock has jumped. It is taken off later stamps, so that time runs on evenly.
        froze: whether its values have ever frozen, even after another fault.
    """

    def __init__(self, stream: Stream, shared_clock: bool) -> None:
        self.stream, self._shared_clock, self._timeout = stream, shared_clock, round(stream.timeout * 1e9)
        self.dropped: Counter[str] = Counter()
        self.accepted = self.first = self.newest = self.shift = self.offset = self._arrived = self._witnesses = 0
        self._row: Sequence[float] = ()
        self._fault: Stop | None = None
        self.froze = False

    def offer(self, stamp: int, row: Sequence[float] | None, now: int) -> int | None:
        """The sample's time if it is good. `row` is None for a message that could not be read."""
        name, stamp = self.stream.name, stamp - self.shift
        if row is None:
            return self._drop("malformed")
        if not math.isfinite(sum(row)):
            return self._drop("not finite", Stop("bad_state", f"{name} holds a value that is not finite."))
        if self.accepted:
            step, surprise = stamp - self.newest, stamp - now - self.offset
            if step < -self._timeout or min(step, surprise) > self._timeout:
                return self._jump(step, surprise, now)
            self._witnesses = 0
            if step < SHORTEST_STEP:
                return self._drop("repeated or out of order")
            if self.stream.frozen_after is not None and row == self._row:
                frozen = Stop("frozen_state", f"{name} has fresh stamps but frozen values, as after a reflex.")
                self.froze |= step > self.stream.frozen_after * 1e9
                return self._drop("frozen", frozen if self.froze else None)
        if not self._shared_clock:
            aged = self.offset - round(_CLOCK_DRIFT * (now - self._arrived)) if self.accepted else stamp - now
            self.offset = max(aged, stamp - now)
        self.first = self.first if self.accepted else stamp
        self.accepted, self.newest, self._row, self._arrived = self.accepted + 1, stamp, row, now
        return stamp

    def stale(self, now: int) -> bool:
        return not self.accepted or now + self.offset - self.newest > self._timeout

    def fault(self, now: int) -> Stop | None:
        if self._fault or not self.stale(now):
            return self._fault
        return Stop("stale_state", f"{self.stream.name} gave no usable sample for {self.stream.timeout * 1000:g} ms.")

    @property
    def rate(self) -> float:
        return (self.accepted - 1) * 1e9 / (self.newest - self.first) if self.accepted > 1 else 0.0

    def finding(self, now: int) -> Finding | None:
        name, slowest = self.stream.name, self.stream.slowest_rate
        if self._fault:
            return Finding(self._fault.detail, "Release any stop button, and recover or restart the driver.")
        if not self.accepted and self.dropped:
            signals = ", ".join(self.stream.signals) or "any usable range"
            return Finding(f"The messages on {name} do not hold {signals}.", "Check the robot's profile.")
        if self.stale(now) or self.newest - self.first < _SHORTEST_HEARING:
            cure = "Start or recover the driver, and check the namespace and ROS_DOMAIN_ID."
            return Finding(f"No steady stream arrives on {name}.", cure, pending=True)
        if self.rate < slowest:
            cure = "Use the driver's own topic, on a wired network and a computer that is not busy."
            return Finding(f"{name} comes at {self.rate:.0f} Hz, and {slowest:g} are needed.", cure, pending=True)
        return None

    def _jump(self, step: int, surprise: int, now: int) -> int | None:
        """In an unbroken stream, the samples' own pace measures the jump better than their arrival does."""
        self._witnesses += 1
        if self._witnesses < _JUMP_WITNESSES:
            return self._drop("wild stamp")
        if self.rate and (self._shared_clock or now - self._arrived <= self._timeout):
            surprise = step - round(_JUMP_WITNESSES * 1e9 / self.rate)
        self.shift, self._witnesses = self.shift + surprise, 0
        jump = Stop("clock_jump", f"The stamps on {self.stream.name} jumped by {surprise / 1e9:+.3g} s.")
        return self._drop("wild stamp", jump)

    def _drop(self, why: str, fault: Stop | None = None) -> int | None:
        self.dropped[why] += 1
        self._fault = self._fault or fault
        return None


def joint_row(joints: Sequence[str], names: Sequence[str], *parts: Sequence[float]) -> list[float] | None:
    """Each part's values for `joints`, in that order. None if any is missing or given twice."""
    if any(names.count(joint) != 1 for joint in joints) or any(len(part) != len(names) for part in parts):
        return None
    places = [names.index(joint) for joint in joints]
    return [part[place] for part in parts for place in places]
