"""Sensor and command signals over time."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from qoed_core.arrays import Array, Mask
from qoed_core.errors import QoedError

SHORTEST_GAP = 0.06  # s


@dataclass(frozen=True)
class Log:
    """Rows of samples in SI units, at strictly increasing times. NaN marks a signal with no sample in that row.

    Attributes:
        time: (n,) seconds.
        names: such as `panda_joint1/effort`.
        values: (n, len(names)).
        source: what messages call this log, such as its file's name.
    """

    time: Array
    names: tuple[str, ...]
    values: Array
    source: str = "the log"

    def __post_init__(self) -> None:
        if self.values.shape != (len(self.time), len(self.names)):
            raise QoedError(
                f"{self.source}: values have shape {self.values.shape}; "
                f"expected a row a time and a column a name, {(len(self.time), len(self.names))}."
            )
        if not (np.isfinite(self.time).all() and (np.diff(self.time) > 0).all()):
            raise QoedError(f"{self.source}: times must be finite and strictly increasing.")

    def __len__(self) -> int:
        return len(self.time)

    @property
    def seconds(self) -> float:
        """The time that the samples cover, gaps left out."""
        return float(sum(stretch.time[-1] - stretch.time[0] for stretch in self.stretches()))

    def columns(self, names: Sequence[str]) -> Array:
        """The named signals, (n, len(names))."""
        missing = [name for name in names if name not in self.names]
        if missing:
            raise QoedError(f"{self.source} has no column {', '.join(missing)}. It has: {', '.join(self.names)}.")
        return self.values[:, [self.names.index(name) for name in names]]

    def complete_rows(self, names: Sequence[str]) -> Log:
        """Only these signals, and only the rows in which all of them are finite."""
        values = self.columns(names)
        return replace(self, names=tuple(names), values=values).rows(np.isfinite(values).min(axis=1))

    def rows(self, which: slice | Mask) -> Log:
        return replace(self, time=self.time[which], values=self.values[which])

    def between(self, after: float = -np.inf, until: float = np.inf) -> Log:
        """The rows with after < time ≤ until."""
        return self.rows(slice(*np.searchsorted(self.time, [after, until], side="right")))

    def stretches(self) -> list[Log]:
        """The parts between gaps. A gap is longer than `SHORTEST_GAP` and than 3.5 usual steps."""
        if len(self) < 2:
            return [self] if len(self) else []
        steps = np.diff(self.time)
        edges = [0, *(np.flatnonzero(steps > max(SHORTEST_GAP, 3.5 * np.median(steps))) + 1), len(self)]
        return [self.rows(slice(start, stop)) for start, stop in itertools.pairwise(edges)]


def join(logs: Sequence[Log]) -> Log:
    """Logs that follow each other in time, as one with the first one's signals."""
    first = logs[0]
    return replace(
        first,
        time=np.concatenate([log.time for log in logs]),
        values=np.concatenate([log.columns(first.names) for log in logs]),
    )
