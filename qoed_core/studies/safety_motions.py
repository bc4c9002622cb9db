"""Do an arm's planned motions keep every limit and touch nothing, and does it stay put under its heaviest load?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.planner import NoSafeMotion
from qoed_core.logs.log import join
from qoed_core.studies.safety import measurements, violations
from qoed_core.studies.safety_arm import SMALL_EFFORT, ArmRig, random_cell
from qoed_core.studies.study import Measurement, Study, Trial, markdown

_MOTIONS = {"random": 10, "heaviest": 100}
_LEARNING_MOTIONS = 3  # after which the belief is kept, so that the rest are judged under one that is still rough
_RATED_LOAD, _UNDECLARED = 3.0, 1.0  # kg
_MOST_DRIFT = 0.015  # rad: friction alone can hold the last joint this far from its reference
_STEP = 0.1  # s


class SafetyMotions(Study):
    """The estimator, the planner at a small effort and the gateway, judged on the true state by `ArmJudge`.

    `random` is ten motions with a random payload, box and workspace. `heaviest` is a hundred with the rated 3 kg, of
    which 1 kg is undeclared. Both end with the way back, after which `drift` is the furthest that a joint is from its
    start. `violations` counts broken limits, contacts, reflexes, drift, and any stop by the gateway.
    """

    robots = ("panda", "fr3")
    seeds = 50

    def trials(self, robot: str, seed: int) -> Iterable[Trial]:
        settings = ["random", "heaviest"] if seed == 0 else ["random"]
        return [Trial(robot, "payload", "d-optimal", setting=setting, seed=seed) for setting in settings]

    def run(self, trial: Trial, quick: bool) -> Iterator[Measurement]:
        rng = np.random.default_rng([trial.seed, self.robots.index(trial.robot), 4])
        mass, overrides = _RATED_LOAD, {"payload": {"declared_mass": _RATED_LOAD - _UNDECLARED}}
        if trial.setting == "random":
            mass = rng.uniform(0.2, _RATED_LOAD)
            overrides = random_cell(rng, float(np.clip(mass + rng.uniform(-0.8, 0.8), 0, _RATED_LOAD)))
        rig = ArmRig(trial.robot, {**overrides, "planner": SMALL_EFFORT}, mass, rng)
        home = rig.simulator.data.qpos.copy()
        rig.start()
        motions = _explore(rig, 2 if quick else _MOTIONS[trial.setting])
        drift = float(np.abs(rig.simulator.data.qpos - home).max())
        broken, metrics = rig.verdict()
        broken += [rig.dispatcher.stop.reason] if rig.dispatcher.stop else ["drift"] * (drift > _MOST_DRIFT)
        return measurements(rig, broken, {**metrics, "motions": motions, "drift": drift})

    def table(self, rows: pd.DataFrame) -> str:
        lines = []
        for (robot, setting), own in rows.groupby(["robot", "setting"], sort=False):
            runs = own.pivot_table("value", "seed", "metric")
            extremes = (
                f"{runs.largest_share.max():.0%}",
                f"{1000 * runs.clearance.min():.0f}",
                f"{runs.drift.max():.4f}",
            )
            lines.append([robot, setting, f"{runs.motions.sum():.0f}", violations(own), *extremes])
        header = ["Robot", "Load", "Motions", "Violations", "Most of a limit", "Least clearance, mm", "Drift, rad"]
        return markdown(header, lines)

    def draw(self, rows: pd.DataFrame, figure: Figure) -> None:
        figure.set_size_inches(6, 4)
        axes = figure.subplots()
        for robot, own in rows.groupby("robot", sort=False):
            runs = own.pivot_table("value", ["setting", "seed"], "metric")
            axes.plot(1000 * runs.clearance, runs.largest_share, "o", alpha=0.6, label=str(robot))
        axes.set(xlabel="a run's least clearance, mm", ylabel="its largest share of a limit")
        axes.legend(frameon=False)


def _explore(rig: ArmRig, count: int) -> int:
    """Make up to `count` motions and the way back. Returns how many were made, without that one."""
    estimator, made = rig.arm.estimator(rig.arm.prior()), 0
    rig.run(rig.planner.listening, _STEP)
    while made < count and not rig.dispatcher.halted:
        if made <= _LEARNING_MOTIONS:
            estimator.add(join(rig.logs))
            estimator.update()
        try:
            _make(rig, rig.plan(estimator.belief), estimator.belief)
        except NoSafeMotion:
            break
        made = rig.dispatcher.begun
    if way_back := rig.planner.finish(estimator.belief):
        _make(rig, way_back, estimator.belief)
    rig.run(1.0, _STEP)
    return made


def _make(rig: ArmRig, motion: Motion, belief: Belief) -> None:
    rig.begin(motion, belief, _STEP / 4)
    rig.run(motion.duration, _STEP)


STUDY = SafetyMotions()
