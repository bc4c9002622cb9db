"""What the policy needs of a kind of robot."""

from abc import ABC, abstractmethod

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Response
from qoed_core.dynamics.noise import NoiseModel
from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.base_settings import Waypoints
from qoed_core.exploration.motion import Motion
from qoed_core.information import Objective, fisher_matrix
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan


class NoSafeMotion(QoedError):
    """Nothing can be done from here inside the limits. The message says which limit is in the way."""


class Planner(ABC):
    """Proposes safe motions, one after another.

    Attributes:
        listening: seconds of data needed before the first motion.
        lead: how long before the present motion ends the next one is planned.
        period: None where motions queue. Otherwise each replaces the one before, after this many seconds, and the
            planner itself counts the information that the belief has not seen yet.
        provoking: whether to prefer motions in which a fault would show.
    """

    listening: float
    lead: float
    period: float | None = None
    provoking = False

    def see(self, scan: Scan) -> None:  # noqa: B027
        """Take in a laser scan, if it is of any use."""

    def go_to(self, waypoints: Waypoints) -> None:
        """Replace the places that are still to be reached."""
        if waypoints:
            raise QoedError("Only a mobile base can be given waypoints. Leave them out for this robot.")

    @property
    def under_way(self) -> bool:
        """Whether a waypoint is still to be reached."""
        return False

    def travel(self, belief: Belief, seconds: float) -> Motion | None:
        """As `plan`, but for progress alone."""
        return None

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
