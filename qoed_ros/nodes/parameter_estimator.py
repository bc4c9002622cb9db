"""Keeps the belief."""

from __future__ import annotations

from qoed_core.exploration.policy import Goal
from qoed_core.information import critical_set
from qoed_core.logs.recording import observations_log
from qoed_msgs.msg import DynamicsModel, Observations, RunStatus
from qoed_ros import topics
from qoed_ros.conversion import belief_message
from qoed_ros.nodes.worker import Worker
from qoed_ros.stack import ESTIMATOR
from qoed_ros.stack_node import run_node


class ParameterEstimator(Worker):
    def __init__(self) -> None:
        super().__init__(ESTIMATOR)
        self._beliefs = self.advertise(topics.BELIEF)
        self.follow(topics.MODEL, self._on_model)

    def prepare(self, goal: Goal) -> None:
        self._estimator = self.robot.estimator(self.prior, self.settings.estimator, goal.seed)
        self._model_version = 0

    def observe(self, message: Observations) -> None:
        self._estimator.add(observations_log(message))

    def act(self) -> None:
        used = self._estimator.belief.last_sample
        due = self.newest >= max(used, 0.0) + self.robot.profile.estimator.period
        final = self.status.phase == RunStatus.WRITING and used < self.status.last_sample <= self.newest
        if due or final:
            belief = self._estimator.update()
            critical = critical_set(self.status.objective, belief.information(self.robot.space))
            message = belief_message(belief, self.robot, critical.tolist())
            message.run_id, message.model_version = self.run_id, self._model_version
            self._beliefs.publish(message)

    def _on_model(self, message: DynamicsModel) -> None:
        self._model_version = message.model_version


def main() -> int:
    return run_node(ParameterEstimator)
