"""The safety of one run. The gateway and `qoed bench safety` both drive this."""

from __future__ import annotations

import math
from collections.abc import Callable

from qoed_core.exploration.motion import Motion
from qoed_core.logs.log import Log, join
from qoed_core.logs.scan import Scan
from qoed_core.safety.dispatcher import Dispatcher
from qoed_core.safety.findings import Finding
from qoed_core.safety.guard import Command, Guard
from qoed_core.safety.monitor import Monitor

BATCH_SECONDS = 0.05
LISTENING = 0.5  # s of samples that a preflight check judges
_GLANCE = 0.009  # s between the guard's looks at the samples


class Supervisor:
    """`listen`, then `preflight` once it has `listened`. If that finds nothing, `watch` every few milliseconds.

    Each `now` is a reading of the monitor's clock, since which all that had arrived was offered to the monitor.

    Args:
        send: replaces what the robot does. It is given the motion's time zero as a stamp, or None for at once.
        publish: is given the run's samples in batches.
        show: is given each scan, after the batch that reaches its time.

    Attributes:
        origin: the run's time zero, as a stamp.
        last_sample: the time of the latest sample that was published.
    """

    def __init__(
        self,
        monitor: Monitor,
        guard: Guard,
        send: Callable[[Motion, int | None], None],
        publish: Callable[[Log], None],
        show: Callable[[Scan], None] = lambda scan: None,
        *,
        dry_run: bool = False,
    ) -> None:
        self._monitor, self._guard, self._send, self._publish = monitor, guard, send, publish
        self.dispatcher = Dispatcher(guard, self._command, dry_run=dry_run)
        self.origin, self.last_sample, self._glanced = 0, -math.inf, -math.inf
        self._listening_since: int | None = None
        self._batch: list[Log] = []
        self._scans: list[Scan] = []
        self._show = show

    def listen(self) -> None:
        self._monitor.restart()
        self._listening_since = None

    def listened(self, now: int) -> bool:
        self._listening_since = self._listening_since or now
        return now - self._listening_since >= LISTENING * 1e9

    def preflight(self, now: int) -> list[Finding]:
        self.origin = max(each.newest for each in self._monitor.streams.values())
        return self._monitor.findings(now) or self._guard.preflight(self._monitor.take(self.origin, now))

    def watch(self, now: int) -> None:
        """Brake if anything is wrong, and only otherwise look at the next motion."""
        time = (now + self._monitor.timekeeper.offset - self.origin) / 1e9
        if time >= self._glanced + _GLANCE and len(log := self._monitor.take(self.origin, now)):
            self._glanced = time
            self._guard.observe(log)
            self._batch.append(log)
            for scan in self._monitor.take_scans(self.origin):
                self._guard.see(scan)
                self._scans.append(scan)
        self.dispatcher.step(time, self._monitor.fault(now))
        if self._batch and time - self._batch[0].time[0] >= BATCH_SECONDS:
            batch, self._batch = join(self._batch), []
            self.last_sample = float(batch.time[-1])
            self._publish(batch)
            while self._scans:
                self._show(self._scans.pop(0))

    def _command(self, command: Command) -> None:
        zero = self.origin + self._monitor.timekeeper.shift
        self._send(command.motion, None if command.start is None else zero + round(command.start * 1e9))
