"""Scoring a model on raw measurements that it has not seen."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Channel, Comparison, DynamicsModel
from qoed_core.estimation.belief import Belief
from qoed_core.logs.log import Log, join

HELD_OUT_SHARE = 0.3
_SCORED_SECONDS = 2.0


def rmse(comparison: Comparison) -> Array:
    """For each channel; NaN where nothing could be compared."""
    return _root_mean_square(comparison.measured - comparison.predicted)


def further_rmse(comparison: Comparison) -> dict[Channel, float]:
    """For each of the comparison's `misses`."""
    return {channel: float(_root_mean_square(errors)) for channel, errors in comparison.misses.items()}


def _root_mean_square(errors: Array) -> Array:
    """Along the last axis, of what is not NaN."""
    counts = np.count_nonzero(~np.isnan(errors), axis=-1)
    return np.sqrt(np.nansum(np.square(errors), axis=-1) / np.where(counts, counts, np.nan))


@dataclass(frozen=True)
class ModelVersion:
    """Calibrated physics, and how the line of models before it did on data that each had not seen.

    Attributes:
        values: the free parameters.
        last_sample: the last that went into `values`.
        rmse: for each channel, over the latest two seconds or so; NaN until there is a score.
        prediction_error: their root mean square in multiples of the stated noise; infinite until there is a score.
    """

    number: int
    values: Array
    last_sample: float
    rmse: Array
    prediction_error: float


class ModelKeeper:
    """Makes a model version of each belief, after scoring the version before on the samples that came since."""

    def __init__(self, model: DynamicsModel[Any, Any], prior: Belief, noise_std: Array) -> None:
        self._model, self._noise_std = model, noise_std
        self.version = ModelVersion(0, prior.mean, prior.last_sample, np.full(len(noise_std), np.nan), math.inf)
        self._unseen: list[Log] = []
        self._scored: list[Comparison] = []

    def add(self, log: Log) -> None:
        fresh = log.between(after=self._unseen[-1].time[-1] if self._unseen else self.version.last_sample)
        if len(fresh):
            self._unseen.append(fresh)

    def update(self, belief: Belief) -> ModelVersion:
        if self._unseen:
            log = join(self._unseen)
            unseen = log.between(self.version.last_sample, belief.last_sample)
            comparison = self._model.compare(unseen, self.version.values)
            if len(comparison.time):
                oldest = comparison.time[-1] - _SCORED_SECONDS
                self._scored = [*(each for each in self._scored if each.time[0] > oldest), comparison]
            rest = log.between(after=belief.last_sample)
            self._unseen = [rest] if len(rest) else []
        errors, error = self.version.rmse, self.version.prediction_error
        if self._scored:
            errors = _root_mean_square(np.hstack([each.measured - each.predicted for each in self._scored]))
            error = float(np.nan_to_num(_root_mean_square(errors / self._noise_std), nan=math.inf))
        self.version = ModelVersion(self.version.number + 1, belief.mean, belief.last_sample, errors, error)
        return self.version
