"""What a simulated run needs of a "true" robot."""

from abc import ABC, abstractmethod

from qoed_core.exploration.motion import Motion
from qoed_core.exploration.policy import Goal
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan


class Simulator(ABC):
    """
    Attributes:
        time: seconds since it began.
        truth: the hidden value of every parameter that has one, for reports and studies alone.
        fault: why the robot stopped itself, once it has.
    """

    time: float
    truth: dict[str, float]
    fault: str | None

    @abstractmethod
    def send(self, motion: Motion) -> None:
        """Drop whatever is being done, and start this."""

    @abstractmethod
    def advance(self, seconds: float) -> Log:
        """Run on, and return the sensor samples that arrive meanwhile."""

    def take_scans(self) -> list[Scan]:
        """The laser scans that were made since the last call."""
        return []

    def task(self, goal: Goal) -> Goal:
        """The goal, with whatever job the scene adds to it."""
        return goal
