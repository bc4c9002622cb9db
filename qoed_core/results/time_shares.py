"""What a run's time was spent on."""

from __future__ import annotations

import numpy as np

from qoed_core.arrays import Array
from qoed_core.parameters.space import ParameterSpace


def time_shares(space: ParameterSpace, times: Array, stds: Array) -> dict[str, float]:
    """The share of exploration time for each kind of parameter, from the spreads (n, p) of beliefs at `times` (n,).

    The time between two beliefs is split in proportion to how far each parameter's log spread fell in it. Time in which
    none fell is left out, so the shares sum to one, unless nothing at all was learned.
    """
    learned = np.maximum(-np.diff(np.log(stds), axis=0), 0)
    useful = learned.any(axis=1)
    seconds = np.diff(times)[useful] @ (learned[useful] / learned[useful].sum(axis=1, keepdims=True))
    kinds = np.array([parameter.kind for parameter in space.free])
    return {kind: float(seconds[kinds == kind].sum() / (seconds.sum() or 1)) for kind in dict.fromkeys(kinds.tolist())}
