"""One run, as the gateway leads it through its phases."""

from __future__ import annotations

import math
import time
import uuid
from collections.abc import Callable, Sequence

from qoed_core.errors import QoedError
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import Stop
from qoed_core.safety.batching import Batcher
from qoed_core.safety.dispatcher import Dispatcher, Request
from qoed_core.safety.guard import Command
from qoed_msgs.msg import Heartbeat, Motion, Observations, RunStatus
from qoed_ros.conversion import motion_of, packed, stamp, status_message
from qoed_ros.drivers.driver import Driver
from qoed_ros.stack import RECORDER, WORKERS

DRIVER = "driver"
INTERRUPTED = Stop("interrupted", "The stack was told to exit.")
_LONGEST_PREPARATION = 60.0  # s of real time
_LONGEST_BACKLOG = 15.0  # s, which is less than the Observations topic holds


class Run:
    def __init__(self, goal: Goal, driver: Driver, publish: Callable[[Observations], None]) -> None:
        self.status = status_message(uuid.uuid4().hex, goal)
        self.status.phase = RunStatus.PREPARING
        self.dispatcher = Dispatcher(driver.guard(), self._send)
        self.prediction_error = math.inf
        self._driver, self._publish = driver, publish
        self._batcher: Batcher | None = None
        self._heartbeats: dict[str, Heartbeat] = {}
        self._deadline = time.monotonic() + _LONGEST_PREPARATION

    @property
    def succeeded(self) -> bool:
        return not self.dispatcher.halted and self.status.stop_reason not in ("no_safe_motion", "node_lost")

    @property
    def dropped(self) -> int:
        return self._batcher.dropped if self._batcher else 0

    def on_sample(self, time: int, row: Sequence[float]) -> None:
        if self.status.phase not in (RunStatus.EXPLORING, RunStatus.STOPPING):
            return
        if self._batcher is None:
            self._batcher = Batcher(self._driver.signals, time)
        else:
            self._batcher.add(time, row)
        if self._batcher.full:
            self._flush(self._batcher)

    def on_heartbeat(self, heartbeat: Heartbeat) -> None:
        if heartbeat.run_id == self.status.run_id and heartbeat.node in WORKERS:
            self._heartbeats[heartbeat.node] = heartbeat

    def on_motion(self, message: Motion) -> None:
        if self.status.phase != RunStatus.EXPLORING:
            return
        try:
            if message.trajectory.points:
                self.dispatcher.submit(Request(motion_of(message.trajectory), message.last_sample, message.expires))
        except QoedError as error:
            self.dispatcher.refuse(str(error).rstrip("."))
        if message.stop_reason:
            self.dispatcher.finish(Stop(message.stop_reason, message.stop_detail))

    def halt(self, stop: Stop) -> None:
        """Brake. Once the robot is at rest, the run keeps the reason that it has."""
        if self.status.phase < RunStatus.WRITING:
            self.dispatcher.halt(stop)

    def advance(self, silent: Sequence[str]) -> None:
        """Look at the peers, and move on to the next phase if its time has come."""
        status, failures = self.status, self._failures(silent)
        status.lost = sorted({*status.lost, *failures})
        for peer, failure in failures.items():
            self.halt(Stop("node_lost", f"The {peer} failed: {failure}"))
        if any(heartbeat.leaving for heartbeat in self._heartbeats.values()):
            self.halt(INTERRUPTED)

        if status.phase == RunStatus.PREPARING:
            missing = [*self._driver.missing(), *(f"the {name}" for name in WORKERS if name not in self._heartbeats)]
            if not missing:
                status.phase = RunStatus.EXPLORING
            elif time.monotonic() > self._deadline:
                self.halt(Stop("not_ready", f"The run waited in vain for {' and for '.join(missing)}."))
        if status.phase < RunStatus.WRITING and (stop := self.dispatcher.stop):
            status.phase, status.stop_reason, status.stop_detail = RunStatus.STOPPING, stop.reason, stop.detail
            if status.last_sample == -math.inf:
                status.phase = RunStatus.FINISHED
            elif self.dispatcher.done or DRIVER in failures:
                status.phase = RunStatus.WRITING
        if status.phase == RunStatus.WRITING:
            status.run_folder = self._heartbeats[RECORDER].run_folder
            if status.run_folder:
                status.phase = RunStatus.FINISHED
            elif RECORDER in failures:
                status.phase, status.stop_reason = RunStatus.FINISHED, "node_lost"
                status.stop_detail = f"The {RECORDER} failed: {failures[RECORDER]}"

    def _failures(self, silent: Sequence[str]) -> dict[str, str]:
        failures = dict.fromkeys(silent, "it fell silent.")
        backlogs = {name: self.status.last_sample - max(each.last_sample, 0) for name, each in self._heartbeats.items()}
        for name, heartbeat in self._heartbeats.items():
            if heartbeat.failure:
                failures[name] = heartbeat.failure
            elif backlogs[name] > _LONGEST_BACKLOG:
                failures[name] = f"it fell over {_LONGEST_BACKLOG:g} s behind the robot."
        self.status.backlog = max([0.0, *(backlog for name, backlog in backlogs.items() if name not in failures)])
        return failures

    def _flush(self, batcher: Batcher) -> None:
        log = batcher.take()
        self.dispatcher.observe(log)
        self.status.last_sample, self.status.motions = self.dispatcher.now, self.dispatcher.begun
        message = Observations(
            run_id=self.status.run_id,
            origin=stamp(batcher.origin),
            names=log.names,
            time=packed(log.time),
            values=packed(log.values),
            motions_begun=self.dispatcher.begun,
            motion_began=self.dispatcher.began,
        )
        self._publish(message)

    def _send(self, command: Command) -> None:
        assert self._batcher
        start = None if command.start is None else self._batcher.origin + round(command.start * 1e9)
        self._driver.send(command.motion, start)
