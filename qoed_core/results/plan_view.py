"""Where a robot drove, seen from above."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array
from qoed_core.results.charts import round_levels, svg_path
from qoed_core.runs.outcome import Outcome

_SIZE = 480  # pixels, along the longer side
_BORDER = 0.5  # m
_MOST_POINTS = 1500


@dataclass(frozen=True)
class PlanView:
    """In pixels, at one scale on both axes. `partial` says that only the end of a long run is shown."""

    width: float
    height: float
    path: str
    marks: list[tuple[float, float, str]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    partial: bool


def plan_view(outcome: Outcome) -> PlanView | None:
    """The path, with its start, the goal's waypoints and the places of changes marked."""
    path = outcome.robot.path(outcome.log) if len(outcome.log) else None
    if path is None or not path.size:
        return None
    time, x, y = path[:, :: math.ceil(path.shape[1] / _MOST_POINTS)]
    marks = [(x[0], y[0], "start")]
    for number, place in enumerate(outcome.goal.waypoints if outcome.goal else (), start=1):
        marks.append((*place, f"waypoint {number}"))
    for change in outcome.belief.changes:
        if change.time >= time[0]:
            marks.append((np.interp(change.time, time, x), np.interp(change.time, time, y), change.cause))
    points = np.vstack([np.column_stack([x, y]), [mark[:2] for mark in marks]])
    (left, bottom), (right, top) = points.min(axis=0) - _BORDER, points.max(axis=0) + _BORDER
    scale = _SIZE / max(right - left, top - bottom)

    def across(metres: Array | float) -> Array:
        return np.round(scale * (metres - left), 1)

    def down(metres: Array | float) -> Array:
        return np.round(scale * (top - metres), 1)

    return PlanView(
        float(across(right)),
        float(down(bottom)),
        svg_path(across(x), down(y)),
        [(float(across(a)), float(down(b)), label) for a, b, label in marks],
        [(float(across(level)), f"{level:g} m") for level in round_levels(left, right)],
        [(float(down(level)), f"{level:g} m") for level in round_levels(bottom, top)],
        outcome.log.time[0] > outcome.extent.start,
    )
