"""The gateway's health, as ROS tools show it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from qoed_core.safety.monitor import Monitor
from qoed_msgs.msg import RunStatus


def health(monitor: Monitor, now: int, run: RunStatus, failed: bool, robot: str) -> Iterator[DiagnosticStatus]:
    """Counts are since the latest preflight check."""

    def status(name: str, level: bytes, message: str, values: Mapping[str, object]) -> DiagnosticStatus:
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        return DiagnosticStatus(level=level, name=f"qoed: {name}", message=message, hardware_id=robot, values=pairs)

    for name, stream in monitor.streams.items():
        values = {"rate, Hz": round(stream.rate), "accepted": stream.accepted}
        values |= {f"dropped: {why}": count for why, count in stream.dropped.items()}
        if fault := stream.fault(now):
            yield status(name, DiagnosticStatus.ERROR, fault.detail, values)
        elif stream.dropped:
            yield status(name, DiagnosticStatus.WARN, f"{stream.dropped.total()} messages were dropped.", values)
        else:
            yield status(name, DiagnosticStatus.OK, "Fresh.", values)
    raised = " ".join(stop.detail for stop in monitor.alarms.values())
    yield status("alarms", DiagnosticStatus.ERROR if raised else DiagnosticStatus.OK, raised or "None.", {})
    progress = {"phase": run.phase, "motions": run.motions, "backlog, s": f"{run.backlog:.2f}", "lost": list(run.lost)}
    level = DiagnosticStatus.ERROR if failed else DiagnosticStatus.OK
    yield status("run", level, run.stop_detail or ("Under way." if run.run_id else "Waiting for a goal."), progress)
