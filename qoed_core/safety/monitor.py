"""Everything that the gateway hears from a robot: its streams of samples, and its alarms."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan
from qoed_core.safety.findings import Finding
from qoed_core.safety.streams import SHORTEST_STEP, Stream, StreamMonitor

_KEPT_SAMPLES, _KEPT_SCANS = 10_000, 10
_SCANS_APART = 70_000_000  # ns: a faster scanner's are thinned


class Monitor:
    """Merges the streams into logs, and latches the first fault until `restart`.

    Args:
        streams: the first one's stamps are the clock by which commands are timed. One of scans has no signals.
        clock: nanoseconds on a steady clock or, with `shared_clock`, on the simulation's.
    """

    def __init__(self, streams: Sequence[Stream], clock: Callable[[], int], *, shared_clock: bool = False) -> None:
        self._specifications, self.clock, self._shared_clock = streams, clock, shared_clock
        self.signals = tuple(signal for stream in streams for signal in stream.signals)
        self._columns = {each.name: [self.signals.index(signal) for signal in each.signals] for each in streams}
        self.alarms: dict[str, Stop] = {}
        self.restart()

    def restart(self) -> None:
        """Forget all that has happened. Alarms that are still raised stay."""
        self.streams = {each.name: StreamMonitor(each, self._shared_clock) for each in self._specifications}
        self.timekeeper = next(iter(self.streams.values()))
        self._samples: deque[tuple[int, str, Sequence[float]]] = deque(maxlen=_KEPT_SAMPLES)
        self._scans: deque[tuple[int, Scan]] = deque(maxlen=_KEPT_SCANS)
        self._raised, self._scanned = {stop.reason for stop in self.alarms.values()}, 0
        self._latched, self._taken = next(iter(self.alarms.values()), None), 0

    def offer(self, stream: str, stamp: int, row: Sequence[float] | None) -> None:
        """A value for each of the stream's signals, or None for a message that could not be read."""
        time = self.streams[stream].offer(stamp, row, self.clock())
        if time is not None and row is not None:
            self._samples.append((time, stream, row))

    def offer_scan(self, stream: str, stamp: int, scan: Scan | None) -> None:
        time = self.streams[stream].offer(stamp, () if scan else None, self.clock())
        if scan and time is not None and time >= self._scanned + _SCANS_APART:
            self._scanned = time
            self._scans.append((time, scan))

    def take_scans(self, origin: int) -> list[Scan]:
        """Those that the samples which were taken have reached, in seconds from `origin`."""
        ready = [self._scans.popleft() for time, _ in tuple(self._scans) if time <= self._taken]
        return [replace(scan, time=(time - origin) / 1e9) for time, scan in ready]

    def was_raised(self, *reasons: str) -> bool:
        """Whether an alarm with one of these reasons has been raised since `restart`."""
        return not self._raised.isdisjoint(reasons)

    def alarm(self, source: str, stop: Stop | None) -> None:
        """Raise a source's alarm or, with None, lower it. The stop's detail should name the cure too."""
        if stop:
            self.alarms[source], self._latched = stop, self._latched or stop
            self._raised.add(stop.reason)
        else:
            self.alarms.pop(source, None)

    def fault(self, now: int) -> Stop | None:
        """Read `now` from the clock, then offer all that has arrived, and only then ask."""
        return self._latched or next(filter(None, (each.fault(now) for each in self.streams.values())), None)

    def findings(self, now: int) -> list[Finding]:
        alarms = dict.fromkeys(filter(None, (self._latched, *self.alarms.values())))
        found = [Finding(stop.detail, "Then send a new goal.", stop not in self.alarms.values()) for stop in alarms]
        return found + list(filter(None, (each.finding(now) for each in self.streams.values())))

    def take(self, origin: int, now: int) -> Log:
        """The samples that no stream can now precede, in seconds from `origin`. Those of one moment share a row.

        Times are subtracted as integers, since a float cannot hold an epoch's nanoseconds.
        """
        awaited = (each for each in self.streams.values() if each.stream.signals and not each.stale(now))
        until = min((each.newest for each in awaited), default=np.inf)
        ready = sorted(sample for sample in self._samples if sample[0] <= until)
        self._samples = deque((sample for sample in self._samples if sample[0] > until), _KEPT_SAMPLES)
        times: list[float] = []
        values = np.full((len(ready), len(self.signals)), np.nan)
        for time, stream, row in ready:
            if time >= self._taken + SHORTEST_STEP:
                self._taken = time
                times.append((time - origin) / 1e9)
            if times:
                values[len(times) - 1, self._columns[stream]] = row
        return Log(np.array(times), self.signals, values[: len(times)])
