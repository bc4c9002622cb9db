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
from qoed_core.logs.recording import RECORDING, RecordingWriter, read_recording
from qoed_core.results.estimate import read_estimate
from qoed_core.results.run_folder import claim_run_folder, write_results
from qoed_core.runs.outcome import Outcome, Snapshot
from qoed_msgs.msg import Observations, ParameterBelief, RunStatus, Truth
from qoed_ros import topics
from qoed_ros.conversion import belief_of, nanoseconds
from qoed_ros.nodes.worker import Worker
from qoed_ros.stack import ESTIMATOR, RECORDER
from qoed_ros.stack_node import run_node


class Recorder(Worker):
    """Samples go to the recording and are not kept in memory. The results are made from what reads back."""

    def __init__(self) -> None:
        super().__init__(RECORDER)
        files = (get_package_share_path("qoed_msgs") / "msg").glob("*.msg")
        self._definitions = {f"qoed_msgs/msg/{path.stem}": path.read_text(encoding="utf-8") for path in files}
        self._logs_seen = read_estimate(Path(self.settings.prior).expanduser()).logs if self.settings.prior else []
        self._truth: dict[str, float] | None = None
        self._folder: Path | None = None
        self._recording: RecordingWriter | None = None
        self._runs = 0
        self.follow(topics.BELIEF, self._on_belief)
        self.follow(topics.MODEL, lambda message: self._record(topics.MODEL, message))
        self.follow(topics.MOTION, lambda message: self._record(topics.MOTION, message))
        self.listen(topics.TRUTH, self._on_truth)

    def prepare(self, goal: Goal) -> None:
        self._goal, self._stamp = goal, 0
        self._belief: Belief = self.prior
        self._history: list[Snapshot] = []
        self._folder = claim_run_folder(self._out(), self.robot.profile.name).absolute()
        self._runs += 1

    def observe(self, message: Observations) -> None:
        if self._folder and not self._stamp:
            self._recording = RecordingWriter(self._folder / RECORDING, self._definitions)
        self._stamp = nanoseconds(message.origin) + round(message.time[-1] * 1e9)
        self._record(topics.OBSERVATIONS, message)

    def act(self) -> None:
        status = self.status
        if not (self._folder and status.phase == RunStatus.WRITING and self.newest >= status.last_sample):
            return
        if self._belief.last_sample < status.last_sample and ESTIMATOR not in status.lost:
            return
        folder = self._folder
        self._record(topics.STATUS, status)
        self.release()
        log = read_recording(folder / RECORDING)
        if self._belief.last_sample < status.last_sample:
            estimator = self.robot.estimator(self.prior, self.settings.estimator, self._goal.seed)
            estimator.add(log)
            self._believe(estimator.update())
        stop = Stop(status.stop_reason, status.stop_detail)
        history = tuple(self._history)
        outcome = Outcome(self.robot, log, self.prior, self._belief, history, stop, self._goal, self._truth)
        settings = {**msgspec.structs.asdict(self.settings), "run_id": self.run_id, "goal": self._goal}
        write_results(outcome, folder, settings, self._logs_seen)
        self.heartbeat.run_folder = str(folder)

    def release(self) -> None:
        """Close the recording or, if no sample came, give the folder back."""
        folder, recording, self._folder, self._recording = self._folder, self._recording, None, None
        if recording:
            recording.close()
        elif folder:
            self._runs -= 1
            for claim in folder.iterdir():
                claim.unlink()
            if not self.settings.out:
                folder.rmdir()

    def _out(self) -> Path | None:
        if not self.settings.out:
            return None
        out = Path(self.settings.out).expanduser().resolve()
        later = (out.with_name(f"{out.name}-{number}") for number in itertools.count(2))
        return next(path for path in later if not path.exists()) if self._runs else out

    def _record(self, topic: topics.Topic, message: Any) -> None:
        if self._recording:
            type_name = f"qoed_msgs/msg/{topic.type.__name__}"
            self._recording.write(f"/{topic.name}", type_name, self._stamp, message)

    def _believe(self, belief: Belief) -> None:
        self._belief = belief
        self._history.append(Snapshot.of(belief))

    def _on_belief(self, message: ParameterBelief) -> None:
        self._record(topics.BELIEF, message)
        self._believe(belief_of(message, self.robot))

    def _on_truth(self, message: Truth) -> None:
        self._truth = dict(zip(message.names, message.values, strict=True))


def main() -> int:
    return run_node(Recorder)
