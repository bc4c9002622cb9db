"""Writes the run folder."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any

import msgspec
from ament_index_python.packages import get_package_share_path

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import Stop
from qoed_core.results.estimate import read_estimate
from qoed_core.results.live import LiveFolder
from qoed_core.results.run_folder import REPORT, claim_run_folder
from qoed_msgs.msg import Observations, ParameterBelief, RunStatus, Truth
from qoed_ros import topics
from qoed_ros.conversion import belief_message, belief_of, nanoseconds
from qoed_ros.nodes.worker import Worker
from qoed_ros.stack import ESTIMATOR, RECORDER
from qoed_ros.stack_node import run_node

_ORPHANED = Stop("node_lost", "The gateway fell silent before the run had ended.")


class Recorder(Worker):
    """Samples go to the recording and are not kept in memory. The results are made from what reads back.

    It also holds the latest belief for a restarted estimator, whose own messages died with it.
    """

    def __init__(self) -> None:
        super().__init__(RECORDER)
        files = (get_package_share_path("qoed_msgs") / "msg").glob("*.msg")
        self._definitions = {f"qoed_msgs/msg/{path.stem}": path.read_text(encoding="utf-8") for path in files}
        self._logs_seen = read_estimate(Path(self.settings.prior).expanduser()).logs if self.settings.prior else []
        self._truth: dict[str, float] | None = None
        self._folder: Path | None = None
        self._live: LiveFolder | None = None
        self._runs = 0
        self._saved_beliefs = self.advertise(topics.SAVED_BELIEF)
        self.follow(topics.BELIEF, self._on_belief)
        self.follow(topics.MODEL, lambda message: self._record(topics.MODEL, message))
        self.follow(topics.MOTION, lambda message: self._record(topics.MOTION, message))
        self.listen(topics.TRUTH, self._on_truth)

    def prepare(self, goal: Goal) -> None:
        self._goal, self._stamp, self._recorded_run = goal, 0, self.run_id
        self._belief: Belief = self.prior
        self._folder = claim_run_folder(self._out(), self.robot.profile.name).absolute()
        self._runs += 1
        prior = belief_message(self.prior, self.robot, [])
        prior.run_id = self.run_id
        self._saved_beliefs.publish(prior)

    def observe(self, message: Observations) -> None:
        if self._folder and not self._live:
            self._live = LiveFolder(
                self._folder, self._definitions, self.run_id, self.robot, self.prior, self._goal, self._logs_seen
            )
        self._stamp = nanoseconds(message.origin) + round(message.time[-1] * 1e9)
        self._record(topics.OBSERVATIONS, message)

    def act(self) -> None:
        status = self.status
        if self._live and self._live.belief.last_sample < self._belief.last_sample <= self.newest:
            self._live.believe(self._belief)
        if not (self._live and status.phase == RunStatus.WRITING and self.newest >= status.last_sample):
            return
        if self._live.belief.last_sample >= status.last_sample or ESTIMATOR in status.lost:
            self.heartbeat.run_folder = str(self._finish(self._live))

    def release(self) -> None:
        """Write the results of a run that was cut short or, if no sample came, give the folder back."""
        if self._live:
            self.get_logger().warning(f"The run was cut short. Report: {self._finish(self._live) / REPORT}")
        elif folder := self._folder:
            self._folder, self._runs = None, self._runs - 1
            for claim in folder.iterdir():
                claim.unlink()
            if not self.settings.out:
                folder.rmdir()

    def _finish(self, live: LiveFolder) -> Path:
        status, stop = self.status, _ORPHANED
        try:
            if status.run_id == self._recorded_run:
                stop = Stop(status.stop_reason, status.stop_detail) if status.stop_reason else stop
                self._record(topics.STATUS, status)
        finally:
            self._folder = self._live = None
        settings = {**msgspec.structs.asdict(self.settings), "run_id": self._recorded_run, "goal": self._goal}
        live.finish(stop, self.settings.estimator, settings, self._truth)
        return live.folder

    def _out(self) -> Path | None:
        if not self.settings.out:
            return None
        out = Path(self.settings.out).expanduser().resolve()
        later = (out.with_name(f"{out.name}-{number}") for number in itertools.count(2))
        return next(path for path in later if not path.exists()) if self._runs else out

    def _record(self, topic: topics.Topic, message: Any) -> None:
        if self._live:
            self._live.record(f"/{topic.name}", f"qoed_msgs/msg/{topic.type.__name__}", self._stamp, message)

    def _on_belief(self, message: ParameterBelief) -> None:
        self._belief = belief_of(message, self.robot)
        self._saved_beliefs.publish(message)
        self._record(topics.BELIEF, message)

    def _on_truth(self, message: Truth) -> None:
        self._truth = dict(zip(message.names, message.values, strict=True))


def main() -> int:
    return run_node(Recorder)
