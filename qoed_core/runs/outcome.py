"""What a run leaves, however it was made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Comparison
from qoed_core.estimation.belief import Belief
from qoed_core.estimation.validation import HELD_OUT_SHARE
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log
from qoed_core.robots.robot import Robot


@dataclass(frozen=True)
class Snapshot:
    """A belief without its correlations, small enough to keep one of every update."""

    last_sample: float
    mean: Array
    std: Array

    @classmethod
    def of(cls, belief: Belief) -> Snapshot:
        return cls(belief.last_sample, belief.mean, belief.std)


@dataclass(frozen=True)
class Outcome:
    """
    Attributes:
        log: all that was recorded.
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

    def values_at(self, time: float) -> Array:
        """The mean of the last belief that had seen nothing after this time."""
        earlier = [snapshot for snapshot in self.history if snapshot.last_sample <= time]
        return earlier[-1].mean if earlier else self.prior.mean

    def held_out(self) -> tuple[Comparison, Comparison]:
        """The last 30% or so of the log, beside the predictions of the last belief before it, and of the prior."""
        cut = held_out_from(self.log)
        unseen, model = self.log.between(after=cut), self.robot.dynamics
        return model.compare(unseen, self.values_at(cut)), model.compare(unseen, self.prior.mean)


def held_out_from(log: Log) -> float:
    """The time of the last row before the held-out ones."""
    return float(log.time[int((1 - HELD_OUT_SHARE) * (len(log) - 1))])
