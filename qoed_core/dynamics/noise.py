"""One model of sensor noise and model error, shared by the estimator and the planner."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qoed_core.arrays import Array, Indices

CORRELATION_STEPS = np.array([0.0, 1.0, 3.0, 10.0, 30.0, 100.0])
MEMORY_STEPS = 30


def component_correlations(lags: Indices) -> Array:
    """exp(−lag / τ_k) for each τ_k of `CORRELATION_STEPS`, (K, len(lags)). The first is white noise."""
    return np.exp(-lags / np.maximum(CORRELATION_STEPS, 1e-9)[:, None])


@dataclass(frozen=True)
class NoiseModel:
    """Each channel's error is a sum of first-order processes: cov(e_t, e_t+lag) = Σ_k v_k exp(−lag / τ_k).

    Slow components matter most: treating them as white would count the same error as fresh evidence at every sample.

    Attributes:
        variances: v, (C, K).
        correlation: (C, C), between channels, of what each one's own past does not explain.
    """

    variances: Array
    correlation: Array

    @classmethod
    def from_std(cls, std: Array) -> NoiseModel:
        """Independent channels whose variance is spread evenly over all time scales."""
        count = len(CORRELATION_STEPS)
        return cls(np.outer(np.square(std), np.full(count, 1 / count)), np.eye(len(std)))

    @property
    def std(self) -> Array:
        return np.sqrt(self.variances.sum(axis=1))

    def whiten(self, errors: Array, starts: Indices | None = None) -> Array:
        """R^(−1/2) errors, for (..., C, T, k) that hold stretches beginning at `starts` (by default, one)."""
        innovations = self.innovations(errors, starts)
        return (self._unmixing @ innovations.reshape(*errors.shape[:-2], -1)).reshape(errors.shape)

    def innovations(self, errors: Array, starts: Indices | None = None) -> Array:
        """What the last `MEMORY_STEPS` samples of the same channel do not predict, at unit variance."""
        edges = [*([0] if starts is None else starts), errors.shape[-2]]
        block = self._filter.shape[-1]
        innovations = np.empty(errors.shape)
        for start, stop in itertools.pairwise(edges):
            done = start
            while done < stop:
                first = max(start, done - MEMORY_STEPS)
                last = min(stop, first + block)
                rows = self._filter[:, done - first : last - first, : last - first]
                np.matmul(rows, errors[..., first:last, :], out=innovations[..., done:last, :])
                done = last
        return innovations

    @cached_property
    def _filter(self) -> Array:
        """A banded lower triangle for each channel: row t gives the innovation at t from the samples up to t."""
        lags = np.arange(MEMORY_STEPS + 1)
        covariance = (self.variances @ component_correlations(lags))[:, np.abs(lags[:, None] - lags)]
        head = np.tril(np.linalg.inv(np.linalg.cholesky(covariance)))
        matrix = np.zeros((len(head), 2 * MEMORY_STEPS, 2 * MEMORY_STEPS))
        matrix[:, : len(lags), : len(lags)] = head
        for row in range(len(lags), 2 * MEMORY_STEPS):
            matrix[:, row, row - MEMORY_STEPS : row + 1] = head[:, -1]
        return matrix

    @cached_property
    def _unmixing(self) -> Array:
        """The symmetric inverse root, which keeps each whitened channel closest to its own sensor."""
        variances, axes = np.linalg.eigh(self.correlation)
        return axes / np.sqrt(variances) @ axes.T
