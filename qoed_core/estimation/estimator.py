"""Keeping the belief as data arrive."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from qoed_core.dynamics.interface import DynamicsModel
from qoed_core.dynamics.noise import NoiseModel
from qoed_core.errors import UnknownName
from qoed_core.estimation.belief import Belief, Change
from qoed_core.estimation.cem import CemSettings, cem
from qoed_core.estimation.change import find_change, find_conflict
from qoed_core.estimation.gauss_newton import SETTLED_GAP, gauss_newton
from qoed_core.estimation.methods import METHODS
from qoed_core.estimation.noise_fit import fit_noise
from qoed_core.estimation.problem import Problem
from qoed_core.logs.log import Log, join

_MOST_ROUNDS = 10
_STALLED_GAP = 25.0
_POOR_FIT = 2.0  # times the stated noise
_BEFORE_CHANGE, _AFTER_CHANGE = 1.5, 0.3  # s left out around its onset: a change can begin before it shows
_NOISE_AGE = 2.0  # s


@dataclass(frozen=True)
class EstimatorSettings:
    """
    Attributes:
        memory: seconds of recent data that every update fits afresh. Older data live on in the anchor.
        batch: seconds that are fitted together where far more than `memory` waits, as in a recording.
        period: seconds of data between a node's updates.
        causes: what may change during a run, as a name and globs of its parameters.
        change_threshold: the log Bayes factor at which a change is believed. It rises with noise over the stated.
        smallest_change: in prior spreads. Anything less is put down to the model's own error, and just fitted.
        largest_step: of Gauss-Newton, in prior spreads. Where it is limited, the first noise is fitted first too.
    """

    memory: float = 40.0
    batch: float = 0.0
    period: float = 1.0
    causes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    change_threshold: float = 25.0
    smallest_change: float = 0.0
    largest_step: float = math.inf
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
        self._noises: list[tuple[float, NoiseModel]] = []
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
        while len(log) and (waiting := log.time[-1] - log.time[0]) > memory:
            span = max(memory, min(waiting / 2, self.settings.batch))
            log = self._absorb(log.between(until=log.time[0] + span), log)
            if len(log):
                cut = log.time[0] + span - memory / 2
                self._settle(log.between(until=cut))
                log = log.between(after=cut)
        log = self._absorb(log, log)
        self._recent = [log]
        error = self.model.model_error(self._roughness(self.belief.noise))
        least_std = np.minimum(np.hypot(np.sqrt(np.diag(self.belief.covariance)), error), self.model.space.prior_std)
        self.belief = replace(self.belief, last_sample=self.newest_sample, least_std=least_std)
        return self.belief

    def _absorb(self, part: Log, log: Log) -> Log:
        """Fit the first `part` of the log, through any change in it, and return the log from that change on.

        A fit makes room for a change, in the values and in the noise. So a change is looked for before the fit, under
        the noise of a while ago, unless nothing has been fitted yet.
        """
        while (problem := self._problem(part)) is not None:
            fitted = None if self._noises else self._fit(problem)
            noise = self._noises[0][1] if self._noises else self._anchor.noise
            if not (change := self._new_change(fitted or problem.under(noise), self._roughness(noise))):
                self._note_noise(float(part.time[-1]), (fitted or self._fit(problem)).noise)
                return log
            self.belief = replace(self.belief, noise=noise)
            if change.time > problem.evidence.time[0]:
                self._settle(part.between(until=change.time - _BEFORE_CHANGE))
                part, log = (each.between(after=change.time + _AFTER_CHANGE) for each in (part, log))
            self._reopen(change)
        self.belief = self._anchor
        return log

    def _note_noise(self, time: float, noise: NoiseModel) -> None:
        self._noises.append((time, noise))
        while len(self._noises) > 1 and self._noises[1][0] <= time - _NOISE_AGE:
            del self._noises[0]

    def _roughness(self, noise: NoiseModel) -> float:
        """The learned noise in multiples of the stated one."""
        return float(np.sqrt(np.mean(np.square(noise.std / self._prior.noise.std))))

    def _new_change(self, problem: Problem, roughness: float) -> Change | None:
        settings = self.settings
        threshold, smallest = (max(roughness, 1) * bar for bar in (settings.change_threshold, settings.smallest_change))
        change = find_change(problem, settings.causes, threshold, smallest, self.newest_sample)
        if change and change.time == problem.evidence.time[0]:
            # Reopening what the anchor already leaves wide open would change nothing.
            group = self.model.space.matching(*change.reopened)
            if np.allclose(self._anchor.std[group], self.model.space.prior_std[group]):
                return None
        if not change and self._anchor is self._prior and self._prior.last_sample == -math.inf:
            return find_conflict(problem, settings.causes, smallest, self.newest_sample)
        return change

    def _reopen(self, change: Change) -> None:
        space = self.model.space
        group = space.matching(*change.reopened)
        reopened, centre = self._anchor.reopen(space, group), self._prior.mean.copy()
        centre[group] = reopened.mean[group]
        self._prior = replace(self._prior.reopen(space, group), mean=centre)
        self.belief = self._anchor = replace(reopened, changes=(*reopened.changes, change))
        self._noises.clear()

    def _settle(self, log: Log) -> None:
        """Move these data into the anchor."""
        if (problem := self._problem(log)) is not None:
            self._fit(problem)
            self._anchor = self.belief

    def _problem(self, log: Log) -> Problem | None:
        """The anchor and this log, around the belief. None if the log is too short to use."""
        evidence = self.model.prepare(log)
        if not len(evidence.time):
            return None
        anchor, values = self._anchor, self.belief.mean
        if len(self.model.symmetries(values)):
            anchor = anchor.projected(self._prior, self.model.visible_part(values), values)
        return Problem(self.model, evidence, anchor, self.belief.noise, values)

    def _fit(self, problem: Problem) -> Problem:
        """Make the belief the problem's solution, fitting the parameters and the noise in turn."""
        if self.settings.largest_step < math.inf and problem.noise is self._prior.noise:
            problem = problem.under(fit_noise(problem))
        for _ in range(_MOST_ROUNDS):
            searched = self._search(problem)
            stalled, problem = searched is problem, searched.under(fit_noise(searched))
            widening = np.log(np.diag(problem.covariance) / np.diag(searched.covariance))
            if (stalled or problem.gap < 10 * SETTLED_GAP) and np.abs(widening).max() < 0.2:
                break
        # A search that stopped short of the best fit must not claim that fit's accuracy.
        covariance = problem.covariance + np.outer(problem.step, problem.step)
        self.belief = replace(self._anchor, mean=problem.values, covariance=covariance, noise=problem.noise)
        return problem

    def _search(self, problem: Problem) -> Problem:
        if self.method == "cem":
            return cem(problem, self.settings.cem, self._rng)
        if self._roughness(problem.noise) > _POOR_FIT and len(
            starts := self.model.other_starts(problem.evidence, problem.values)
        ):
            costs = problem.costs(starts)
            problem = problem.at(starts[costs.argmin()]) if costs.min() < problem.cost else problem
        refined = gauss_newton(problem, self.settings.largest_step)
        if self.method == "auto" and refined is problem and problem.gap > _STALLED_GAP:
            sampled = cem(problem, self.settings.cem, self._rng)
            return (
                problem
                if np.allclose(sampled.values, problem.values)
                else gauss_newton(sampled, self.settings.largest_step)
            )
        return refined
