"""Keeps the belief."""

from __future__ import annotations

import time

from qoed_core.exploration.policy import Goal
from qoed_core.information import critical_set
from qoed_core.logs.recording import observations_log
from qoed_msgs.msg import DynamicsModel, Observations, ParameterBelief, RunStatus
from qoed_ros import topics
from qoed_ros.conversion import belief_message, belief_of
from qoed_ros.nodes.worker import Worker
from qoed_ros.stack import ESTIMATOR
from qoed_ros.stack_node import run_node


class ParameterEstimator(Worker):
    """After a restart, the last belief is the prior. Only later samples are added to it, so none counts twice."""

    def __init__(self) -> None:
        super().__init__(ESTIMATOR)
        self._beliefs = self.advertise(topics.BELIEF)
        self.follow(topics.MODEL, self._on_model)
        self._saved = ParameterBelief()
        self.listen(topics.SAVED_BELIEF, self._on_saved_belief)

    def prepare(self, goal: Goal) -> None:
        self._estimator = self.robot.estimator(self.prior, self.settings.estimator, goal.seed)
        self._model_version = 0

    def resume(self, goal: Goal) -> float | None:
        if self._saved.run_id != self.status.run_id:
            return None
        belief = belief_of(self._saved, self.robot)
        self._estimator = self.robot.estimator(belief, self.settings.estimator, goal.seed)
        self._model_version = self._saved.model_version
        self.get_logger().warning(f"Restarted, and going on from the belief at {max(belief.last_sample, 0):.1f} s.")
        return belief.last_sample

    def observe(self, message: Observations) -> None:
        self._estimator.add(observations_log(message))

    def act(self) -> None:
        used = self._estimator.belief.last_sample
        due = self.newest >= max(used, 0.0) + self.robot.profile.estimator.period
        final = self.status.phase == RunStatus.WRITING and used < self.status.last_sample <= self.newest
        if due or final:
            began = time.process_time()
            belief = self._estimator.update()
            critical = critical_set(self.status.objective, belief.information(self.robot.space))
            message = belief_message(belief, self.robot, critical.tolist())
            message.run_id, message.model_version = self.run_id, self._model_version
            message.cpu_seconds = time.process_time() - began
            self._beliefs.publish(message)

    def _on_saved_belief(self, message: ParameterBelief) -> None:
        self._saved = message

    def _on_model(self, message: DynamicsModel) -> None:
        self._model_version = message.model_version


def main() -> int:
    return run_node(ParameterEstimator)
