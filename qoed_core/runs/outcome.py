"""What a run leaves, however it was made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Comparison
from qoed_core.estimation.belief import Belief
from qoed_core.estimation.validation import HELD_OUT_SHARE
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log
from qoed_core.robots.robot import Robot

_MOST_SNAPSHOTS = 200


@dataclass(frozen=True)
class Snapshot:
    """A belief without its correlations, small enough to keep one of every update."""

    last_sample: float
    mean: Array
    std: Array

    @classmethod
    def of(cls, belief: Belief) -> Snapshot:
        return cls(belief.last_sample, belief.mean, belief.std)


def thinned(history: Sequence[Snapshot]) -> tuple[Snapshot, ...]:
    """Of a bounded length, by dropping the snapshots whose neighbours are closest. The first and the last stay."""
    kept = list(history)
    while len(kept) > _MOST_SNAPSHOTS:
        times = np.array([each.last_sample for each in kept])
        del kept[1 + int(np.argmin(times[2:] - times[:-2]))]
    return tuple(kept)


@dataclass(frozen=True)
class Extent:
    """How much was recorded.

    Attributes:
        start, end: the times of the first and the last row.
        seconds: the time that the rows cover, gaps left out.
        incomplete: how many of the `rows` lack a needed signal.
    """

    start: float = 0.0
    end: float = 0.0
    seconds: float = 0.0
    rows: int = 0
    incomplete: int = 0

    def then(self, log: Log, signals: Sequence[str]) -> Extent:
        """With a log that follows."""
        if not len(log):
            return self
        time = np.append(self.end, log.time) if self.rows else log.time
        return Extent(
            self.start if self.rows else float(time[0]),
            float(time[-1]),
            self.seconds + Log(time, (), np.empty((len(time), 0))).seconds,
            self.rows + len(log),
            self.incomplete + int(np.isnan(log.columns(signals)).any(axis=1).sum()),
        )


@dataclass(frozen=True)
class Outcome:
    """
    Attributes:
        log: all that was recorded or, where `whole` is given, the end of it.
        history: in order of time, ending with `belief`.
        goal: None for a fit to recordings.
        truth: for simulated runs only.
    """

    robot: Robot
    log: Log
    prior: Belief
    belief: Belief
    history: tuple[Snapshot, ...]
    stop: Stop
    goal: Goal | None = None
    truth: Mapping[str, float] | None = None
    whole: Extent | None = None

    @property
    def extent(self) -> Extent:
        return self.whole or Extent().then(self.log, self.robot.dynamics.signals)

    def values_at(self, time: float) -> Array:
        """The mean of the last belief that had seen nothing after this time."""
        earlier = [snapshot for snapshot in self.history if snapshot.last_sample <= time]
        return earlier[-1].mean if earlier else self.prior.mean

    @property
    def has_held_out(self) -> bool:
        """Whether any belief was formed before the held-out rows. Otherwise only the prior could be scored."""
        return len(self.log) > 1 and self.values_at(held_out_from(self.log)) is not self.prior.mean

    def held_out(self) -> tuple[Comparison, Comparison]:
        """The last 30% or so of the log, beside the predictions of the last belief before it, and of the prior."""
        cut = held_out_from(self.log)
        unseen, model = self.log.between(after=cut), self.robot.dynamics
        return model.compare(unseen, self.values_at(cut)), model.compare(unseen, self.prior.mean)


def held_out_from(log: Log) -> float:
    """The time of the last row before the held-out ones."""
    return float(log.time[int((1 - HELD_OUT_SHARE) * (len(log) - 1))])
