"""A live run's folder, written as the run goes, in memory that does not grow with it."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log, join
from qoed_core.logs.recording import RecordingWriter, read_pieces
from qoed_core.logs.recording_paths import RECORDING
from qoed_core.results.recordings import Digest, run_key
from qoed_core.results.run_folder import write_checkpoint, write_results
from qoed_core.robots.robot import Robot
from qoed_core.runs.outcome import Extent, Outcome, Snapshot, thinned

_READ_BACK = 100.0  # s at the end of the run, whose last 30% are held out
_UNFINISHED = Stop("unfinished", "The run had not ended when this belief was saved.")


class LiveFolder:
    """Fills a claimed folder.

    Attributes:
        belief: the latest.
    """

    def __init__(
        self,
        folder: Path,
        definitions: Mapping[str, str],
        run_id: str,
        robot: Robot,
        prior: Belief,
        goal: Goal,
        logs_seen: Sequence[str] = (),
    ) -> None:
        self.folder, self.belief = folder, prior
        self._logs = [*logs_seen, run_key(run_id)]
        nothing = Log(np.empty(0), robot.dynamics.signals, np.empty((0, len(robot.dynamics.signals))))
        self._outcome = Outcome(robot, nothing, prior, prior, (), _UNFINISHED, goal)
        self._recording = RecordingWriter(folder / RECORDING, definitions)

    def record(self, topic: str, type_name: str, stamp: int, message: Any) -> None:
        with self._advising():
            self._recording.write(topic, type_name, stamp, message)

    def believe(self, belief: Belief) -> None:
        """Save the belief, after the samples that went into it."""
        self._adopt(belief)
        with self._advising():
            self._recording.sync()
            extent = Extent(seconds=float(belief.last_sample))
            write_checkpoint(replace(self._outcome, whole=extent), self.folder, self._logs)

    def finish(
        self, stop: Stop, method: str, settings: Mapping[str, object], truth: Mapping[str, float] | None = None
    ) -> None:
        """Close the recording and write the results. Samples that the belief has not seen are fitted first."""
        robot, goal = self._outcome.robot, self._outcome.goal
        assert goal
        with self._advising():
            self._recording.close()
            estimator, signals = robot.estimator(self.belief, method, goal.seed), robot.dynamics.signals
            digest, extent, end = Digest(signals), Extent(), None
            for piece in read_pieces(self.folder):
                digest.add(piece)
                extent = extent.then(piece, signals)
                end = (join([end, piece]) if end else piece).between(after=piece.time[-1] - _READ_BACK)
                if piece.time[-1] > self.belief.last_sample:
                    estimator.add(piece)
                    self._adopt(estimator.update())
            assert end
            outcome = replace(self._outcome, log=end, whole=extent, stop=stop, truth=truth)
            write_results(outcome, self.folder, settings, [*self._logs, str(digest)])

    def _adopt(self, belief: Belief) -> None:
        self.belief, history = belief, thinned([*self._outcome.history, Snapshot.of(belief)])
        self._outcome = replace(self._outcome, belief=belief, history=history)

    @contextmanager
    def _advising(self) -> Iterator[None]:
        try:
            yield
        except QoedError as error:
            command = f"qoed identify ROBOT {shlex.quote(str(self.folder))}"
            raise QoedError(f"{error} What was recorded is kept, and `{command}` fits it.") from error
