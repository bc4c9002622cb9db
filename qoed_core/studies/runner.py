"""Running a study's trials in parallel, and going on from where an earlier attempt stopped."""

from __future__ import annotations

import importlib
import math
import multiprocessing
import os
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from qoed_core.errors import QoedError, UnknownName
from qoed_core.studies.names import STUDIES
from qoed_core.studies.study import COLUMNS, Study, Trial


def run_study(
    name: str,
    out: Path,
    *,
    quick: bool = False,
    robots: Sequence[str] = (),
    seeds: int | None = None,
    jobs: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> str:
    """Write `results.csv`, `table.md` and `figure.png` to `out`, and return the table.

    Each finished trial is kept under `trials/` and is not run again. A failed one gets a row that says why, is named
    under the table, and is tried again next time.
    """
    study = load_study(name)
    for robot in robots:
        if robot not in study.robots:
            raise UnknownName(f"robot for the study {name}", robot, study.robots)
    if min(1 if seeds is None else seeds, 1 if jobs is None else jobs) < 1:
        raise QoedError("Seeds and jobs must each be at least 1.")
    trials = [
        trial
        for seed in range(seeds or (1 if quick else study.seeds))
        for robot in dict.fromkeys(robots or study.robots)
        for trial in study.trials(robot, seed)
    ]
    kept = out / "trials" / (f"{name}-quick" if quick else name)
    if out.exists() and not kept.is_dir() and (not out.is_dir() or any(out.iterdir())):
        raise QoedError(f"{out} holds something other than this study. Give a new or empty folder.")
    kept.mkdir(parents=True, exist_ok=True)

    waiting = [trial for trial in trials if not _path(kept, trial).exists() or _failures(_read(kept, [trial]))]
    if waiting:
        with multiprocessing.get_context("spawn").Pool(min(jobs or os.cpu_count() or 1, len(waiting))) as pool:
            for done, _ in enumerate(pool.imap_unordered(partial(_run_trial, name, quick, kept), waiting), start=1):
                progress(1 - (len(waiting) - done) / len(trials))

    rows = _read(kept, trials)
    rows.to_csv(out / "results.csv", index=False)
    finished, table = rows[rows.status == "ok"], ""
    if len(finished):
        table = study.table(finished)
        figure = Figure(layout="constrained", dpi=120)
        study.draw(finished, figure)
        figure.savefig(out / "figure.png")
    if failures := _failures(rows):
        table += f"\n{len(failures)} of {len(trials)} trials failed, and are not in these figures:\n\n"
        table += "".join(f"- {failure}\n" for failure in failures)
    (out / "table.md").write_text(table, encoding="utf-8")
    return table


def load_study(name: str) -> Study:
    if name not in STUDIES:
        raise UnknownName("study", name, STUDIES)
    return importlib.import_module(f"qoed_core.studies.{name.replace('-', '_')}").STUDY


def _run_trial(name: str, quick: bool, kept: Path, trial: Trial) -> None:
    study = load_study(name)
    try:
        with threadpool_limits(1):
            rows = [(*astuple(trial), *astuple(measurement), "ok") for measurement in study.run(trial, quick)]
    except Exception as error:  # One bad trial must not lose the others.
        rows = [(*astuple(trial), math.nan, "", math.nan, f"failed: {type(error).__name__}: {error}")]
    unfinished = _path(kept, trial).with_suffix(".part")
    pd.DataFrame(rows, columns=list(COLUMNS)).to_csv(unfinished, index=False, float_format="%.5g")
    unfinished.replace(_path(kept, trial))


def _path(kept: Path, trial: Trial) -> Path:
    return kept / f"{'_'.join(map(str, astuple(trial)))}.csv"


def _read(kept: Path, trials: Sequence[Trial]) -> pd.DataFrame:
    files = [pd.read_csv(_path(kept, trial), keep_default_na=False, na_values=[""]) for trial in trials]
    rows = pd.concat(files, ignore_index=True)
    # An empty name must not become NaN, or grouping would drop its rows in silence.
    return rows.assign(
        **{name: rows[name].astype(object).fillna("").astype(str) for name in ("scene", "setting", "metric")}
    )


def _failures(rows: pd.DataFrame) -> list[str]:
    failed = rows[rows.status != "ok"].itertuples()
    return [
        f"{row.robot!s} {row.scene!s} {row.method!s} {row.setting!s} seed {row.seed!s}: {row.status!s}"
        for row in failed
    ]
