"""Do the 95% intervals hold the truth 95% of the time?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qoed_core.estimation.belief import Belief
from qoed_core.information import OBJECTIVES
from qoed_core.parameters.space import ParameterSpace
from qoed_core.studies.environment import true_values
from qoed_core.studies.environments import ENVIRONMENTS
from qoed_core.studies.objectives import QUICK_SECONDS
from qoed_core.studies.study import Measurement, Study, Trial, markdown

_ALL = "all"


class Calibration(Study):
    """The default objective explores. Its own estimate is scored, or that of CEM alone on the same log.

    Metrics are over a run's identified parameters that have a true value: `identified` counts them, `coverage95` is the
    share whose interval holds the truth, and `half_width95` is their median half-width.
    `<metric>/<kind>` is the same for one kind.
    """

    robots = tuple(ENVIRONMENTS)
    seeds = max(environment.calibration_seeds for environment in ENVIRONMENTS.values())

    def trials(self, robot: str, seed: int) -> Iterable[Trial]:
        environment = ENVIRONMENTS[robot]
        settings = [name for name, _ in environment.settings] + ["cem"] * environment.compares_cem
        wanted = settings if seed < environment.calibration_seeds else []
        return [Trial(robot, environment.scene, OBJECTIVES[0], setting=setting, seed=seed) for setting in wanted]

    def run(self, trial: Trial, quick: bool) -> Iterator[Measurement]:
        environment = ENVIRONMENTS[trial.robot]
        seconds = QUICK_SECONDS if quick else environment.checkpoints[-1]
        robot, simulator = environment.make(trial.seed, dict(environment.settings).get(trial.setting, ()))
        outcome = environment.run(robot, simulator, trial.method, trial.seed, seconds)
        belief = outcome.belief
        if trial.setting == "cem":
            estimator = robot.estimator(outcome.prior, "cem", trial.seed)
            estimator.add(outcome.log)
            belief = estimator.update()
        truth = true_values(robot.space, simulator)
        metrics = dict(_score(robot.space, belief, truth))
        metrics["prediction_rmse"] = environment.examiner(robot, simulator)(belief.mean)
        return (Measurement(seconds, metric, value) for metric, value in metrics.items())

    def table(self, rows: pd.DataFrame) -> str:
        tables = []
        for title, runs in _runs(rows):
            lines = []
            for kind, count, coverage in _coverage(runs):
                width = "" if kind == _ALL else f"{runs[f'half_width95/{kind}'].median():.2g}"
                lines.append([kind, f"{count / len(runs):.1f}", width, f"{coverage:.1%}"])
            errors = runs.filter(regex="_error$|^prediction_rmse$").median()
            medians = ", ".join(f"`{metric}` {value:.3g}" for metric, value in errors.items())
            header = ["Kind", "Identified in a run", "Median half-width, SI", "Coverage"]
            tables.append(f"{title}, {len(runs)} seeds. Medians, SI: {medians}\n\n{markdown(header, lines)}")
        return "\n".join(tables)

    def draw(self, rows: pd.DataFrame, figure: Figure) -> None:
        figure.set_size_inches(8, 5)
        axes = figure.subplots()
        axes.axvspan(0.9, 0.99, color="0.92")
        for title, runs in _runs(rows):
            found = list(_coverage(runs))
            axes.plot([coverage for *_, coverage in found], [kind for kind, *_ in found], "o", alpha=0.7, label=title)
        axes.set_xlabel("share of 95% intervals that hold the truth")
        figure.legend(loc="outside lower center", ncols=3, frameon=False)


def _score(space: ParameterSpace, belief: Belief, truth: np.ndarray) -> Iterator[tuple[str, float]]:
    low, high = belief.interval95(space).T
    holds, identified = (low <= truth) & (truth <= high), (belief.std < space.prior_std / 2) & np.isfinite(truth)
    kinds = np.array([parameter.kind for parameter in space.free])
    for suffix, chosen in [("", identified), *((f"/{k}", identified & (kinds == k)) for k in dict.fromkeys(kinds))]:
        yield f"identified{suffix}", chosen.sum()
        if chosen.any():
            yield f"coverage95{suffix}", holds[chosen].mean()
            if suffix:
                yield f"half_width95{suffix}", np.median(high[chosen] - low[chosen]) / 2
    for metric, pattern in (("payload_mass_error", "payload.mass"), ("payload_com_error", "payload.com_?")):
        if len(indices := space.matching(pattern)):
            yield metric, float(np.linalg.norm((belief.mean - truth)[indices]))


def _runs(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each robot and setting: a row a seed, and a column a metric."""
    for (robot, setting), own in rows.groupby(["robot", "setting"], sort=False):
        yield f"{robot!s}, {setting or 'defaults'!s}", own.pivot_table("value", "seed", "metric", sort=False)


def _coverage(runs: pd.DataFrame) -> Iterator[tuple[str, float, float]]:
    """Each kind, how many intervals of it there were in all runs together, and the share that held the truth."""
    for metric in runs.filter(regex="^coverage95"):
        suffix = str(metric).removeprefix("coverage95")
        counts = runs[f"identified{suffix}"]
        yield suffix[1:] or _ALL, counts.sum(), (runs[metric] * counts).sum() / counts.sum()


STUDY = Calibration()
