"""Keeping the belief as data arrive."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from qoed_core.dynamics.interface import DynamicsModel
from qoed_core.errors import UnknownName
from qoed_core.estimation.belief import Belief, Change
from qoed_core.estimation.cem import CemSettings, cem
from qoed_core.estimation.change import find_change
from qoed_core.estimation.gauss_newton import SETTLED_GAP, gauss_newton
from qoed_core.estimation.methods import METHODS
from qoed_core.estimation.noise_fit import fit_noise
from qoed_core.estimation.problem import Problem
from qoed_core.logs.log import Log, join

_MOST_ROUNDS = 10
_STALLED_GAP = 25.0
_CHANGE_MARGIN_STEPS = 6  # on each side of a change, since its time is only known so well


@dataclass(frozen=True)
class EstimatorSettings:
    """
    Attributes:
        memory: seconds of recent data that every update fits afresh. Older data live on in the anchor.
        period: seconds of data between a node's updates.
        causes: what may change during a run, as a name and globs of its parameters.
        change_threshold: the log Bayes factor at which a change is believed.
    """

    memory: float = 40.0
    period: float = 1.0
    causes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    change_threshold: float = 25.0
    cem: CemSettings = field(default_factory=CemSettings)


class Estimator:
    """A fixed-lag smoother. Every sample is in the anchor or in the recent data, never in both, so it counts once.

    `method` is "gauss-newton", "cem", or "auto": Gauss-Newton, with CEM to get it out of places where it stalls.
    """

    def __init__(
        self,
        model: DynamicsModel[Any, Any],
        prior: Belief,
        settings: EstimatorSettings,
        method: str = "auto",
        seed: int = 0,
    ) -> None:
        if method not in METHODS:
            raise UnknownName("estimator", method, METHODS)
        self.model, self.settings, self.method = model.remembering(), settings, method
        self.belief = self._anchor = self._prior = prior
        self.newest_sample, self._stated_noise = prior.last_sample, prior.noise
        self._recent: list[Log] = []
        self._rng = np.random.default_rng(seed)

    def add(self, log: Log) -> None:
        """Take in the samples that are newer than all so far."""
        fresh = log.between(after=self.newest_sample)
        if len(fresh):
            self._recent.append(fresh)
            self.newest_sample = float(fresh.time[-1])

    def update(self) -> Belief:
        """The belief after all that was added."""
        if self.newest_sample == self.belief.last_sample:
            return self.belief
        log, memory = join(self._recent), self.settings.memory
        while len(log) and log.time[-1] - log.time[0] > memory:
            log = self._absorb(log.between(until=log.time[0] + memory), log)
            if len(log):
                cut = log.time[0] + memory / 2
                self._settle(log.between(until=cut))
                log = log.between(after=cut)
        log = self._absorb(log, log)
        self._recent = [log]
        spread = np.hypot(np.sqrt(np.diag(self.belief.covariance)), self.model.model_error(self.belief.noise))
        least_std = np.minimum(spread, self.model.space.prior_std)
        self.belief = replace(self.belief, last_sample=self.newest_sample, least_std=least_std)
        return self.belief

    def _absorb(self, part: Log, log: Log) -> Log:
        """Fit the first `part` of the log, through any change in it, and return the log from that change on."""
        learned = None if self.belief.noise is self._stated_noise else self.belief.noise
        problem = self._fit(part)
        # The new noise model has made room for any change, so the one from before these data is the judge.
        while problem is not None and (change := self._new_change(problem.under(learned or problem.noise))):
            self.belief = replace(self.belief, noise=learned or self._anchor.noise)
            margin = _CHANGE_MARGIN_STEPS * self.model.step
            if change.time > problem.evidence.time[0]:
                self._settle(part.between(until=change.time - margin))
                part, log = part.between(after=change.time + margin), log.between(after=change.time + margin)
            space = self.model.space
            group = space.matching(*change.reopened)
            reopened, centre = self._anchor.reopen(space, group), self._prior.mean.copy()
            centre[group] = reopened.mean[group]
            self._prior = replace(self._prior.reopen(space, group), mean=centre)
            self.belief = self._anchor = replace(reopened, changes=(*reopened.changes, change))
            problem = self._fit(part)
        return log

    def _new_change(self, problem: Problem) -> Change | None:
        change = find_change(problem, self.settings.causes, self.settings.change_threshold, self.newest_sample)
        if change and change.time == problem.evidence.time[0]:
            # Reopening what the anchor already leaves wide open would change nothing.
            group = self.model.space.matching(*change.reopened)
            if np.allclose(self._anchor.std[group], self.model.space.prior_std[group]):
                return None
        return change

    def _settle(self, log: Log) -> None:
        """Move these data into the anchor."""
        self._fit(log)
        self._anchor = self.belief

    def _fit(self, log: Log) -> Problem | None:
        """Make the belief that of the anchor and this log, fitting the parameters and the noise in turn."""
        evidence = self.model.prepare(log)
        if not len(evidence.time):
            self.belief = self._anchor
            return None
        anchor, values = self._anchor, self.belief.mean
        if len(self.model.symmetries(values)):
            anchor = anchor.projected(self._prior, self.model.visible_part(values), values)
        problem = Problem(self.model, evidence, anchor, self.belief.noise, values)
        for _ in range(_MOST_ROUNDS):
            problem = self._search(problem)
            before, problem = problem, problem.under(fit_noise(problem))
            widening = np.log(np.diag(problem.covariance) / np.diag(before.covariance))
            if problem.gap < 10 * SETTLED_GAP and np.abs(widening).max() < 0.2:
                break
        # A search that stopped short of the best fit must not claim that fit's accuracy.
        covariance = problem.covariance + np.outer(problem.step, problem.step)
        self.belief = replace(self._anchor, mean=problem.values, covariance=covariance, noise=problem.noise)
        return problem

    def _search(self, problem: Problem) -> Problem:
        if self.method == "cem":
            return cem(problem, self.settings.cem, self._rng)
        refined = gauss_newton(problem)
        if self.method == "auto" and refined is problem and problem.gap > _STALLED_GAP:
            return gauss_newton(cem(problem, self.settings.cem, self._rng))
        return refined
