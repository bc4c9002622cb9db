"""What the gateway needs of a robot's driver."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from qoed_core.exploration.motion import Motion
from qoed_core.safety.guard import Guard

SampleCallback = Callable[[int, Sequence[float]], None]


class Driver(ABC):
    """Gives each good sample to a `SampleCallback`, as a stamp in nanoseconds and a value or NaN for each signal.

    Attributes:
        dropped: how many messages could not be used.
    """

    signals: tuple[str, ...]
    dropped: int

    @abstractmethod
    def missing(self) -> list[str]:
        """What a run still waits for, for a person. Empty when the driver can be commanded."""

    @abstractmethod
    def guard(self) -> Guard:
        """The checks for a new run."""

    @abstractmethod
    def send(self, motion: Motion, start: int | None) -> None:
        """Replace what the robot is doing. `start` is the motion's time zero in nanoseconds, or None for at once."""
