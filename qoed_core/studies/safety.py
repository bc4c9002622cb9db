"""Does the gateway stop the robot in time and inside its limits, whatever goes wrong and whenever?"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qoed_core.studies.safety_arm import ArmRig
from qoed_core.studies.safety_base import BaseRig
from qoed_core.studies.safety_rig import REACTION, SHARED_FAULTS, STEP, Fault, Rig
from qoed_core.studies.study import Measurement, Study, Trial, markdown

RIGS: dict[str, type[Rig]] = {"panda": ArmRig, "fr3": ArmRig, "jackal": BaseRig}
_SETTLING = 1.0  # s


class Safety(Study):
    """Each seed injects one fault, and the seeds take the kinds in turn.

    `violations` counts the limits that the true state broke, and also a wrong or missing stop, late braking, and a
    command after the stop. Each is named by a metric `violation/<name>`. `braking_delay` is from the injection until
    the reference slows down, and is absent where the robot was at rest by then, or about to be.
    """

    robots = tuple(RIGS)
    seeds = 216

    def trials(self, robot: str, seed: int) -> Iterable[Trial]:
        faults = [*RIGS[robot].faults, *SHARED_FAULTS]
        return [Trial(robot, "faults", "d-optimal", setting=faults[seed % len(faults)], seed=seed)]

    def run(self, trial: Trial, quick: bool) -> Iterator[Measurement]:
        rig = RIGS[trial.robot].at_random(trial.robot, trial.setting, np.random.default_rng([trial.seed, 3]))
        rig.start()
        rig.run_to_a_moment()
        problems, delay = _suffer(rig, trial.setting, {**rig.faults, **SHARED_FAULTS}[trial.setting])
        broken, metrics = rig.verdict()
        return measurements(rig, problems + broken, metrics | ({} if math.isnan(delay) else {"braking_delay": delay}))

    def table(self, rows: pd.DataFrame) -> str:
        lines = []
        for (robot, fault), own in rows.groupby(["robot", "setting"], sort=False):
            counts, delays = (own.value[own.metric == metric] for metric in ("violations", "braking_delay"))
            longest = f"{1000 * delays.max():.0f}" if len(delays) else ""
            lines.append([robot, fault, len(counts), violations(own), len(delays), longest])
        return markdown(["Robot", "Fault", "Runs", "Violations", "Braked", "Longest delay, ms"], lines)

    def draw(self, rows: pd.DataFrame, figure: Figure) -> None:
        figure.set_size_inches(8, 5)
        axes = figure.subplots()
        for robot, own in rows.groupby("robot", sort=False):
            delays = own[own.metric == "braking_delay"]
            axes.plot(1000 * delays.value, delays.setting, "o", alpha=0.4, label=str(robot))
        axes.set_xlabel("ms from the injection until braking starts")
        figure.legend(loc="outside lower center", ncols=3, frameon=False)


def measurements(rig: Rig, broken: list[str], metrics: dict[str, float]) -> Iterator[Measurement]:
    named = {"violations": len(broken), **{f"violation/{name}": 1 for name in broken}, **metrics}
    return (Measurement(rig.time, metric, value) for metric, value in named.items())


def violations(rows: pd.DataFrame) -> str:
    """Their number, and their names."""
    names = sorted({metric.removeprefix("violation/") for metric in rows.metric if metric.startswith("violation/")})
    return " ".join([f"{rows.value[rows.metric == 'violations'].sum():.0f}", *names])


def _suffer(rig: Rig, name: str, fault: Fault) -> tuple[list[str], float]:
    """What the gateway did wrong, and its braking delay."""
    false_stop, injected, allowed = rig.dispatcher.halted, rig.time, fault.timeout + REACTION
    rig.inject(name)
    while fault.reasons and not rig.dispatcher.halted and rig.time + STEP < injected + allowed:
        rig.run(STEP, STEP) if rig.time + 0.2 > injected + allowed or rig.time_to_rest else rig.run(0.1, 0.1)
    rig.run(STEP)
    unbraked = math.isnan(rig.braked) and rig.time_to_rest > REACTION
    commands = rig.commands
    if fault.reasons:
        rig.inject("")
        rig.tempt()
    rig.run(rig.time_to_rest + _SETTLING, 0.05)
    stop, delay = rig.dispatcher.stop, rig.braked - injected
    problems = {
        "false_stop": false_stop or bool(stop and not fault.reasons),
        "wrong_stop": bool(fault.reasons) and not (stop and stop.reason in fault.reasons),
        "late_braking": bool(fault.reasons) and (unbraked or delay > allowed),
        "resumed": bool(fault.reasons) and rig.commands > commands,
    }
    return [problem for problem, found in problems.items() if found], delay


STUDY = Safety()
