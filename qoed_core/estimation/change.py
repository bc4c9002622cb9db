"""Noticing that the robot is no longer what the belief says, and naming the cause."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import chdtri

from qoed_core.arrays import Array, Indices
from qoed_core.estimation.belief import Change
from qoed_core.estimation.problem import OUTLIER_DEVIATIONS, Problem

UNCLEAR = "changed, cause unclear"

_ONSET_SPACING, _SHORTEST_EVIDENCE = 0.25, 0.5  # s
_CLEAR_LEAD = 5.0  # in log Bayes factor, of the cause that is named over every other
_CHANCE = 1e-3  # that an earlier run's belief is dropped although it holds
_PATIENCE = 1.4  # s after the onset, for which an unclear change waits for more data


class _Jump(NamedTuple):
    """One cause at its likeliest onset. `size` is in prior spreads, and `misfit` is the mean square left after it."""

    cause: str
    group: Indices
    onset: float
    gain: float
    penalty: float
    size: Array
    misfit: float

    def factor(self, misfit: float) -> float:
        """The log Bayes factor, with the data's weight divided by `misfit` and the prior's left whole."""
        unlikeliness = 0.5 * float(self.size @ self.size)
        return (self.gain + unlikeliness) / misfit - unlikeliness - self.penalty


def find_change(
    problem: Problem, causes: Mapping[str, Sequence[str]], threshold: float, smallest: float, now: float
) -> Change | None:
    """The best explanation of the form "these parameters jumped at that time", if its log Bayes factor is enough.

    With G the whitened sensitivities of the jump, in prior spreads and zero before its onset, and e the fit's errors, b
    = Gᵀ e and A = Gᵀ G − Gᵀ J Σ Jᵀ G give the factor ½ bᵀ (1 + A)⁻¹ b / s² − ½ log det (1 + A). Causes are compared
    with s² ≥ 1 as the mean square that the best jump leaves after its onset. Where several fit about as well, the
    change is `UNCLEAR`, and reopens them all. Whether there is a change at all is judged with s in place of s²: a bumpy
    stretch leaves a misfit, but a large fault, which the linearised jump explains only in part, leaves a far greater
    one. An onset at the first sample says that the anchor itself no longer holds, as after a swap of payload between
    runs.

    Args:
        causes: for each possible cause, globs of the parameters that it would change.
        smallest: the least jump that counts, in prior spreads.
    """
    space, step = problem.model.space, problem.model.step
    spacing, fewest = (max(round(seconds / step), 1) for seconds in (_ONSET_SPACING, _SHORTEST_EVIDENCE))
    onsets = np.arange(0, len(problem.evidence.time) - fewest, spacing)
    groups = {cause: group for cause, patterns in causes.items() if len(group := space.matching(*patterns))}
    if not len(onsets) or not groups:
        return None
    errors, refit = _steady_fit(problem)
    jumps = [_likeliest_jump(problem, cause, group, onsets, errors, refit) for cause, group in groups.items()]
    misfit = max(max(jumps, key=lambda jump: jump.factor(1)).misfit, 1)
    factors = np.array([jump.factor(misfit) for jump in jumps])
    best = jumps[factors.argmax()]
    likely = [jump for jump, factor in zip(jumps, factors, strict=True) if factor > factors.max() - _CLEAR_LEAD]
    if best.factor(np.sqrt(misfit)) <= threshold or max(np.abs(jump.size).max() for jump in likely) < smallest:
        return None
    if len(likely) > 1 and now - best.onset < _PATIENCE:
        return None
    reopened = tuple(space.names[index] for index in np.unique(np.concatenate([jump.group for jump in likely])))
    return Change(best.onset, now, best.cause if len(likely) == 1 else UNCLEAR, reopened)


def find_conflict(problem: Problem, causes: Mapping[str, Sequence[str]], smallest: float, now: float) -> Change | None:
    """Whether the data contradict an anchor that comes from an earlier run, by a χ² test of each cause.

    Between runs a change is no surprise and its time is known, so the bar is far lower than `find_change`'s. Wrongly
    dropping a belief costs only its accuracy, where wrongly keeping it averages two different robots.
    """
    space, (errors, refit), conflicts = problem.model.space, _steady_fit(problem), {}
    for cause, patterns in causes.items():
        group = space.matching(*patterns)
        if (problem.anchor.std[group] < space.prior_std[group] / 2).any():
            jump = _likeliest_jump(problem, cause, group, np.array([0]), errors, refit)
            excess = 2 * jump.gain / max(jump.misfit, 1) - chdtri(len(group), _CHANCE)
            if excess > 0 and np.abs(jump.size).max() >= smallest:
                conflicts[excess] = Change(jump.onset, now, cause, tuple(space.names[index] for index in group))
    return conflicts[max(conflicts)] if conflicts else None


def _steady_fit(problem: Problem) -> tuple[Array, Array]:
    """What parameters that never jump leave, e, and what they can absorb, J Σ^(1/2). Both are whitened."""
    # A change looks like a run of outliers, so only those that stand alone are taken out.
    usual = median_filter(problem.errors, (1, 5), mode="mirror")
    alone = np.abs(problem.errors - usual) > OUTLIER_DEVIATIONS * problem.noise.std[:, None]
    errors = problem.whiten(np.where(alone, usual, problem.errors))
    steady = problem.solve(problem.white_sensitivities, errors)
    return errors - problem.white_sensitivities @ steady.step, problem.white_sensitivities @ steady.covariance_root


def _likeliest_jump(
    problem: Problem, cause: str, group: Indices, onsets: Indices, errors: Array, refit: Array
) -> _Jump:
    """`errors` and `refit` are those of `_steady_fit`."""
    jump = problem.white_sensitivities[..., group] * problem.model.space.prior_std[group]
    products = jump.transpose(1, 2, 0) @ np.concatenate([jump, errors[..., None], refit], axis=-1).swapaxes(0, 1)
    since = np.cumsum(np.add.reduceat(products, onsets)[::-1], axis=0)[::-1]
    own, pull, shared = np.split(since, [len(group), len(group) + 1], axis=-1)
    precision = np.eye(len(group)) + own - shared @ shared.swapaxes(1, 2)
    sizes = np.linalg.solve(precision, pull)
    gains, penalties = 0.5 * (pull * sizes).sum(axis=(1, 2)), 0.5 * np.linalg.slogdet(precision)[1]
    best = int((gains - penalties).argmax())
    size, after = sizes[best, :, 0], slice(onsets[best], None)
    left = errors[:, after] - jump[:, after] @ size + refit[:, after] @ (size @ shared[best])
    onset = float(problem.evidence.time[onsets[best]])
    return _Jump(cause, group, onset, gains[best], penalties[best], size, np.square(left).mean())
