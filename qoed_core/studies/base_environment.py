"""The Jackal on an errand."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from qoed_core.arrays import Array
from qoed_core.exploration.base_library import LEG, draw_targets
from qoed_core.exploration.base_motion import ramp, ramp_rates
from qoed_core.exploration.base_settings import Driving, Waypoints
from qoed_core.exploration.policy import NO_BONUS
from qoed_core.information import OBJECTIVES
from qoed_core.robots.loading import load_robot
from qoed_core.robots.robot import Robot
from qoed_core.simulation.base import SimulatedBase
from qoed_core.simulation.base_driver import CONTROL_PERIOD
from qoed_core.simulation.simulator import Simulator
from qoed_core.studies.environment import NEVER_CONVERGE, Environment

_TEST_LEGS, _TEST_SEED = 120, 20260512
_STOPS, _TOUR_RADIUS = 16, 4.0  # m


class JackalEnvironment(Environment):
    """Every method drives the same tour, which outlasts the budget. `none` does so with no bonus for information.

    The test is a minute of random manoeuvres on level ground, since no parameter can foresee a bump.
    """

    unit = "multiples of the stated noise"
    checkpoints = (3.0, 6.0, 9.0, 12.0)
    methods = (*OBJECTIVES, NO_BONUS)

    def __init__(self, scene: str) -> None:
        self.name, self.scene = f"jackal-{scene}", scene

    def make(self, seed: int, fix: tuple[str, ...] = ()) -> tuple[Robot, Simulator]:
        robot = load_robot("jackal", fix=fix, overrides=NEVER_CONVERGE)
        simulator = robot.simulator(seed, self.scene)
        assert isinstance(simulator, SimulatedBase)
        simulator.scene = replace(simulator.scene, waypoints=_tour(np.random.default_rng([seed, 2])))
        return robot, simulator

    def examiner(self, robot: Robot, simulator: Simulator) -> Callable[[Array], float]:
        """It judges by the robot as it is when this is called, before a fault or after it."""
        assert isinstance(simulator, SimulatedBase)
        twists = random_twists(simulator.platform.driving, _TEST_LEGS, np.random.default_rng(_TEST_SEED))
        true = robot.dynamics.prepare(simulator.noise_free(twists))

        def examine(values: Array) -> float:
            errors = robot.dynamics.predict(true, values).readings - true.measured
            return float(np.sqrt(np.mean(np.square(errors / robot.noise_std[:, None])[np.isfinite(true.measured)])))

        return examine


def random_twists(driving: Driving, legs: int, rng: np.random.Generator) -> Array:
    """From rest, a twist each `CONTROL_PERIOD`: ramps to random targets, each followed for one to three `LEG`s."""
    twists, steps = [np.zeros((1, 2))], round(LEG / CONTROL_PERIOD)
    for target in np.repeat(draw_targets(driving, 1.0, legs, rng), rng.integers(1, 4, legs), axis=0)[:legs]:
        twists.append(
            ramp(twists[-1][-1], target, ramp_rates(driving), CONTROL_PERIOD * np.arange(1, steps + 1, dtype=float))
        )
    return np.vstack(twists)


def _tour(rng: np.random.Generator) -> Waypoints:
    """To and fro between places on a circle about the start."""
    bearings = np.cumsum(rng.choice([-1, 1], _STOPS) * rng.uniform(0.8, 2.0, _STOPS))
    return tuple((place.real, place.imag) for place in (_TOUR_RADIUS * np.exp(1j * bearings)).tolist())
