"""What is known of the parameters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from qoed_core.arrays import Array, Indices
from qoed_core.dynamics.noise import NoiseModel
from qoed_core.errors import QoedError
from qoed_core.parameters.space import ParameterSpace

Z95 = 1.959964


@dataclass(frozen=True)
class Change:
    """The robot stopped being what the belief said.

    Attributes:
        time: when it most likely happened, on the log's clock.
        noticed: the last sample that had arrived when it was found.
        cause: the name of the likeliest group of parameters.
        reopened: the parameters that were set back to their prior spread.
    """

    time: float
    noticed: float
    cause: str
    reopened: tuple[str, ...]


@dataclass(frozen=True)
class Belief:
    """A Gaussian over the free parameters of a space, in SI units, with the noise that was learned beside it.

    Attributes:
        least_std: what `std` is at least, where the model's own error adds to the covariance's spread. Such an error
            moves the values together so that predictions hold, so planning and further fits go by the covariance.
    """

    mean: Array
    covariance: Array
    noise: NoiseModel
    last_sample: float = -math.inf
    changes: tuple[Change, ...] = ()
    least_std: Array | float = 0.0

    @classmethod
    def prior(cls, space: ParameterSpace, noise: NoiseModel) -> Belief:
        return cls(space.prior, np.diag(np.square(space.prior_std)), noise)

    @property
    def std(self) -> Array:
        return np.maximum(np.sqrt(np.diag(self.covariance)), self.least_std)

    def information(self, space: ParameterSpace) -> Array:
        """The Fisher matrix gathered so far, in prior spreads: the precision less the prior's."""
        variances, axes = np.linalg.eigh(self.covariance / np.outer(space.prior_std, space.prior_std))
        return axes * np.maximum(1 / variances - 1, 0) @ axes.T

    def interval95(self, space: ParameterSpace) -> Array:
        """(p, 2), cut to what is physical."""
        return np.clip(self.mean + Z95 * np.outer([-1, 1], self.std), space.lower, space.upper).T

    def reopen(self, space: ParameterSpace, indices: Indices) -> Belief:
        """Forget what was learned of these parameters, but for their values as a first guess."""
        covariance = self.covariance.copy()
        covariance[indices, :] = covariance[:, indices] = 0
        covariance[indices, indices] = np.square(space.prior_std[indices])
        return replace(self, covariance=covariance, least_std=0.0)

    def projected(self, prior: Belief, projection: Array, about: Array) -> Belief:
        """With the likelihood L(φ) that was gathered since `prior` replaced by L(about + projection (φ − about))."""
        own, before = (_precision(each.covariance) for each in (self, prior))
        pull = before @ (prior.mean - about)
        covariance = _precision(before + projection.T @ (own - before) @ projection)
        mean = about + covariance @ (pull + projection.T @ (own @ (self.mean - about) - pull))
        return replace(self, mean=mean, covariance=covariance)

    def adopt(self, space: ParameterSpace, names: Sequence[str], mean: Array, covariance: Array) -> Belief:
        """Take over an earlier belief by name. Parameters that it lacks keep what this one says of them."""
        shared = [name for name in space.names if name in names]
        if not shared:
            raise QoedError("The earlier run has none of this robot's free parameters. Give a run of the same robot.")
        ours, theirs = np.array([space.names.index(n) for n in shared]), np.array([names.index(n) for n in shared])
        new_mean, new_covariance = self.mean.copy(), self.reopen(space, ours).covariance
        new_mean[ours], new_covariance[np.ix_(ours, ours)] = mean[theirs], covariance[np.ix_(theirs, theirs)]
        return replace(self, mean=new_mean, covariance=new_covariance)


def _precision(covariance: Array) -> Array:
    """The inverse, found free of units."""
    spreads = np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    inverse = np.linalg.inv(covariance / spreads) / spreads
    return (inverse + inverse.T) / 2
