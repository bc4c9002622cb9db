"""What the policy needs of a kind of robot."""

from abc import ABC, abstractmethod

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Response
from qoed_core.dynamics.noise import NoiseModel
from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.motion import Motion
from qoed_core.information import Objective, fisher_matrix
from qoed_core.logs.log import Log


class NoSafeMotion(QoedError):
    """Nothing can be done from here inside the limits. The message says which limit is in the way."""


class Planner(ABC):
    """Proposes safe motions, one after another.

    Attributes:
        listening: seconds of data needed before the first motion.
        lead: how long before the present motion ends the next one is planned.
    """

    listening: float
    lead: float

    @abstractmethod
    def observe(self, log: Log) -> None:
        """Take in the latest sensor readings."""

    @abstractmethod
    def typical(self, belief: Belief) -> Response:
        """Readings and sensitivities for a fixed batch of ordinary motions, which stands for the robot's later work."""

    @abstractmethod
    def expect(self, motion: Motion, belief: Belief) -> Response:
        """The readings and sensitivities that this motion will bring, as a batch of one."""

    @abstractmethod
    def plan(self, belief: Belief, objective: Objective, seconds: float) -> Motion | None:
        """The best safe motion to follow the last one, or None if it and `finish` would take over `seconds`.

        Raises:
            NoSafeMotion: if there is none.
        """

    @abstractmethod
    def finish(self, belief: Belief) -> Motion | None:
        """The motion that ends the run, if one is needed.

        Raises:
            NoSafeMotion: if it is not safe.
        """


def expected_information(response: Response, noise: NoiseModel, prior_std: Array) -> Array:
    """F = Jᵀ R⁻¹ J for each motion of a batch, in prior spreads, (B, p, p)."""
    white = noise.whiten(response.jacobian)
    return fisher_matrix(white.reshape(len(white), -1, len(prior_std)) * prior_std)
