"""A robot in a scene, as the studies run it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from qoed_core.arrays import Array
from qoed_core.errors import QoedError
from qoed_core.exploration.policy import Goal
from qoed_core.information import OBJECTIVES
from qoed_core.parameters.space import ParameterSpace
from qoed_core.robots.robot import Robot
from qoed_core.runs.explore import explore
from qoed_core.runs.outcome import Outcome
from qoed_core.simulation.simulator import Simulator

NEVER_CONVERGE = {"stop": {"uncertainty": 0.0}}
"""Profile overrides under which every run spends its whole budget."""


def true_values(space: ParameterSpace, simulator: Simulator) -> Array:
    """The free parameters' true values; NaN for one that is a term of the model alone."""
    return np.array([simulator.truth.get(name, np.nan) for name in space.names])


class Environment(ABC):
    """
    Attributes:
        unit: of the prediction error.
        checkpoints: the robot seconds at which a run is scored. The last is its budget.
        methods: what is compared here.
        settings: for the calibration study: a name for each, and the globs of the parameters that are known in it.
        calibration_seeds: how many the calibration study uses.
        compares_cem: whether that study also fits each log with CEM alone.
    """

    name: str
    scene: str
    unit: str
    checkpoints: tuple[float, ...]
    methods: tuple[str, ...] = OBJECTIVES
    settings: tuple[tuple[str, tuple[str, ...]], ...] = (("", ()),)
    calibration_seeds: int = 25
    compares_cem: bool = False

    @abstractmethod
    def make(self, seed: int, fix: tuple[str, ...] = ()) -> tuple[Robot, Simulator]:
        """What the software is told of this seed's robot, under `NEVER_CONVERGE`, and the true one."""

    @abstractmethod
    def examiner(self, robot: Robot, simulator: Simulator) -> Callable[[Array], float]:
        """Parameter values -> the RMS error of their predictions, against the true robot's noise-free response.

        The test motions are the same for every method, and no planner has seen them.
        """

    def run(self, robot: Robot, simulator: Simulator, method: str, seed: int, seconds: float) -> Outcome:
        outcome = explore(robot, simulator, Goal(method, seconds, seed=seed))
        if outcome.stop.reason != "time_budget":
            raise QoedError(f"The run ended early, {outcome.stop.reason}. {outcome.stop.detail}")
        return outcome
