"""The cross-entropy method, as in Yu et al. 2026."""

from dataclasses import dataclass

import numpy as np

from qoed_core.estimation.problem import Problem

_REACH = 6.0  # σ² p over the squared distance, at which the elites' mean gains most


@dataclass(frozen=True)
class CemSettings:
    """The defaults are those of the paper's authors."""

    samples: int = 2048
    elites: int = 256
    iterations: int = 5


def cem(problem: Problem, settings: CemSettings, rng: np.random.Generator) -> Problem:
    """Draw candidates around the mean, in mirrored pairs, and move it to the mean of the cheapest ones.

    Candidates take the shape of the extended Kalman filter's covariance Σ, in which the cost is nearly a round bowl,
    capped by the anchor's: (Σ⁻¹ / σ² + Σ₀⁻¹)⁻¹. The spread σ follows the distance still to go, which is the root of
    the cost still to be shed. A spread refitted to the elites collapses long before the bottom in many dimensions.
    """
    mean, size = problem.values, len(problem.values)
    to_optimum = problem.unconstrained_optimum - mean
    lowest_cost = problem.cost - float(to_optimum @ problem.precision @ to_optimum)
    cost = problem.cost
    for _ in range(settings.iterations):
        variance = max(cost - lowest_cost, 0.01) * min(0.3, _REACH / size)
        root = np.linalg.inv(np.linalg.cholesky(problem.precision / variance + problem.anchor_precision))
        draws = rng.standard_normal((settings.samples // 2, size)) @ root
        candidates = mean + np.vstack([draws, -draws])
        costs = np.concatenate([problem.costs(part) for part in np.array_split(candidates, -(-len(candidates) // 64))])
        elite_mean = candidates[np.argsort(costs)[: settings.elites]].mean(axis=0)
        if (elite_cost := problem.costs(elite_mean[np.newaxis])[0]) < cost:
            mean, cost = elite_mean, elite_cost
    return problem.at(problem.physical(mean))
