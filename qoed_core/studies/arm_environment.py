"""The Panda with an unknown payload."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from qoed_core.arrays import Array
from qoed_core.robots.arm import Arm
from qoed_core.robots.loading import load_robot
from qoed_core.robots.robot import Robot
from qoed_core.simulation.arm import SimulatedArm
from qoed_core.simulation.arm_truth import draw_arm
from qoed_core.simulation.simulator import Simulator
from qoed_core.studies.environment import NEVER_CONVERGE, Environment

_TEST_MOTIONS, _TEST_STEP, _TEST_SEED = 24, 0.01, 20260512


class PandaEnvironment(Environment):
    """Payloads of 0.2 to 2.5 kg, declared to the arm, and to the estimator, only to within 1 kg."""

    name, scene, unit = "panda", "payload", "N m"
    checkpoints = (6.0, 12.0, 18.0, 24.0, 30.0)
    settings = (("", ()), ("links-known", ("panda_link*",)))
    calibration_seeds, compares_cem = 50, True

    def make(self, seed: int, fix: tuple[str, ...] = ()) -> tuple[Robot, Simulator]:
        rng = np.random.default_rng([seed, 2])
        mass = rng.uniform(0.2, 2.5)
        declared = float(np.clip(mass + rng.uniform(-1, 1), 0.0, 3.0))
        robot = load_robot("panda", fix=fix, overrides={**NEVER_CONVERGE, "payload": {"declared_mass": declared}})
        assert isinstance(robot, Arm)
        return robot, robot.simulated(draw_arm(robot.space, mass, rng), rng)

    def examiner(self, robot: Robot, simulator: Simulator) -> Callable[[Array], float]:
        assert isinstance(robot, Arm) and isinstance(simulator, SimulatedArm)
        states = robot.planner(0).ordinary_motions(_TEST_MOTIONS, _TEST_STEP, np.random.default_rng(_TEST_SEED))
        true, frames = simulator.noise_free_torques(states, _TEST_STEP), robot.dynamics.frames(states)
        return lambda values: float(np.sqrt(np.mean(np.square(robot.dynamics.torques(states, values, frames) - true))))
