"""Chooses the next motion while the present one runs, and applies the stop rule."""

from __future__ import annotations

import math
from collections import deque

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.policy import Goal
from qoed_core.logs.recording import observations_log
from qoed_msgs.msg import DynamicsModel, Motion, Observations, ParameterBelief, RunStatus, Scan
from qoed_ros import topics
from qoed_ros.conversion import belief_of, places_of, scan_of, trajectory_message
from qoed_ros.nodes.worker import Worker
from qoed_ros.stack import POLICY
from qoed_ros.stack_node import run_node

_SHELF_LIFE = 5.0  # s after a motion was meant to begin
_REPLACEMENT_SHELF_LIFE = 1.0  # s, the same for one that replaces another
_KEPT_SCANS = 20
_OLDEST_BELIEF = 2.0  # s beyond the estimator's period. With an older one, the robot waits at rest.


class ExplorationPolicy(Worker):
    def __init__(self) -> None:
        super().__init__(POLICY)
        self._motions = self.advertise(topics.MOTION)
        self.follow(topics.BELIEF, self._on_belief)
        self.follow(topics.MODEL, self._on_model)
        self.follow(topics.SCAN, lambda message: self._scans.append(message))

    def prepare(self, goal: Goal) -> None:
        self._policy = self.robot.policy(goal)
        self._belief: Belief = self.prior
        self._model = DynamicsModel(prediction_error=math.inf)
        self._sent = self._begun = 0
        self._stopped, self._waypoints = False, goal.waypoints
        self._scans: deque[Scan] = deque(maxlen=_KEPT_SCANS)

    def observe(self, message: Observations) -> None:
        self._policy.observe(observations_log(message))
        if message.motions_begun > self._begun:
            self._begun = message.motions_begun
            self._policy.motion_began(message.motion_began)

    def act(self) -> None:
        while self._scans and self._scans[0].time <= self.newest:
            scan = self._scans.popleft()
            self._policy.see(scan_of(scan, scan.time))
        if (waypoints := places_of(self.status.waypoints)) != self._waypoints:
            self._waypoints = waypoints
            self._policy.go_to(waypoints)
        awaited = self._policy.replaces or self._begun >= self._sent
        wanted = self.status.phase == RunStatus.EXPLORING and not self._stopped and awaited
        fresh = self.newest - self._belief.last_sample <= self.robot.profile.estimator.period + _OLDEST_BELIEF
        if not (wanted and fresh and self._policy.ready(self._belief)):
            return
        decision = self._policy.decide(self._belief, self._model.prediction_error)
        message = Motion(
            run_id=self.run_id, model_version=self._model.model_version, last_sample=self._belief.last_sample
        )
        if decision.motion:
            message.trajectory = trajectory_message(decision.motion)
            life = _REPLACEMENT_SHELF_LIFE if self._policy.replaces and self._sent else _SHELF_LIFE
            message.expires = self._policy.busy_until - decision.motion.duration + life
            self._sent += 1
        if decision.stop:
            message.stop_reason, message.stop_detail = decision.stop.reason, decision.stop.detail
            self._stopped = True
        self._motions.publish(message)

    def _on_belief(self, message: ParameterBelief) -> None:
        self._belief = belief_of(message, self.robot)

    def _on_model(self, message: DynamicsModel) -> None:
        self._model = message


def main() -> int:
    return run_node(ExplorationPolicy)
