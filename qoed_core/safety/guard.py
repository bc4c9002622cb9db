"""What the gateway needs to know of a kind of robot in order to move it safely."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.motion import Motion
from qoed_core.logs.log import Log


@dataclass(frozen=True)
class Command:
    """A motion for the driver.

    Attributes:
        start: the motion's time zero on the log's clock, which may be past. None is as soon as it arrives.
    """

    motion: Motion
    start: float | None = None


class Guard(ABC):
    """Judges the motions of one run."""

    @abstractmethod
    def observe(self, log: Log) -> None:
        """Take in the latest sensor readings."""

    @abstractmethod
    def objections(self, motion: Motion, previous: Motion | None, belief: Belief) -> list[str]:
        """What is wrong with a motion that is to follow `previous`. Empty if it is safe."""

    @abstractmethod
    def settled(self) -> bool:
        """Whether the robot, whose last motion is over, may be given the next."""

    @abstractmethod
    def misplaced(self, motion: Motion, belief: Belief) -> list[str]:
        """Why the robot cannot begin this motion from where it is measured to be. Empty if it can."""

    @abstractmethod
    def brake(self, motion: Motion, sent: float, belief: Belief) -> Command | None:
        """What replaces the motion that was sent at that time, to stop early. None if it is best left to end."""
