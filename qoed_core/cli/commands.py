"""What each command does. Each returns its exit status."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from qoed_core.cli.display import progress_bar, show_summary
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.policy import Goal
from qoed_core.logs.log import Log
from qoed_core.logs.recording_paths import is_recording
from qoed_core.results.estimate import read_estimate
from qoed_core.results.plausibility import refuse_nonsense
from qoed_core.results.recordings import count_once
from qoed_core.results.run_folder import (
    REPORT,
    RUNS,
    load_robot_with_prior,
    read_prior,
    whole_run_folder,
    write_results,
)
from qoed_core.robots.robot import Robot
from qoed_core.runs.explore import explore
from qoed_core.runs.identify import identify

_FAILED_STOPS = ("robot_fault", "no_safe_motion")


def _explore(arguments: Namespace) -> int:
    tolerances, waypoints = dict(arguments.tolerance), tuple(arguments.waypoint)
    goal = Goal(arguments.objective, arguments.seconds, tolerances, arguments.seed, waypoints, arguments.watch)
    robot = _robot(arguments)
    with whole_run_folder(arguments.out, robot.profile.name) as folder, progress_bar("Exploring") as progress:
        simulator = robot.simulator(goal.seed, arguments.scene)
        outcome = explore(robot, simulator, goal, _prior(arguments, robot), arguments.estimator, progress)
        estimate = write_results(outcome, folder, _settings(arguments), _earlier_logs(arguments))
    show_summary(estimate, folder / REPORT)
    return int(estimate.stop_reason in _FAILED_STOPS)


def _identify(arguments: Namespace) -> int:
    robot = _robot(arguments)
    with whole_run_folder(arguments.out, robot.profile.name) as folder, progress_bar("Fitting") as progress:
        logs = [_read_log(path, robot) for path in arguments.logs]
        run_ids = {str(path): _run_id(path) for path in arguments.logs if is_recording(path)}
        seen = count_once(logs, robot.dynamics.signals, _earlier_logs(arguments), run_ids)
        robot = robot.for_signals(set.intersection(*(set(log.names) for log in logs)))
        outcome = identify(robot, logs, _prior(arguments, robot), arguments.estimator, progress)
        refuse_nonsense(outcome, logs)
        estimate = write_results(outcome, folder, _settings(arguments), seen)
    show_summary(estimate, folder / REPORT)
    return 0


def _bench(arguments: Namespace) -> int:
    from qoed_core.studies.runner import run_study

    out = arguments.out or RUNS / f"bench-{arguments.study}"
    with progress_bar(arguments.study) as progress:
        table = run_study(
            arguments.study,
            out,
            quick=arguments.quick,
            robots=arguments.robot,
            seeds=arguments.seeds,
            jobs=arguments.jobs,
            progress=progress,
        )
    print(f"{table}\n\nResults: {out / 'results.csv'}")
    return 0


def _read_log(path: Path, robot: Robot) -> Log:
    if is_recording(path):
        from qoed_core.logs.recording import read_recording

        return read_recording(path)
    from qoed_core.logs.csv_log import read_csv

    return read_csv(path, robot.dynamics.signals, robot.profile.signals, robot.dynamics.optional_signals)


def _run_id(path: Path) -> str:
    from qoed_core.logs.recording import recorded_run_id

    return recorded_run_id(path)


def _robot(arguments: Namespace) -> Robot:
    overrides = {"priors": dict(arguments.guess)}
    return load_robot_with_prior(arguments.robot, arguments.prior, fix=arguments.fix, overrides=overrides)


def _prior(arguments: Namespace, robot: Robot) -> Belief:
    return read_prior(arguments.prior, robot, afresh=dict(arguments.guess)) if arguments.prior else robot.prior()


def _earlier_logs(arguments: Namespace) -> list[str]:
    return read_estimate(arguments.prior).logs if arguments.prior else []


def _settings(arguments: Namespace) -> dict[str, object]:
    return {key: dict(value) if key in ("guess", "tolerance") else value for key, value in vars(arguments).items()}


COMMANDS: dict[str, Callable[[Namespace], int]] = {"explore": _explore, "identify": _identify, "bench": _bench}
