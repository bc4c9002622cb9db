"""What the gateway needs to know of a kind of robot in order to move it safely."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan
from qoed_core.safety.findings import Finding


@dataclass(frozen=True)
class Command:
    """A motion for the driver.

    Attributes:
        start: the motion's time zero on the log's clock, which may be past. None is as soon as it arrives.
    """

    motion: Motion
    start: float | None = None


class Guard(ABC):
    """Judges the motions of one run. Times are on the log's clock, and run on when no samples come.

    Attributes:
        busy_until: when the last command ends, at rest.
        replaces: whether a new motion takes the place of those that wait. Otherwise it follows them.
    """

    busy_until = -math.inf
    replaces = False

    @abstractmethod
    def preflight(self, log: Log) -> list[Finding]:
        """Why a run cannot start from these samples, which come before any others."""

    @abstractmethod
    def observe(self, log: Log) -> None:
        """Take in the latest sensor readings."""

    def see(self, scan: Scan) -> None:  # noqa: B027
        """Take in a laser scan, after the readings that reach its time."""

    @abstractmethod
    def fault(self) -> Stop | None:
        """Whether the latest readings show the robot where it should not be."""

    def takes_motion(self, now: float) -> bool:
        """Whether the next motion may be checked. Nothing is watched meanwhile, so a slow check must wait for rest."""
        return now >= self.busy_until

    @abstractmethod
    def admit(self, motion: Motion, belief: Belief) -> None:
        """Make this the next motion.

        Raises:
            NoSafeMotion: naming the first limit that it breaks.
        """

    @abstractmethod
    def hindrance(self) -> str | None:
        """Why the admitted motion cannot begin from the measured state, if it cannot."""

    @abstractmethod
    def begin(self, now: float) -> Command:
        """What starts the admitted motion."""

    @abstractmethod
    def brake(self, now: float) -> Command | None:
        """What stops the robot early, or None if it is best left. It must be quick, and need no fresh samples."""

    @abstractmethod
    def settled(self) -> bool:
        """Whether the robot is measured to be at rest, since `busy_until`."""
