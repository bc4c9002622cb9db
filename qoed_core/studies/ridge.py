"""Why the most information is not the most use: weighing a box by pushing it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from qoed_core.arrays import Array
from qoed_core.dynamics.noise import NoiseModel
from qoed_core.estimation.belief import Belief
from qoed_core.estimation.estimator import Estimator, EstimatorSettings
from qoed_core.exploration.planner import expected_information
from qoed_core.information import OBJECTIVES, make_objective
from qoed_core.studies.ridge_box import NOISE, SPACE, BoxModel, TrueBox
from qoed_core.studies.study import Measurement, Study, Trial, markdown

_FORCES, _FIRST_PUSH, _STRIDE = (10.0, 26.0), (21.0, 19.0), 2.0  # N
_MOVES = _STRIDE * np.array(list(itertools.product([0, -1, 1], repeat=2)))
_PUSHES, _QUICK_PUSHES, _PUSH_PERIOD = 12, 4, 2.0  # s
_DRAWN = ("boed", "agnostic", "qoed")
_PRIOR = Belief.prior(SPACE, NoiseModel.from_std(np.array([NOISE])))


class Ridge(Study):
    """The mass is the critical parameter and the friction a nuisance. A push is two forces, one after the other.

    One steady force gives only F / m − μ g, so the likelihood is a ridge in (m, μ). The traces of `boed` and `agnostic`
    are greatest at the hardest steady push. The Schur complement of `qoed` vanishes there, and asks for two unlike
    forces. After each push, a method moves to the neighbouring pair of forces that it scores highest.
    """

    robots = ("box",)
    seeds = 25

    def trials(self, robot: str, seed: int) -> Iterable[Trial]:
        return [Trial(robot, "floor", method, seed=seed) for method in OBJECTIVES]

    def run(self, trial: Trial, quick: bool) -> Iterator[Measurement]:
        model, (box_rng, choice_rng) = BoxModel(), np.random.default_rng(trial.seed).spawn(2)
        box, estimator = TrueBox(box_rng), Estimator(model, _PRIOR, EstimatorSettings(), seed=trial.seed)
        forces = np.array(_FIRST_PUSH)
        for push in range(_QUICK_PUSHES if quick else _PUSHES):
            estimator.add(box.push(forces, push * _PUSH_PERIOD))
            belief = estimator.update()
            metrics = {
                **dict(zip(("first_force", "second_force"), forces, strict=True)),
                **dict(zip(("mass_error", "friction_error"), belief.mean - box.values, strict=True)),
                **dict(zip(("mass_std", "friction_std"), belief.std, strict=True)),
                "correlation": belief.covariance[0, 1] / belief.std.prod(),
            }
            yield from (Measurement((push + 1) * _PUSH_PERIOD, name, value) for name, value in metrics.items())
            neighbours = np.clip(forces + _MOVES, *_FORCES)
            forces = neighbours[_scores(trial.method, model, belief, neighbours, choice_rng).argmax()]

    def table(self, rows: pd.DataFrame) -> str:
        runs, lines = _runs(rows[rows.robot_seconds == rows.robot_seconds.max()]), []
        for method in runs.index.unique("method"):
            own = runs.xs(method)
            errors = np.sqrt(np.square(own[["mass_error", "friction_error"]]).mean())
            spread = (own.first_force - own.second_force).abs().median()
            figures = *errors, own.mass_std.median()
            lines.append([f"`{method}`", len(own), *(f"{each:.3f}" for each in figures), f"{spread:.0f}"])
        header = ["Method", "Seeds", "Mass RMSE, kg", "Friction RMSE", "Mass spread, kg", "Gap between the forces, N"]
        return f"After the last push. The last two columns are medians.\n\n{markdown(header, lines)}"

    def draw(self, rows: pd.DataFrame, figure: Figure) -> None:
        figure.set_size_inches(11, 7)
        runs, model = _runs(rows[rows.seed == rows.seed.min()]), BoxModel()
        levels = np.linspace(*_FORCES, 25)
        pushes = np.stack(np.meshgrid(levels, levels), axis=-1)
        for (landscape, plane), method in zip(figure.subplots(2, 3, sharey="row").T, _DRAWN, strict=True):
            scores = _scores(method, model, _PRIOR, pushes.reshape(-1, 2), np.random.default_rng(0))
            figure.colorbar(landscape.contourf(levels, levels, scores.reshape(pushes.shape[:2]), 16), ax=landscape)
            landscape.set(title=f"{method}: score and path", xlabel="first force, N", ylabel="second force, N")
            if method in runs.index:
                own = runs[runs.index.get_level_values("method") == method]
                landscape.plot(own.first_force, own.second_force, ".-", color="tab:red", clip_on=False)
                landscape.plot(*_FIRST_PUSH, "o", color="white")
                _draw_beliefs(plane, own)


def _scores(method: str, model: BoxModel, belief: Belief, pushes: Array, rng: np.random.Generator) -> Array:
    response = model.simulate(pushes, belief.mean, sensitivities=True)
    fishers = expected_information(response, belief.noise, SPACE.prior_std)
    focus = SPACE.matching("box.mass")
    return make_objective(method, belief.information(SPACE), fishers.mean(axis=0), rng=rng, focus=focus).score(fishers)


def _runs(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.pivot_table("value", ["method", "seed", "robot_seconds"], "metric", sort=False)


def _draw_beliefs(axes: Axes, run: pd.DataFrame) -> None:
    """The 95% region after the first and the last push, about the truth."""
    angles = np.linspace(0, 2 * np.pi, 100)
    for (_, belief), colour, label in zip(
        run.iloc[[0, -1]].iterrows(), ("0.7", "tab:red"), ("first", "last"), strict=True
    ):
        across = np.cos([angles, angles - np.arccos(belief.correlation)]) * np.sqrt(stats.chi2.ppf(0.95, 2))
        outline = (
            belief.mass_error + belief.mass_std * across[0],
            belief.friction_error + belief.friction_std * across[1],
        )
        axes.plot(*outline, color=colour, label=f"95% region, {label} push")
    axes.plot(0, 0, "k+", label="truth")
    axes.set(xlabel="error in mass, kg", ylabel="error in friction")
    axes.legend(frameon=False, fontsize="small")


STUDY = Ridge()
