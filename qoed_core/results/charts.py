"""The geometry of the report's figures. The templates turn it into SVG."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array
from qoed_core.results.estimate import ParameterEstimate

_MARGINS = (48, 12, 10, 24)  # left, right, top and bottom
_REACH = 2.5  # prior spreads, on each side of the prior


@dataclass(frozen=True)
class Chart:
    """Lines over time, in pixels. `paths` are SVG path data by label; ticks are (position, label)."""

    width: int
    height: int
    left: int
    right: int
    paths: dict[str, str]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class IntervalBar:
    """Positions from 0 to 100 along one parameter's own axis."""

    prior: tuple[float, float]
    interval: tuple[float, float]
    value: float
    truth: float | None


def line_chart(time: Array, lines: Mapping[str, Array], size: tuple[int, int], *, shares: bool = False) -> Chart:
    """A NaN breaks a line. With `shares`, the vertical axis is logarithmic and in per cent."""
    (width, height), (left, right, top, bottom) = size, _MARGINS
    values = np.array(list(lines.values()))
    values = np.log10(values) if shares else values
    finite = values[np.isfinite(values)]
    if shares:
        low, high = min(math.floor(finite.min()), -1), max(finite.max(), 0)
        levels = [(float(power), f"{100 * 10.0**power:g}%") for power in range(low, math.floor(high) + 1)]
    else:
        low, high = _span(finite)
        levels = [(level, f"{level:g}") for level in round_levels(low, high)]
    start, end = _span(time)

    def across(seconds: Array | float) -> Array:
        return np.round(np.interp(seconds, [start, end], [left, width - right]), 1)

    def up(level: Array | float) -> Array:
        return np.round(np.interp(level, [low, high], [height - bottom, top]), 1)

    return Chart(
        width,
        height,
        left,
        width - right,
        {label: svg_path(across(time), up(line)) for label, line in zip(lines, values, strict=True)},
        [(float(across(level)), f"{level:g} s") for level in round_levels(start, end)],
        [(float(up(level)), label) for level, label in levels],
    )


def interval_bar(each: ParameterEstimate, prior_interval: tuple[float, float], truth: float | None) -> IntervalBar:
    """The axis is centred on the prior, and reaches far enough to show the estimate and the truth."""
    shown = [*each.interval95, each.value if truth is None else truth]
    reach = max(_REACH * each.prior_std, 1.05 * max(abs(value - each.prior) for value in shown))

    def at(value: float) -> float:
        return round(50 + 50 * (value - each.prior) / reach, 2)

    return IntervalBar(
        (at(prior_interval[0]), at(prior_interval[1])),
        (at(each.interval95[0]), at(each.interval95[1])),
        at(each.value),
        None if truth is None else at(truth),
    )


def _span(values: Array) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    return (low, high) if high - low > 1e-9 * max(abs(high), 1) else (low - 1, high + 1)


def round_levels(low: float, high: float) -> list[float]:
    least = (high - low) / 6
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def svg_path(x: Array, y: Array) -> str:
    drawn = np.isfinite(y)
    moves = np.where(np.append(False, drawn[:-1]), "L", "M")
    return "".join(f"{move}{a:g} {b:g}" for move, a, b in zip(moves[drawn], x[drawn], y[drawn], strict=True))
