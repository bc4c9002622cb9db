"""Keeps the dynamics model, and scores it on data that it has not seen."""

from __future__ import annotations

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.policy import Goal
from qoed_core.logs.recording import observations_log
from qoed_msgs.msg import DynamicsModel, Observations, ParameterBelief
from qoed_ros import topics
from qoed_ros.conversion import belief_of, packed
from qoed_ros.nodes.worker import Worker
from qoed_ros.stack_node import run_node


class DynamicsUpdater(Worker):
    def __init__(self) -> None:
        super().__init__("dynamics_updater")
        self._models = self.advertise(topics.MODEL)
        self.follow(topics.BELIEF, self._on_belief)

    def prepare(self, goal: Goal) -> None:
        self._keeper = self.robot.model_keeper(self.prior)
        self._belief: Belief = self.prior

    def observe(self, message: Observations) -> None:
        self._keeper.add(observations_log(message))

    def act(self) -> None:
        if self._keeper.version.last_sample < self._belief.last_sample <= self.newest:
            version = self._keeper.update(self._belief)
            message = DynamicsModel(
                run_id=self.run_id,
                model_version=version.number,
                last_sample=version.last_sample,
                names=self.robot.space.names,
                values=packed(version.values),
                channels=[channel.name for channel in self.robot.dynamics.channels],
                rmse=packed(version.rmse),
                prediction_error=version.prediction_error,
            )
            self._models.publish(message)

    def _on_belief(self, message: ParameterBelief) -> None:
        self._belief = belief_of(message, self.robot)


def main() -> int:
    return run_node(DynamicsUpdater)
