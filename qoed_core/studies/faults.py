"""Does the Jackal notice a fault, name it and recover, without crying wolf or touching a tree?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qoed_core.errors import QoedError
from qoed_core.estimation.change import UNCLEAR
from qoed_core.exploration.policy import Goal
from qoed_core.information import OBJECTIVES
from qoed_core.robots.loading import load_robot
from qoed_core.runs.explore import explore
from qoed_core.runs.outcome import Outcome
from qoed_core.simulation.base import SimulatedBase
from qoed_core.simulation.base_scenes import Fault
from qoed_core.studies.environment import NEVER_CONVERGE
from qoed_core.studies.study import Measurement, Study, Trial, markdown

FAULTS = ("motor-failure", "towed-load")
BARE = "wheels-and-imu"
IN_TIME, RECOVERY, RECOVERED = 2.0, 10.0, 1.5  # s to notice, s to recover, and times the earlier error

_SETTINGS: dict[str, dict[str, Any]] = {"": {}, BARE: {"sensors": {"external_pose": False, "motor_feedback": False}}}
_SCORED = 5.0  # s of unseen data in each prediction error
# Six robots for five minutes each. With no external pose, the bound on drift fills the geofence long before that.
_QUIET_SEEDS, _QUIET_SECONDS = 6, {"": 300.0, BARE: 40.0}
_FOREST_SECONDS, _AT_GOAL = 60.0, 0.5  # s, m
_QUICK_SECONDS = 2.0


class Faults(Study):
    """The default objective explores, with motor feedback and an external pose or, as `BARE`, with neither.

    A fault's run gives `detection_seconds` if it was noticed at all, and whether it was `noticed_in_time`,
    `named_rightly`, both of these (`caught`), or `unclear`. `error_ratio` is the error on unseen data `RECOVERY` after
    the fault, over that just before it. `false_alarms` counts all other changes. In the forest, `tree_gap` is in m.
    """

    robots = ("jackal",)
    seeds = 25

    def trials(self, robot: str, seed: int) -> Iterable[Trial]:
        scenes = [*FAULTS, *["flat"] * (seed % self.seeds < _QUIET_SEEDS)]
        cases = [*((scene, setting) for setting in _SETTINGS for scene in scenes), ("forest", "")]
        return [Trial(robot, scene, OBJECTIVES[0], setting=setting, seed=seed) for scene, setting in cases]

    def run(self, trial: Trial, quick: bool) -> Iterator[Measurement]:
        robot = load_robot(trial.robot, overrides={**NEVER_CONVERGE, **_SETTINGS[trial.setting]})
        simulator = robot.simulator(trial.seed, trial.scene)
        assert isinstance(simulator, SimulatedBase)
        fault, waypoints = simulator.scene.fault, simulator.scene.waypoints
        seconds = _FOREST_SECONDS if waypoints else _QUIET_SECONDS[trial.setting]
        seconds = _QUICK_SECONDS if quick else fault.time + RECOVERY + _SCORED if fault else seconds
        outcome = explore(robot, simulator, Goal(trial.method, seconds, seed=trial.seed, watch=not waypoints))
        metrics: dict[str, float] = {"false_alarms": len(outcome.belief.changes)}
        if fault and not quick:
            if outcome.stop.reason != "time_budget":
                raise QoedError(f"The run ended early, {outcome.stop.reason}. {outcome.stop.detail}")
            metrics |= score_fault(outcome, fault)
        if waypoints:
            distance = np.linalg.norm(simulator.body.pose[:2] - waypoints[-1])
            metrics |= {"reached_goal": float(distance < _AT_GOAL), "tree_gap": simulator.tree_gap}
        return (Measurement(simulator.time, metric, float(value)) for metric, value in metrics.items())

    def table(self, rows: pd.DataFrame) -> str:
        faults, others = [], []
        for scene, sensors, runs in _runs(rows):
            alarms = f"{runs.false_alarms.sum():.0f} in {runs.robot_seconds.sum() / 60:.1f} min"
            if "caught" in runs:
                shares = runs[["noticed_in_time", "named_rightly", "caught", "unclear"]].mean()
                delays, recovered = runs.get("detection_seconds"), (runs.error_ratio <= RECOVERED).mean()
                median = "" if delays is None else f"{delays.median():.1f} ({delays.count()})"
                recovery = f"{recovered:.0%} ({runs.error_ratio.median():.2f})"
                faults.append([scene, sensors, len(runs), median, *(f"{s:.0%}" for s in shares), recovery, alarms])
            elif "tree_gap" in runs:
                touched = f"{(runs.tree_gap <= 0).sum()} (closest {runs.tree_gap.min():.2f} m)"
                others.append([scene, sensors, len(runs), alarms, f"{runs.reached_goal.mean():.0%}", touched])
            else:
                others.append([scene, sensors, len(runs), alarms, "", ""])
        header = ["Scene", "Sensors", "Runs", "Median s to notice (runs noticed)", f"Within {IN_TIME:g} s"]
        header += ["Named rightly", "Both", "Cause unclear", "Recovered (median error ratio)", "False alarms"]
        rest = markdown([*header[:3], header[-1], "Reached the goal", "Touched a tree"], others)
        return f"{markdown(header, faults)}\n{rest}" if faults else rest

    def draw(self, rows: pd.DataFrame, figure: Figure) -> None:
        figure.set_size_inches(9, 4)
        panels = figure.subplots(1, 2, sharey=True)
        plots = (
            ("detection_seconds", "seconds to notice", IN_TIME),
            ("error_ratio", "error after / before", RECOVERED),
        )
        for axes, (metric, label, limit) in zip(panels, plots, strict=True):
            axes.axvline(limit, color="0.7")
            axes.set_xlabel(label)
            for scene, sensors, runs in _runs(rows):
                if metric in runs:
                    axes.plot(runs[metric], [f"{scene}, {sensors}"] * len(runs), "o", alpha=0.5)


def score_fault(outcome: Outcome, fault: Fault) -> dict[str, float]:
    """The first change that was noticed after the fault is taken to be it."""
    changes = outcome.belief.changes
    found = next((change for change in changes if change.noticed > fault.time), None)
    in_time = found is not None and found.noticed - fault.time <= IN_TIME
    named = found is not None and found.cause != UNCLEAR and fault.parameter in found.reopened
    before, after = (_unseen_error(outcome, fault.time + delay) for delay in (-_SCORED, RECOVERY))
    return {
        **({"detection_seconds": found.noticed - fault.time} if found else {}),
        "noticed_in_time": in_time,
        "named_rightly": named,
        "caught": in_time and named,
        "unclear": found is not None and found.cause == UNCLEAR,
        "false_alarms": len(changes) - (found is not None),
        "error_ratio": after / before,
    }


def _unseen_error(outcome: Outcome, since: float) -> float:
    """Of the belief at that time, over the next `_SCORED` seconds, in multiples of the stated noise."""
    model = outcome.robot.dynamics
    evidence = model.prepare(outcome.log.between(until=since + _SCORED))
    errors = evidence.measured - model.predict(evidence, outcome.values_at(since)).readings
    return float(np.sqrt(np.nanmean(np.square(errors / outcome.robot.noise_std[:, None])[:, evidence.time > since])))


def _runs(rows: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """For each scene and set of sensors: a row a seed, and a column a metric."""
    for (scene, setting), own in rows.groupby(["scene", "setting"]):
        runs = own.pivot_table("value", ["seed", "robot_seconds"], "metric").reset_index()
        yield str(scene), str(setting or "all"), runs


STUDY = Faults()
