"""From a driver's stream of samples to a run's logs."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from qoed_core.logs.log import Log

BATCH_SECONDS = 0.05
_SHORTEST_STEP = 1000  # ns: samples any nearer together are repeats


class Batcher:
    """Times count from `origin` and are subtracted as integers, since a float cannot hold an epoch's nanoseconds.

    Attributes:
        origin, newest: nanoseconds on the driver's clock.
        dropped: how many samples were repeats or out of order.
    """

    def __init__(self, names: tuple[str, ...], origin: int) -> None:
        self.names, self.origin, self.newest, self.dropped = names, origin, origin, 0
        self._times: list[float] = []
        self._rows: list[Sequence[float]] = []

    def add(self, stamp: int, row: Sequence[float]) -> None:
        if stamp < self.newest + _SHORTEST_STEP:
            self.dropped += 1
            return
        self.newest = stamp
        self._times.append((stamp - self.origin) / 1e9)
        self._rows.append(row)

    @property
    def full(self) -> bool:
        return bool(self._times) and self._times[-1] - self._times[0] >= BATCH_SECONDS

    def take(self) -> Log:
        """The samples added since the last call."""
        log = Log(np.array(self._times), self.names, np.reshape(self._rows, (-1, len(self.names))))
        self._times, self._rows = [], []
        return log


def joint_row(joints: Sequence[str], names: Sequence[str], *parts: Sequence[float]) -> list[float] | None:
    """Each part's values for `joints`, in that order. None if any is missing, given twice or not finite."""
    if any(names.count(joint) != 1 for joint in joints) or any(len(part) != len(names) for part in parts):
        return None
    places = [names.index(joint) for joint in joints]
    row = [part[place] for part in parts for place in places]
    return row if math.isfinite(sum(row)) else None
