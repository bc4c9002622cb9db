"""The preflight check, from listening to its verdict."""

from __future__ import annotations

import time

from qoed_core.safety.findings import Finding
from qoed_core.safety.supervisor import Supervisor
from qoed_ros.drivers.driver import Driver, Link

_LIVE_PATIENCE, _SIMULATED_PATIENCE = 10.0, 60.0  # s of real time, for what is still being discovered
_DISCOVERY = 3.5  # s, by when every DDS participant has announced itself again, a simulator or commander among them
_LARGEST_SKEW = 0.1  # s


class Preflight:
    def __init__(self, link: Link, driver: Driver, supervisor: Supervisor) -> None:
        self._link, self._driver, self._supervisor = link, driver, supervisor
        self._deadline = time.monotonic() + (_SIMULATED_PATIENCE if link.simulated else _LIVE_PATIENCE)
        supervisor.listen()
        driver.findings()  # Whatever it has to ask the driver is then answered while it listens.

    def verdict(self, now: int) -> list[Finding] | None:
        """None until there is one. With no findings, the supervisor may watch."""
        if not self._link.simulated and time.monotonic() < self._link.began + _DISCOVERY:
            self._supervisor.listen()
            return None
        overdue = time.monotonic() > self._deadline
        if not (self._supervisor.listened(now) or (overdue and self._link.simulated)):
            return None
        driver = self._driver
        findings = [finding for inlet in driver.inlets for finding in inlet.findings()] + driver.findings()
        findings += self._supervisor.preflight(now) + ([] if self._link.simulated else self._clock_findings())
        if findings and not overdue and all(finding.pending for finding in findings):
            self._supervisor.listen()
            return None
        return findings

    def _clock_findings(self) -> list[Finding]:
        node, monitor, findings = self._link.node, self._driver.monitor, []
        for topic in {"/clock", node.resolve_topic_name("clock")}:
            if node.count_publishers(topic):
                findings.append(Finding(f"{topic} carries simulated time.", "End the simulation, or the bag's replay."))
        for name, stream in monitor.streams.items():
            skew = (monitor.clock() + stream.offset - time.time_ns()) / 1e9
            if stream.accepted and abs(skew) > max(_LARGEST_SKEW, stream.stream.timeout):
                cure = "Synchronise the computers, as with chrony, and keep the driver off simulated time."
                findings.append(Finding(f"The stamps on {name} are {skew:+.3g} s from this computer's clock.", cure))
        return findings
