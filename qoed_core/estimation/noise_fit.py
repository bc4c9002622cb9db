"""Learning the noise model from the residuals of a fit."""

import itertools

import numpy as np

from qoed_core.arrays import Array, Indices
from qoed_core.dynamics.noise import NoiseModel, component_correlations
from qoed_core.estimation.problem import OUTLIER_DEVIATIONS, Problem

_PRIOR_SAMPLES = 20  # what the anchor's noise model is worth
_LONGEST_PIECE = 256
_ITERATIONS = 40


def fit_noise(problem: Problem) -> NoiseModel:
    """The restricted maximum likelihood fit, in the frequency domain.

    A periodogram I has the mean (1 − h) S, where S = Σ_k v_k B_k is the noise spectrum, and the leverage h is the share
    of it that the parameters have absorbed. They absorb slow noise most, so ignoring h would make the error bars too
    narrow. Whittle's likelihood is raised by v_k ← v_k (Σ B_k I / S²) / (Σ B_k (1 − h) / S), which keeps v_k positive.
    """
    noise, prior, starts = problem.noise, problem.anchor.noise, problem.evidence.starts
    errors = problem.capped_errors[..., None]
    pieces = _pieces(starts, errors.shape[1])
    lags = np.arange(max(piece.stop - piece.start for piece in pieces))
    size, count = 2 * len(lags), errors.shape[1]

    def periodogram(signals: Array) -> Array:
        spectra = (np.fft.rfft(signals[:, piece], size, axis=1) for piece in pieces)
        return np.sum([(np.square(each.real) + np.square(each.imag)).sum(axis=-1) for each in spectra], axis=0) / count

    pairs = np.sum([np.maximum(piece.stop - piece.start - lags, 0) for piece in pieces], axis=0)
    shapes = 2 * np.fft.rfft(component_correlations(lags) * pairs / count, size).real - 1
    absorbed = periodogram(problem.sensitivities @ problem.covariance_root)
    seen = problem.seen.mean(axis=1, keepdims=True)
    left = np.clip(seen - absorbed / (noise.variances @ shapes), 0.02 * seen, 1)
    prior_share = _PRIOR_SAMPLES / count
    observed = periodogram(errors) + prior_share * prior.variances @ shapes
    variances = noise.variances + 1e-3 * noise.variances.sum(axis=1, keepdims=True)
    for _ in range(_ITERATIONS):
        spectrum = variances @ shapes
        variances = variances * ((observed / spectrum**2) @ shapes.T) / (((left + prior_share) / spectrum) @ shapes.T)

    innovations = NoiseModel(variances, noise.correlation).innovations(errors, starts)[..., 0]
    innovations = np.clip(innovations, -OUTLIER_DEVIATIONS, OUTLIER_DEVIATIONS)
    scatter = innovations @ innovations.T + (_PRIOR_SAMPLES + 0.05 * count) * np.eye(len(variances))
    return NoiseModel(variances, scatter / np.sqrt(np.outer(np.diag(scatter), np.diag(scatter))))


def _pieces(starts: Indices, count: int) -> list[slice]:
    """The stretches, with long ones cut into even parts."""
    pieces = []
    for start, stop in zip(starts, [*starts[1:], count], strict=True):
        edges = np.linspace(start, stop, -((start - stop) // _LONGEST_PIECE) + 1).astype(int)
        pieces += [slice(first, last) for first, last in itertools.pairwise(edges)]
    return pieces
