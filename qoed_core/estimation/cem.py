"""The cross-entropy method, as in Yu et al. 2026."""

from dataclasses import dataclass

import numpy as np

from qoed_core.estimation.problem import Problem


@dataclass(frozen=True)
class CemSettings:
    """The defaults are those of the paper's authors."""

    samples: int = 2048
    elites: int = 256
    iterations: int = 5


def cem(problem: Problem, settings: CemSettings, rng: np.random.Generator) -> Problem:
    """Draw candidates around the mean, and move it to the mean of the cheapest ones. Only costs steer the search.

    Candidates take the shape of the extended Kalman filter's covariance Σ, in which the cost is nearly a round bowl.
    They come in mirrored pairs φ ± σ Σ^(1/2) z, whose costs differ by 4 σ d z₁ at distance d from the bottom. That
    gives d, and σ follows it: a spread refitted to the elites collapses long before the bottom in many dimensions.
    """
    mean, size = problem.values, len(problem.values)
    spread = 1.0
    for _ in range(settings.iterations):
        draws = rng.standard_normal((settings.samples // 2, size)) @ problem.covariance_root.T
        pilot = problem.costs(mean + spread * np.vstack([draws[:32], -draws[:32]])).reshape(2, -1)
        differences = np.diff(pilot[:, np.isfinite(pilot).all(axis=0)], axis=0)
        if differences.size:
            distance = np.sqrt(np.mean(np.square(differences))) / (4 * spread)
            spread = max(distance * min(0.6, 2.5 / np.sqrt(size)), 0.02)
        candidates = mean + spread * np.vstack([draws, -draws])
        costs = np.concatenate([problem.costs(part) for part in np.array_split(candidates, 16)])
        mean = candidates[np.argsort(costs)[: settings.elites]].mean(axis=0)
    return problem.at(problem.physical(mean))
