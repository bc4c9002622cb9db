"""Which objective teaches the most in the least robot time?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from qoed_core.information import OBJECTIVES
from qoed_core.studies.environment import true_values
from qoed_core.studies.environments import ENVIRONMENTS
from qoed_core.studies.study import Measurement, Study, Trial, markdown

QUICK_SECONDS = 6.0


class Objectives(Study):
    """Every method meets the same robots, with the same estimator, limits, planner effort and test motions.

    `prediction_rmse` is the environment's. `parameter_rmse` is over the free parameters that have a true value,
    in prior spreads.
    At each checkpoint both are those of the latest belief that had seen no later data.
    """

    robots = tuple(ENVIRONMENTS)
    seeds = 25

    def trials(self, robot: str, seed: int) -> Iterable[Trial]:
        return [Trial(robot, ENVIRONMENTS[robot].scene, method, seed=seed) for method in ENVIRONMENTS[robot].methods]

    def run(self, trial: Trial, quick: bool) -> Iterator[Measurement]:
        environment = ENVIRONMENTS[trial.robot]
        checkpoints = (QUICK_SECONDS,) if quick else environment.checkpoints
        robot, simulator = environment.make(trial.seed)
        outcome = environment.run(robot, simulator, trial.method, trial.seed, checkpoints[-1])
        examine, space = environment.examiner(robot, simulator), robot.space
        truth = true_values(space, simulator)
        for seconds in checkpoints:
            values = outcome.values_at(outcome.log.time[0] + seconds)
            yield Measurement(seconds, "prediction_rmse", examine(values))
            yield Measurement(
                seconds, "parameter_rmse", np.sqrt(np.nanmean(np.square((values - truth) / space.prior_std)))
            )

    def table(self, rows: pd.DataFrame) -> str:
        tables = []
        for robot, errors in _prediction_errors(rows):
            last, lines = errors.columns[-1], []
            default = pd.DataFrame(errors.xs(OBJECTIVES[0]) if OBJECTIVES[0] in errors.index else [])
            for method in errors.index.unique("method"):
                own = errors.xs(method)
                means = [f"{own[seconds].mean():.3g} ± {_half_width(own[seconds]):.2g}" for seconds in errors.columns]
                logs = (default / own).map(np.log)
                ratios = ["", ""] if method == OBJECTIVES[0] else [_ratio(logs[last]), _ratio(logs.mean(axis=1))]
                lines.append([f"`{method}`", len(own), *means, *ratios])
            times = [f"{seconds:g} s" for seconds in errors.columns]
            header = ["Method", "Seeds", *times, f"`{OBJECTIVES[0]}` ÷ it, at {times[-1]}", "The same, at all times"]
            caption = f"{robot}: prediction error in {ENVIRONMENTS[robot].unit}, with 95% confidence intervals"
            tables.append(f"{caption}\n\n{markdown(header, lines)}")
        return "\n".join(tables)

    def draw(self, rows: pd.DataFrame, figure: Figure) -> None:
        panels = list(_prediction_errors(rows))
        figure.set_size_inches(4.8 * len(panels), 3.8)
        for axes, (robot, errors) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
            for method in errors.index.unique("method"):
                own = errors.xs(method)
                axes.errorbar(own.columns, own.mean(), own.apply(_half_width), label=method, marker=".", capsize=2)
            axes.set(title=robot, xlabel="robot time, s", yscale="log")
            axes.set_ylabel(f"prediction error, {ENVIRONMENTS[robot].unit}")
            axes.legend(frameon=False)


def _prediction_errors(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each robot: a row a method and seed, and a column a checkpoint."""
    for robot, own in rows[rows.metric == "prediction_rmse"].groupby("robot", sort=False):
        yield str(robot), own.pivot_table("value", ["method", "seed"], "robot_seconds", sort=False)


def _ratio(logarithms: pd.Series) -> str:
    """The geometric mean over seeds, each of which compares two methods on one robot, and its interval."""
    low, ratio, high = np.exp(logarithms.mean() + _half_width(logarithms.dropna()) * np.array([-1, 0, 1]))
    return f"{ratio:.2f} ({low:.2f}-{high:.2f})"


def _half_width(values: pd.Series) -> float:
    """Of the 95% confidence interval of the mean."""
    return float(stats.t.ppf(0.975, len(values) - 1) * values.std() / np.sqrt(len(values)))


STUDY = Objectives()
