"""What a person should know before trusting an estimate."""

from __future__ import annotations

from collections.abc import Iterator

from qoed_core.results.estimate import Estimate
from qoed_core.results.wording import listed, noise_multiples
from qoed_core.runs.outcome import Outcome

FAR_FROM_PRIOR = 4.0  # prior spreads
_AT_BOUND = 0.01  # posterior spreads


def warnings_about(estimate: Estimate, outcome: Outcome) -> Iterator[str]:
    for name, tolerance in estimate.tolerances.items():
        if not tolerance.met:
            unit = estimate.parameters[name].unit
            yield (
                f"The tolerance for {name} is not met: ±{tolerance.asked:.3g} {unit} was asked, "
                f"and ±{tolerance.achieved:.3g} {unit} was reached."
            )
    for change in estimate.changes:
        yield f"The robot changed ({change.cause}) at about {change.time:.1f} s. The estimate is of what came after."
    yield from _about_values(estimate, outcome)
    yield from _about_validation(estimate)
    yield from _about_rows(outcome)


def _about_values(estimate: Estimate, outcome: Outcome) -> Iterator[str]:
    far, bounded = [], []
    for parameter in outcome.robot.space.free:
        each = estimate.parameters[parameter.name]
        if (spreads := abs(each.value - each.prior) / each.prior_std) > FAR_FROM_PRIOR:
            far.append(f"{parameter.name} ({spreads:.1f})")
        room = min(each.value - parameter.lower, parameter.upper - each.value)
        if room < _AT_BOUND * each.std and each.value != each.prior:
            bounded.append(parameter.name)
    if far:
        yield (
            f"Over {FAR_FROM_PRIOR:g} prior spreads from the prior: {listed(far)}. "
            "Either the prior is wrong, or the fit is making up for something that the model lacks."
        )
    if bounded:
        yield f"At a physical bound: {listed(bounded)}. The data pull further, so trust these intervals less."


def _about_validation(estimate: Estimate) -> Iterator[str]:
    if not estimate.validation:
        yield "The run is too short to hold data out, so nothing has checked this estimate."
        return
    poor = [
        f"{name} ({each.rmse:.3g} against {each.noise:.3g} {each.unit})"
        for name, each in estimate.validation.items()
        if each.far_over_noise
    ]
    if poor:
        yield (
            f"The held-out error is far over the stated noise on {listed(poor)}. "
            "Look for contact, a loose load, a wrong unit or a parameter fixed at a wrong value."
        )
    fitted, prior = noise_multiples(estimate)
    if fitted >= prior:
        yield "On held-out data the fit predicts no better than the prior did."


def _about_rows(outcome: Outcome) -> Iterator[str]:
    extent = outcome.extent
    if 0 < extent.incomplete < extent.rows:  # Where each sensor has rows of its own, none is complete.
        yield f"{extent.incomplete} of {extent.rows} rows lack a needed signal, so they were dropped or used in part."
