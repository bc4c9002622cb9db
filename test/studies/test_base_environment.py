import numpy as np

from qoed_core.studies.environment import true_values
from qoed_core.studies.environments import ENVIRONMENTS


def test_the_exam_prefers_the_true_parameters_and_follows_a_fault():
    environment = ENVIRONMENTS["jackal-flat"]
    robot, simulator = environment.make(1000)
    examine, healthy = environment.examiner(robot, simulator), true_values(robot.space, simulator)
    assert examine(healthy) < 0.7 * examine(robot.space.prior)
    simulator.truth["left_motor.torque_constant"] /= 2
    examine = environment.examiner(robot, simulator)
    assert examine(true_values(robot.space, simulator)) < 0.7 * examine(healthy)


def test_the_tour_outlasts_the_budget():
    environment = ENVIRONMENTS["jackal-rough"]
    robot, simulator = environment.make(1000)
    length = np.linalg.norm(np.diff(simulator.scene.waypoints, axis=0), axis=1).sum()
    assert length > robot.profile.driving.speed * environment.checkpoints[-1]
