"""What the commands and the nodes need of any robot."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import DynamicsModel
from qoed_core.dynamics.noise import NoiseModel
from qoed_core.errors import QoedError, UnknownName
from qoed_core.estimation.belief import Belief
from qoed_core.estimation.estimator import Estimator
from qoed_core.estimation.validation import ModelKeeper
from qoed_core.exploration.planner import Planner
from qoed_core.exploration.policy import Goal, Policy
from qoed_core.logs.log import Log
from qoed_core.parameters.space import ParameterSpace
from qoed_core.robots.profile import Profile
from qoed_core.simulation.simulator import Simulator


class Robot(ABC):
    """A profile, assembled.

    Attributes:
        xml: the nominal model's MJCF text.
        scenes: what a simulated run can be set in; the first is the default.
    """

    profile: Profile
    xml: str
    dynamics: DynamicsModel[Any, Any]
    scenes: tuple[str, ...]

    @property
    def space(self) -> ParameterSpace:
        return self.dynamics.space

    @property
    def noise_std(self) -> Array:
        """Each channel's noise as the profile states it, before any is learned."""
        if len(self.profile.noise) != len(self.dynamics.channels):
            names = ", ".join(channel.name for channel in self.dynamics.channels)
            raise QoedError(f"The profile's noise needs one value for each of: {names}.")
        return np.array(self.profile.noise)

    @property
    def held_out_noise(self) -> Array:
        """What a good fit leaves in the dynamics model's `compare`."""
        return self.noise_std

    def for_signals(self, names: Collection[str]) -> Robot:
        """The same robot, predicting only what a log with these signals can show."""
        return self

    def prior(self) -> Belief:
        return Belief.prior(self.space, NoiseModel.from_std(self.noise_std))

    def estimator(self, prior: Belief, method: str = "auto", seed: int = 0) -> Estimator:
        return Estimator(self.dynamics, prior, self.profile.estimator, method, seed)

    def model_keeper(self, prior: Belief) -> ModelKeeper:
        return ModelKeeper(self.dynamics, prior, self.noise_std)

    def policy(self, goal: Goal) -> Policy:
        return Policy(self.planner(goal.seed), self.space, self.noise_std, self.profile.stop, goal)

    def simulator(self, seed: int, scene: str | None = None) -> Simulator:
        """A simulated robot whose hidden parameters come from the seed. The fixed ones are at their prior."""
        if scene is not None and scene not in self.scenes:
            raise UnknownName(f"scene for {self.profile.name}", scene, self.scenes)
        return self._simulator(seed, scene or self.scenes[0])

    def path(self, log: Log) -> Array | None:
        """For a robot that travels: rows of time, x and y, as its sensors place it."""
        return None

    def exports(self, belief: Belief) -> dict[str, str]:
        """Further files for the run folder, by name: the estimate in the form that the robot's own software takes."""
        return {}

    @abstractmethod
    def planner(self, seed: int) -> Planner: ...

    @abstractmethod
    def calibrated_xml(self, values: Array) -> str:
        """MJCF with these values of the free parameters in it."""

    @abstractmethod
    def _simulator(self, seed: int, scene: str) -> Simulator: ...
