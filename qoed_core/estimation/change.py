"""Noticing that the robot is no longer what the belief says."""

from collections.abc import Mapping, Sequence

import numpy as np

from qoed_core.estimation.belief import Change
from qoed_core.estimation.problem import OUTLIER_DEVIATIONS, Problem

_ONSET_STEPS = 5
_FEWEST_SAMPLES = 10


def find_change(problem: Problem, causes: Mapping[str, Sequence[str]], threshold: float, now: float) -> Change | None:
    """The best explanation of the form "these parameters jumped at that time", if its log Bayes factor is enough.

    With G the whitened sensitivities of the jump, in prior spreads and zero before its onset, and e the fit's errors,
    b = Gᵀ e and A = Gᵀ G − Gᵀ J Σ Jᵀ G give the factor ½ bᵀ (1 + A)⁻¹ b − ½ log det (1 + A). An onset at the first
    sample says that the anchor itself no longer holds, as when the payload was swapped since an earlier run.

    Args:
        causes: for each possible cause, globs of the parameters that it would change.
    """
    space, time = problem.model.space, problem.evidence.time
    onsets = np.arange(0, len(time) - _FEWEST_SAMPLES, _ONSET_STEPS)
    if not len(onsets):
        return None
    # A change looks like a run of outliers, so they are capped here rather than dropped.
    capped = np.clip(problem.whiten(problem.capped_errors), -OUTLIER_DEVIATIONS, OUTLIER_DEVIATIONS)
    jacobian = problem.white_sensitivities
    steady = problem.solve(jacobian, capped)
    errors = capped - jacobian @ steady.step
    columns = np.concatenate([errors[..., None], jacobian @ steady.covariance_root], axis=-1)
    best, best_factor = None, threshold
    for cause, patterns in causes.items():
        group = space.matching(*patterns)
        if not len(group):
            continue
        jump = jacobian[..., group] * space.prior_std[group]
        products = jump.transpose(1, 2, 0) @ np.concatenate([jump, columns], axis=-1).swapaxes(0, 1)
        since = np.cumsum(np.add.reduceat(products, onsets)[::-1], axis=0)[::-1]
        own, pull, shared = np.split(since, [len(group), len(group) + 1], axis=-1)
        precision = np.eye(len(group)) + own - shared @ shared.swapaxes(1, 2)
        fit = (pull * np.linalg.solve(precision, pull)).sum(axis=(1, 2))
        factors = 0.5 * (fit - np.linalg.slogdet(precision)[1])
        if factors.max() > best_factor:
            best_factor, onset = factors.max(), time[onsets[factors.argmax()]]
            best = Change(float(onset), now, cause, tuple(space.names[index] for index in group))
    return best
