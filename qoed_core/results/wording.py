"""Phrases and numbers that the terminal and the report share."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qoed_core.results.estimate import Estimate

_MOST_LISTED = 6


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def rounded(value: float, spread: float) -> str:
    """The value, to the second significant digit of its spread."""
    decimals = min(max(1 - math.floor(math.log10(spread)), 0), 12)
    return f"{round(value, decimals) + 0.0:.{decimals}f}"


def payload_first(estimate: Estimate) -> list[str]:
    return sorted(estimate.parameters, key=lambda name: not name.startswith("payload."))


def noise_multiples(estimate: Estimate) -> tuple[float, float]:
    """The held-out errors of the fit and of the prior, pooled over all channels in multiples of the stated noise."""
    scores = estimate.validation.values()
    return _rms([each.rmse / each.noise for each in scores]), _rms([each.prior_rmse / each.noise for each in scores])


def pooled_errors(estimate: Estimate) -> dict[str, tuple[float, float]]:
    """For each unit, the held-out errors of the fit and of the prior, pooled over its channels."""
    scores = estimate.validation.values()
    by_unit = {unit: [each for each in scores if each.unit == unit] for unit in (each.unit for each in scores)}
    return {
        unit: (_rms([each.rmse for each in group]), _rms([each.prior_rmse for each in group]))
        for unit, group in by_unit.items()
    }


def verdict(estimate: Estimate) -> str:
    if not estimate.validation:
        return "No data were held out."
    errors = [
        f"{fitted:.3g} {unit}, against the prior's {prior:.3g} {unit}"
        for unit, (fitted, prior) in pooled_errors(estimate).items()
    ]
    return f"Held-out error: {'; '.join(errors)}."


def _rms(values: Sequence[float]) -> float:
    return math.hypot(*values) / math.sqrt(len(values))
