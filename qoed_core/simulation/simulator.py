"""What a simulated run needs of a "true" robot."""

from abc import ABC, abstractmethod

from qoed_core.exploration.motion import Motion
from qoed_core.logs.log import Log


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
