"""Claiming a run folder, filling it, and starting from an earlier one."""

from __future__ import annotations

import itertools
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import yaml

from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Belief
from qoed_core.results.estimate import CHECKPOINT, FILE_NAME, Estimate, encode, read_estimate
from qoed_core.results.report import render_report
from qoed_core.results.summary import summarise
from qoed_core.robots.loading import load_robot
from qoed_core.robots.profile import resolved
from qoed_core.robots.robot import Robot
from qoed_core.runs.outcome import Outcome

RUNS = Path("runs")
REPORT = "report.html"
_CLAIM = ".unfinished"


def claim_run_folder(out: Path | None, robot_name: str) -> Path:
    """Make `out`, or else a new runs/<robot>-<time>, this process's own. A hidden file marks it until it is written."""
    if out is not None:
        if not _claim(out):
            raise QoedError(f"{out} is taken, and a run is never overwritten. Give a new or empty folder.")
        return out
    stem = re.sub(r"[^\w-]+", "_", robot_name)[:64] + time.strftime("-%Y%m%d-%H%M%S")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(RUNS / name for name in names if _claim(RUNS / name))


@contextmanager
def whole_run_folder(out: Path | None, robot_name: str) -> Iterator[Path]:
    """Claim a folder, and leave the disk as it was if the block does not finish."""
    target = (out or RUNS).absolute()
    created = [path for path in (target, *target.parents) if not path.exists()]
    folder = claim_run_folder(out, robot_name)
    try:
        yield folder
    except BaseException:
        with suppress(OSError):
            if out is None:
                shutil.rmtree(folder)
            else:
                for path in folder.iterdir():
                    path.unlink()
            for path in created:
                path.rmdir()
        raise


def write_results(
    outcome: Outcome, folder: Path, settings: Mapping[str, object], logs_seen: Sequence[str] = ()
) -> Estimate:
    """Each file appears whole or not at all, and estimate.json last.

    Args:
        logs_seen: digests of the recordings in the belief, with those of the run that it started from.
    """
    if (folder / FILE_NAME).exists():
        raise QoedError(f"{folder} already holds a run, and a run is never overwritten.")
    if not (np.isfinite(outcome.belief.mean).all() and np.isfinite(outcome.belief.std).all()):
        raise QoedError("The fit did not reach finite values. Check the units of the data and of the priors.")
    model_xml = outcome.robot.calibrated_xml(outcome.belief.mean)
    held_out = outcome.held_out() if outcome.has_held_out else None
    estimate = summarise(outcome, held_out, model_xml, logs_seen)
    used = msgspec.to_builtins({**settings, "profile": resolved(outcome.robot.profile)}, enc_hook=str)
    files = {
        "model.xml": model_xml.encode(),
        **{name: text.encode() for name, text in outcome.robot.exports(outcome.belief).items()},
        "settings.yaml": yaml.safe_dump(used, sort_keys=False, default_flow_style=None, encoding="utf-8"),
        REPORT: render_report(estimate, outcome, held_out).encode(errors="replace"),
        FILE_NAME: encode(estimate),
    }
    for name, content in files.items():
        _write_whole(folder / name, content)
    for name in (CHECKPOINT, _CLAIM):
        (folder / name).unlink(missing_ok=True)
    return estimate


def write_checkpoint(outcome: Outcome, folder: Path, logs_seen: Sequence[str]) -> None:
    """Replace the estimate of a run that is under way. It has no validation, and no model beside it."""
    _write_whole(folder / CHECKPOINT, encode(summarise(outcome, None, "", logs_seen)))


def load_robot_with_prior(
    robot: str, run: Path | None, *, fix: Sequence[str] = (), overrides: Mapping[str, Any] | None = None
) -> Robot:
    """`load_robot`, with each parameter that is held now, or was held then, at its value in the earlier run.

    Priors in `overrides` win over the earlier run's. Pass the robot on to `read_prior` for the belief.
    """
    loaded = load_robot(robot, fix=fix, overrides=overrides)
    if run is None:
        return loaded
    earlier, overrides = read_estimate(run), overrides or {}
    values = {name: each.value for name, each in earlier.parameters.items()} | earlier.fixed
    priors = overrides.get("priors", {})
    given = {name for glob, prior in priors.items() if "value" in prior for name in loaded.space.named(glob)}
    carried = {
        each.name: {**priors.get(each.name, {}), "value": min(max(values[each.name], each.lower), each.upper)}
        for each in loaded.space.parameters
        if each.name in values and each.name not in given and (each.fixed or each.name in earlier.fixed)
    }
    return load_robot(robot, fix=fix, overrides={**overrides, "priors": {**priors, **carried}})


def read_prior(run: Path, robot: Robot, afresh: Iterable[str] = ()) -> Belief:
    """The belief of an earlier run (its folder or its estimate.json), matched to the robot's parameters by name.

    Args:
        robot: from `load_robot_with_prior`, so that its fixed parameters are at the earlier run's values.
        afresh: globs of parameters that keep the robot's own prior.
    """
    earlier = read_estimate(run)
    stored, size = earlier.belief, len(earlier.belief.coordinates)
    lengths = {len(set(stored.coordinates)), len(stored.mean), len(stored.covariance), *map(len, stored.covariance)}
    if lengths != {size} or not size:
        raise QoedError(f"{run} is damaged: its belief needs a mean and a row of covariance for each distinct name.")
    mean, covariance = np.array(stored.mean), np.array(stored.covariance)
    if not _positive_definite(covariance):
        raise QoedError(f"{run} is damaged: its covariance is not symmetric and positive definite.")
    space = robot.space
    if not {name for name in space.positions if name != "payload.mass"} & {*stored.coordinates, *earlier.fixed}:
        raise QoedError(f"{run} is a run of {earlier.robot}, which shares no parameter with {robot.profile.name}.")
    wanted = set(space.names) - {name for glob in afresh for name in space.named(glob)}
    kept = [index for index, name in enumerate(stored.coordinates) if name in wanted]
    if not kept:
        return robot.prior()
    names = [stored.coordinates[index] for index in kept]
    return robot.prior().adopt(space, names, mean[kept], covariance[np.ix_(kept, kept)])


def _positive_definite(covariance: np.ndarray) -> bool:
    if np.diag(covariance).min() <= 0:
        return False
    spreads = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(spreads, spreads)
    return bool(np.allclose(correlation, correlation.T, atol=1e-6) and np.linalg.eigvalsh(correlation)[0] > 0)


def _claim(folder: Path) -> bool:
    """Of two processes that find the folder empty, only one can create the mark."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            return False
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise QoedError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    try:
        (folder / _CLAIM).touch(exist_ok=False)
    except FileExistsError:
        return False
    except OSError as error:
        raise QoedError(f"Cannot write in the folder {folder}: {error.strerror}.") from error
    if len(list(folder.iterdir())) > 1:
        (folder / _CLAIM).unlink()
        return False
    return True


def _write_whole(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise QoedError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)
