"""When a run knows enough."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array, Indices
from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Z95, Belief
from qoed_core.parameters.space import ParameterSpace

# A tolerance is out of reach if this many typical motions would not meet it.
_GENEROUS_MOTIONS = 2000


@dataclass(frozen=True)
class StopThresholds:
    """Both are root mean squares over the channels, as multiples of the noise that the robot's profile states.

    Attributes:
        uncertainty: of predictions for typical motions, from the belief's covariance.
        prediction_error: of the latest model, on data that it had not seen.
    """

    uncertainty: float = 0.25
    prediction_error: float = 2.0


@dataclass(frozen=True)
class Stop:
    """The end of a run.

    Attributes:
        reason: "converged", "tolerance_met", "tolerance_unreachable", "goal_reached", "time_budget" or
            "no_safe_motion".
        detail: the same for a person.
    """

    reason: str
    detail: str


def resolve_tolerances(space: ParameterSpace, tolerances: Mapping[str, float]) -> dict[str, float]:
    """Globs and wanted half-widths of the 95% interval -> the same for each free parameter that they name."""
    resolved = {}
    for pattern, half_width in tolerances.items():
        if not 0 < half_width < math.inf:
            raise QoedError(f"The tolerance for {pattern} is {half_width}. Give a finite half-width above zero.")
        names = [name for name in space.named(pattern) if name in space.names]
        if not names:
            raise QoedError(f"{pattern} is fixed, so it cannot be measured. Free it, or drop its tolerance.")
        resolved.update(dict.fromkeys(names, half_width))
    return resolved


class StopRule:
    """Stop when the user's tolerances are met or, with none to aim at, when both thresholds are."""

    def __init__(self, space: ParameterSpace, thresholds: StopThresholds, tolerances: Mapping[str, float]) -> None:
        self._space, self._thresholds = space, thresholds
        wanted = resolve_tolerances(space, tolerances)
        self._wanted_std = np.array([wanted.get(name, np.inf) for name in space.names]) / Z95

    def focus(self, belief: Belief, typical_information: Array) -> Indices:
        """The parameters whose tolerance is not met yet, but can be."""
        unmet = belief.std > self._wanted_std
        return np.flatnonzero(unmet & (self._best_std(belief, typical_information) <= self._wanted_std))

    def verdict(self, belief: Belief, typical_information: Array, uncertainty: float, error: float) -> Stop | None:
        unmet = np.flatnonzero(belief.std > self._wanted_std)
        predicts_well = error <= self._thresholds.prediction_error
        if predicts_well and np.isfinite(self._wanted_std).any() and not len(unmet):
            return Stop("tolerance_met", "Every tolerance is met.")
        converged = uncertainty <= self._thresholds.uncertainty and predicts_well
        if not converged or len(self.focus(belief, typical_information)):
            return None
        if not len(unmet):
            return Stop("converged", "The covariance and the prediction error are both under their thresholds.")
        best = Z95 * self._best_std(belief, typical_information)
        limits = ", ".join(f"{self._space.names[i]} to about ±{best[i]:.2g} {self._space.free[i].unit}" for i in unmet)
        return Stop(
            "tolerance_unreachable",
            f"A tolerance cannot be met: motion alone can narrow {limits}, as other parameters act alike. "
            "Fix those, or start from a run that measured them.",
        )

    def _best_std(self, belief: Belief, typical_information: Array) -> Array:
        precision = np.eye(len(self._space)) + belief.information(self._space) + _GENEROUS_MOTIONS * typical_information
        return np.sqrt(np.diag(np.linalg.inv(precision))) * self._space.prior_std
