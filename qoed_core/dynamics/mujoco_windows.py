"""From unevenly timed signals to the short windows that a MuJoCo model rolls out.

Cells and windows lie at whole multiples of their length on the log's clock, so a window that was seen before comes out
the same when more data have arrived.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid

from qoed_core.arrays import Array, Mask
from qoed_core.logs.log import Log

LONGEST_GAP = 0.35  # s between two samples of a signal
_SLACK = 1e-6  # s, for rounding


@dataclass(frozen=True)
class Window:
    """
    Attributes:
        start: what was measured as the rollout begins.
        controls: (S, U), one row a physics step.
        dropped: how many readings come before the window proper.
    """

    start: Array
    controls: Array
    dropped: int = 0

    @property
    def key(self) -> tuple[bytes, bytes, int]:
        return self.start.tobytes(), self.controls.tobytes(), self.dropped


@dataclass(frozen=True)
class Signal:
    """The finite samples of one column of a log."""

    time: Array
    values: Array

    @classmethod
    def of(cls, log: Log, name: str) -> Signal:
        own = log.complete_rows([name])
        return cls(own.time, own.values[:, 0])

    def covers(self, times: Array) -> Mask:
        """Whether each time is at a sample, or between two that are close together."""
        padded = np.concatenate([[-np.inf], self.time, [np.inf]])
        before, after = np.searchsorted(self.time, times + _SLACK), np.searchsorted(self.time, times - _SLACK) + 1
        return padded[after] - padded[before] <= LONGEST_GAP

    def at(self, times: Array) -> Array:
        """The line through the samples, and NaN where there is none."""
        if not len(self.time):
            return np.full(np.shape(times), np.nan)
        return np.where(self.covers(times), np.interp(times, self.time, self.values), np.nan)

    def means(self, edges: Array) -> Array:
        """The mean between each two edges."""
        areas = cumulative_trapezoid(self.values, self.time, initial=0) if len(self.time) else self.time
        return np.diff(Signal(self.time, areas).at(edges)) / np.diff(edges)

    def held(self, edges: Array, substeps: int) -> Array:
        """For a command, which holds until the next: its mean over each of `substeps` parts of each cell."""
        shares = (np.arange(4 * substeps) + 0.5) / (4 * substeps)
        times = edges[:-1, None] + np.diff(edges)[:, None] * shares
        latest = np.maximum(np.searchsorted(self.time, times, side="right") - 1, 0)
        return self.values[latest].reshape(-1, 4).mean(axis=1)


def spans(signals: Sequence[Signal]) -> list[tuple[float, float]]:
    """The first and last time of each stretch in which none of the signals has a gap."""
    found = [(-np.inf, np.inf)]
    for signal in signals:
        pieces = np.split(signal.time, np.flatnonzero(np.diff(signal.time) > LONGEST_GAP) + 1)
        own = np.array([(piece[0], piece[-1]) for piece in pieces if len(piece)]).reshape(-1, 2)
        found = [
            (max(first, begin), min(last, end))
            for first, last in found
            for begin, end in own[(own[:, 0] < last) & (own[:, 1] > first)].tolist()
        ]
    return found


def even_edges(signals: Sequence[Signal], step: float, fewest: int) -> Iterator[Array]:
    """The edges of the cells in each span that has over `fewest` of them."""
    for first, last in spans(signals):
        edges = step * np.arange(np.ceil((first - _SLACK) / step), np.floor((last + _SLACK) / step) + 1)
        if len(edges) > fewest + 1:
            yield edges


def window_cells(edges: Array, step: float, skipped: int, length: int) -> list[tuple[int, int]]:
    """The ranges of cells, after the first `skipped`, that make windows of about `length`."""
    cuts = np.flatnonzero(np.rint(edges[:-1] / step) % length == 0)
    if len(edges) - 1 <= length:
        cuts = cuts[:0]
    return list(itertools.pairwise([skipped, *cuts[cuts > skipped].tolist(), len(edges) - 1]))
