"""report.html: one file that works offline."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np

from qoed_core.dynamics.interface import Comparison
from qoed_core.estimation.belief import Z95
from qoed_core.logs.log import SHORTEST_GAP
from qoed_core.results import wording
from qoed_core.results.charts import Chart, IntervalBar, interval_bar, line_chart
from qoed_core.results.estimate import Estimate, ParameterEstimate
from qoed_core.results.plan_view import plan_view
from qoed_core.results.summary import IDENTIFIED_SHARE
from qoed_core.results.time_shares import time_shares
from qoed_core.runs.outcome import Outcome

_MOST_POINTS = 400


@dataclass(frozen=True)
class _Row:
    """`known` marks a parameter that an earlier run had identified."""

    name: str
    kind: str
    estimate: ParameterEstimate
    truth: float | None
    known: bool
    bar: IntervalBar


def render_report(estimate: Estimate, outcome: Outcome, held_out: tuple[Comparison, Comparison] | None) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["to_spread"] = wording.rounded
    rows = _rows(estimate, outcome)
    grade, headline = _headline(estimate)
    return templates.get_template("report.html.j2").render(
        estimate=estimate,
        source=None if outcome.goal else outcome.log.source,
        grade=grade,
        headline=headline,
        verdict=wording.verdict(estimate),
        rows=rows,
        uncertainty=_uncertainty(outcome, rows),
        route=plan_view(outcome) if outcome.goal else None,
        shares=_time_shares(outcome) if outcome.goal else {},
        predictions=_predictions(estimate, outcome, *held_out) if held_out and estimate.validation else {},
    )


def _headline(estimate: Estimate) -> tuple[str, str]:
    if not estimate.validation:
        return "poor", "This estimate has not been checked"
    fitted, prior = wording.noise_multiples(estimate)
    if any(each.far_over_noise for each in estimate.validation.values()):
        return "poor", "The model misses data that it had not seen by far more than the noise"
    if fitted >= prior:
        return "fair", "The fit predicts unseen data no better than the prior"
    return "good", "The fit predicts unseen data better than the prior"


def _rows(estimate: Estimate, outcome: Outcome) -> list[_Row]:
    parameters = {each.name: each for each in outcome.robot.space.free}
    rows = []
    for name in wording.payload_first(estimate):
        each, parameter, truth = estimate.parameters[name], parameters[name], (estimate.truth or {}).get(name)
        reach = Z95 * each.prior_std
        prior = max(each.prior - reach, parameter.lower), min(each.prior + reach, parameter.upper)
        known = each.prior_std < IDENTIFIED_SHARE * parameter.prior_std
        rows.append(_Row(name, parameter.kind, each, truth, known, interval_bar(each, prior, truth)))
    return rows


def _uncertainty(outcome: Outcome, rows: list[_Row]) -> Chart | None:
    """For each kind of parameter, the geometric mean of the spreads as shares of the profile's prior."""
    history = [each for each in outcome.history if math.isfinite(each.last_sample)]
    if not (history and len(outcome.log)):
        return None
    history = history[:: -math.ceil(len(history) / _MOST_POINTS)][::-1]
    space, start = outcome.robot.space, outcome.extent.start
    logarithms = np.log([outcome.prior.std, *(each.std for each in history)]) - np.log(space.prior_std)
    time = np.array([0.0, *(each.last_sample - start for each in history)])
    kinds = np.array([each.kind for each in space.free])
    lines = {row.kind: np.exp(logarithms[:, kinds == row.kind].mean(axis=1)) for row in rows}
    return line_chart(time, lines, (900, 280), shares=True)


def _time_shares(outcome: Outcome) -> dict[str, float]:
    history = [each for each in outcome.history if math.isfinite(each.last_sample)]
    times = np.array([outcome.extent.start, *(each.last_sample for each in history)])
    shares = time_shares(outcome.robot.space, times, np.array([outcome.prior.std, *(each.std for each in history)]))
    return dict(sorted(shares.items(), key=lambda item: -item[1])) if any(shares.values()) else {}


def _predictions(estimate: Estimate, outcome: Outcome, fitted: Comparison, prior: Comparison) -> dict[str, Chart]:
    series = {"measured": fitted.measured, "prior": prior.predicted, "fit": fitted.predicted}
    charts = {}
    for index, channel in enumerate(outcome.robot.dynamics.channels):
        if channel.name in estimate.validation:
            sampled = np.flatnonzero(np.isfinite(fitted.measured[index]))
            shown = sampled[:: math.ceil(len(sampled) / _MOST_POINTS)]
            time = fitted.time[shown] - outcome.extent.start
            steps = np.diff(time)
            gaps = np.flatnonzero(steps > max(SHORTEST_GAP, 5 * np.median(steps) if len(steps) else 0)) + 1
            lines = {label: np.insert(values[index, shown], gaps, np.nan) for label, values in series.items()}
            charts[channel.name] = line_chart(np.insert(time, gaps, time[gaps]), lines, (440, 170))
    return charts
