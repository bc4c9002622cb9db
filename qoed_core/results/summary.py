"""From what a run leaves to its estimate."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import numpy as np
from msgspec import structs

from qoed_core.dynamics.interface import Comparison
from qoed_core.estimation.belief import Z95
from qoed_core.estimation.validation import further_rmse, rmse
from qoed_core.exploration.stop import resolve_tolerances
from qoed_core.information import critical_set, select_critical
from qoed_core.results.estimate import (
    FORMAT,
    Estimate,
    ParameterEstimate,
    StoredBelief,
    StoredChange,
    Tolerance,
    Validation,
)
from qoed_core.results.warnings import warnings_about
from qoed_core.runs.outcome import Outcome

IDENTIFIED_SHARE = 0.5  # of the prior's spread


def summarise(
    outcome: Outcome, held_out: tuple[Comparison, Comparison] | None, model_xml: str, logs_seen: Sequence[str]
) -> Estimate:
    space, belief, extent = outcome.robot.space, outcome.belief, outcome.extent
    start = extent.start
    estimate = Estimate(
        format=FORMAT,
        robot=outcome.robot.profile.name,
        objective=outcome.goal.objective if outcome.goal else None,
        robot_seconds=round(extent.seconds, 6),
        stop_reason=outcome.stop.reason,
        stop_detail=outcome.stop.detail,
        warnings=[],
        tolerances=_tolerances(outcome),
        changes=[
            StoredChange(time=each.time - start, noticed=each.noticed - start, cause=each.cause, reopened=each.reopened)
            for each in belief.changes
        ],
        validation=_validation(outcome, *held_out) if held_out else {},
        parameters=_parameters(outcome),
        fixed={each.name: float(each.prior) for each in space.parameters if each.fixed},
        model_hash=hashlib.sha256(model_xml.encode()).hexdigest() if model_xml else "",
        logs=list(logs_seen),
        belief=StoredBelief(list(space.names), belief.mean.tolist(), belief.covariance.tolist()),
        truth={name: float(value) for name, value in outcome.truth.items()} if outcome.truth else None,
    )
    return structs.replace(estimate, warnings=list(warnings_about(estimate, outcome)))


def _parameters(outcome: Outcome) -> dict[str, ParameterEstimate]:
    """A parameter that a change reopened is judged against the profile's prior spread, to which it went back."""
    space, belief = outcome.robot.space, outcome.belief
    reopened = [name for change in belief.changes for name in change.reopened]
    prior_std = np.where([name in reopened for name in space.names], space.prior_std, outcome.prior.std)
    information, intervals, std = belief.information(space), belief.interval95(space), belief.std
    critical = critical_set(outcome.goal.objective, information) if outcome.goal else select_critical(information)
    return {
        each.name: ParameterEstimate(
            value=float(belief.mean[index]),
            std=float(std[index]),
            interval95=tuple(intervals[index].tolist()),
            unit=each.unit,
            prior=float(outcome.prior.mean[index]),
            prior_std=float(prior_std[index]),
            critical=index in critical,
            identified=bool(std[index] < IDENTIFIED_SHARE * prior_std[index]),
        )
        for index, each in enumerate(space.free)
    }


def _validation(outcome: Outcome, fitted: Comparison, prior: Comparison) -> dict[str, Validation]:
    errors = np.transpose([rmse(fitted), rmse(prior), outcome.robot.held_out_noise]).tolist()
    scores = dict(zip(outcome.robot.dynamics.channels, errors, strict=True))
    prior_misses = further_rmse(prior)
    scores |= {channel: (miss, prior_misses[channel], None) for channel, miss in further_rmse(fitted).items()}
    return {
        channel.name: Validation(rmse=after, prior_rmse=before, noise=noise, unit=channel.unit)
        for channel, (after, before, noise) in scores.items()
        if np.isfinite([after, before]).all()
    }


def _tolerances(outcome: Outcome) -> dict[str, Tolerance]:
    space = outcome.robot.space
    achieved = dict(zip(space.names, (Z95 * outcome.belief.std).tolist(), strict=True))
    wanted = resolve_tolerances(space, outcome.goal.tolerances if outcome.goal else {})
    return {
        name: Tolerance(asked=float(asked), achieved=achieved[name], met=bool(achieved[name] <= asked))
        for name, asked in wanted.items()
    }
