"""Phrases and numbers that the terminal and the report share."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qoed_core.results.estimate import Estimate, Validation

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
    scores = [(each, each.noise) for each in estimate.validation.values() if each.noise]
    return _rms([each.rmse / noise for each, noise in scores]), _rms(
        [each.prior_rmse / noise for each, noise in scores]
    )


def verdict(estimate: Estimate) -> str:
    """The held-out errors of the fit and of the prior, pooled over the channels of each quantity."""
    if not estimate.validation:
        return "No data were held out."
    groups: dict[str, list[Validation]] = {}
    for name, score in estimate.validation.items():
        groups.setdefault(name.rpartition("/")[2].replace("_", " "), []).append(score)
    errors = []
    for quantity, scores in groups.items():
        fitted, prior = _rms([each.rmse for each in scores]), _rms([each.prior_rmse for each in scores])
        label, unit = f"{quantity} " if len(groups) > 1 else "", "" if scores[0].unit == "1" else f" {scores[0].unit}"
        errors.append(f"{label}{fitted:.3g}{unit}, against the prior's {prior:.3g}{unit}")
    return f"Held-out error: {'; '.join(errors)}."


def _rms(values: Sequence[float]) -> float:
    return math.hypot(*values) / math.sqrt(len(values))
