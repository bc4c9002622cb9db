"""One run, as the gateway leads it through its phases."""

from __future__ import annotations

import math
import time
import uuid
from collections.abc import Callable, Sequence

from qoed_core.errors import QoedError
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan
from qoed_core.results.recordings import SIMULATED
from qoed_core.safety.dispatcher import Request
from qoed_core.safety.findings import INTERRUPTED, lost
from qoed_core.safety.supervisor import Supervisor
from qoed_msgs.msg import Heartbeat, Motion, Observations, RunStatus
from qoed_msgs.msg import Scan as ScanMessage
from qoed_ros.conversion import motion_of, packed, scan_fields, stamp, status_message
from qoed_ros.drivers.driver import Driver, Link
from qoed_ros.nodes.preflight import Preflight
from qoed_ros.stack import POLICY, RECORDER, WORKERS, is_simulated

DRIVER = "driver"
LONGEST_BACKLOG = 15.0  # s, which is less than the Observations topic holds
_LONGEST_PREPARATION = 60.0  # s of real time


class Run:
    """With `check_only` it ends after the preflight check, and needs no other node."""

    def __init__(
        self,
        goal: Goal,
        link: Link,
        driver: Driver,
        publish: Callable[[Observations], None],
        show: Callable[[ScanMessage], None],
        *,
        check_only: bool,
    ) -> None:
        mark = SIMULATED if is_simulated(link.node.get_namespace()) else ""
        self.status = status_message(mark + uuid.uuid4().hex, goal)
        self.status.phase = RunStatus.PREPARING
        self._supervisor = Supervisor(
            driver.monitor, driver.guard(), driver.send, self._flush, self._pass_on, dry_run=not link.commanding
        )
        self.dispatcher = self._supervisor.dispatcher
        self.prediction_error = math.inf
        self._link, self._driver, self._publish, self._check_only = link, driver, publish, check_only
        self._show, self._advice = show, ""
        self._preflight: Preflight | None = None
        self._heartbeats: dict[str, Heartbeat] = {}
        self._deadline = time.monotonic() + _LONGEST_PREPARATION

    @property
    def succeeded(self) -> bool:
        return not self.dispatcher.halted and self.status.stop_reason not in ("no_safe_motion", "node_lost")

    def watch(self, now: int) -> None:
        if self.status.phase in (RunStatus.EXPLORING, RunStatus.STOPPING):
            self._supervisor.watch(now)
        elif self._preflight and not self.dispatcher.stop and (findings := self._preflight.verdict(now)) is not None:
            if findings:
                self.halt(Stop("preflight_failed", "\n".join(map(str, findings))))
            elif self._check_only:
                self.dispatcher.finish(Stop("preflight_passed", f"{self._passed()} Nothing was moved."))
            else:
                if not self._link.simulated:
                    self._link.node.get_logger().info(self._passed())
                self.status.phase = RunStatus.EXPLORING

    def on_heartbeat(self, heartbeat: Heartbeat) -> None:
        if heartbeat.run_id == self.status.run_id and heartbeat.node in WORKERS:
            self._heartbeats[heartbeat.node] = heartbeat
            self._note_policy_backlog()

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
            self.halt(lost(peer, failure))
        if any(heartbeat.leaving for heartbeat in self._heartbeats.values()):
            self.halt(INTERRUPTED)

        if status.phase == RunStatus.PREPARING and not self._preflight:
            missing = [f"the {name}" for name in WORKERS if name not in self._heartbeats]
            if self._check_only or not missing:
                self._preflight = Preflight(self._link, self._driver, self._supervisor)
            elif time.monotonic() > self._deadline:
                self.halt(Stop("not_ready", f"The run waited in vain for {' and for '.join(missing)}."))
        if status.phase < RunStatus.WRITING and (stop := self.dispatcher.stop):
            status.phase, status.stop_reason = RunStatus.STOPPING, stop.reason
            status.stop_detail = f"{stop.detail} {self._advice}".strip()
            if status.last_sample == -math.inf and not self.dispatcher.begun:
                status.phase = RunStatus.FINISHED
            elif self.dispatcher.done or DRIVER in failures:
                status.phase = RunStatus.WRITING
        if status.phase in (RunStatus.STOPPING, RunStatus.WRITING) and not self._advice:
            self._secure()
        if status.phase == RunStatus.WRITING:
            status.run_folder = self._heartbeats[RECORDER].run_folder
            if status.run_folder:
                status.phase = RunStatus.FINISHED
            elif RECORDER in failures:
                status.phase, status.stop_reason = RunStatus.FINISHED, "node_lost"
                status.stop_detail = f"The {RECORDER} failed: {failures[RECORDER]}"

    def _passed(self) -> str:
        if unchecked := self._driver.unchecked():
            return f"The checks that could be made passed. Not checked: {'; '.join(unchecked)}."
        return "Every check passed."

    def _secure(self) -> None:
        self._advice = self._driver.secure(at_rest=self.status.phase == RunStatus.WRITING)
        if self._advice:
            self._link.node.get_logger().warning(self._advice)
            self.status.stop_detail += f" {self._advice}"

    def _failures(self, silent: Sequence[str]) -> dict[str, str]:
        failures = dict.fromkeys(silent, "it fell silent.")
        backlogs = {name: self.status.last_sample - max(each.last_sample, 0) for name, each in self._heartbeats.items()}
        for name, heartbeat in self._heartbeats.items():
            if heartbeat.failure:
                failures[name] = heartbeat.failure
            elif backlogs[name] > LONGEST_BACKLOG:
                failures[name] = f"it fell over {LONGEST_BACKLOG:g} s behind the robot."
        self.status.backlog = max([0.0, *(backlog for name, backlog in backlogs.items() if name not in failures)])
        return failures

    def _note_policy_backlog(self) -> None:
        if policy := self._heartbeats.get(POLICY):
            self.status.policy_backlog = max(self.status.last_sample - max(policy.last_sample, 0), 0.0)

    def _pass_on(self, scan: Scan) -> None:
        self._show(ScanMessage(run_id=self.status.run_id, time=scan.time, **scan_fields(scan)))

    def _flush(self, log: Log) -> None:
        self.status.last_sample, self.status.motions = self._supervisor.last_sample, self.dispatcher.begun
        self._note_policy_backlog()
        message = Observations(
            run_id=self.status.run_id,
            origin=stamp(self._supervisor.origin),
            names=log.names,
            time=packed(log.time),
            values=packed(log.values),
            motions_begun=self.dispatcher.begun,
            motion_began=self.dispatcher.began,
        )
        self._publish(message)
