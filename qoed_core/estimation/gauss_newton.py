"""Gauss-Newton refinement."""

import math

import numpy as np

from qoed_core.estimation.problem import Problem

SETTLED_GAP = 0.1
_MOST_STEPS = 8
_FRACTIONS = (1.0, 0.5, 0.2, 0.05)


def gauss_newton(problem: Problem, largest_step: float = math.inf) -> Problem:
    """Step to the physical minimum of the linearised cost, or part of the way, for as long as the true cost falls.

    The physical set is convex, so a part of a step from a physical point is physical too. No parameter moves by
    more than `largest_step` prior spreads at once: further off, a simulation may lower the cost by going wild.
    """
    for _ in range(_MOST_STEPS):
        if problem.gap < SETTLED_GAP:
            break
        step = problem.step / max(1, np.abs(problem.step / problem.model.space.prior_std).max() / largest_step)
        tries = (problem.values + fraction * step for fraction in _FRACTIONS)
        better = next((values for values in tries if problem.costs(values[np.newaxis])[0] < problem.cost), None)
        if better is None:
            break
        problem = problem.at(better)
    return problem
