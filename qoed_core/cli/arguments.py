"""The command line's grammar."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from qoed_core.estimation.methods import METHODS
from qoed_core.objective_names import OBJECTIVES
from qoed_core.studies.names import STUDIES


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import distributions

        versions = (each.version for each in distributions(name="qoed"))
        print("qoed", next(versions, "(not installed)"))
        parser.exit()


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="qoed", description="Learn a robot's physical parameters, with error bars.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    explore = command("explore", "let a simulated robot choose its motions and learn its parameters")
    _add_fit_arguments(explore)
    option = explore.add_argument
    option("--objective", choices=OBJECTIVES, default=OBJECTIVES[0], help="what ranks motions (default: %(default)s)")
    option("--seconds", type=float, default=60.0, metavar="S", help="the budget of robot time (default: 60)")
    option("--scene", metavar="NAME", help="what the simulated robot meets (default: the robot's first scene)")
    option("--seed", type=_whole_number(0), default=0, metavar="N", help="draws the hidden parameters and the noise")
    option(
        "--tolerance",
        type=_tolerance,
        action="append",
        default=[],
        metavar="NAME=WIDTH",
        help="aim at this half-width of the 95%% interval, such as payload.mass=0.01; may repeat",
    )

    option(
        "--waypoint",
        type=_waypoint,
        action="append",
        default=[],
        metavar="X,Y",
        help="for a wheeled robot: explore on the way there, in metres (--waypoint=-1,2 for a negative X); may repeat",
    )
    option("--watch", action="store_true", help="go on to the end of the budget, moving so that a fault would show")

    identify = command("identify", "fit a robot's parameters to recordings")
    _add_fit_arguments(identify)
    identify.add_argument("logs", type=Path, nargs="+", metavar="LOG", help="CSV files or ROS runs' folders, in order")

    option = command("bench", "run a study and print its table").add_argument
    option("study", choices=STUDIES, metavar="STUDY", help="one of: %(choices)s")
    option("--quick", action="store_true", help="a few short runs, to see that it works")
    option("--out", type=Path, metavar="DIR", help="a study resumes in its folder (default: runs/bench-STUDY)")
    option("--robot", action="append", default=[], metavar="NAME", help="only this robot; may repeat")
    option("--seeds", type=_whole_number(1), metavar="N", help="how many seeds (default: the study's own)")
    option("--jobs", type=_whole_number(1), metavar="N", help="how many processes")
    return parser


def _add_fit_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("robot", metavar="ROBOT", help="a built-in name such as panda, or a YAML profile")
    option("--fix", action="append", default=[], metavar="GLOB", help="hold these at their prior; may repeat")
    option(
        "--guess",
        type=_guess,
        action="append",
        default=[],
        metavar="NAME=VALUE[,STD]",
        help="set a prior in SI units, such as payload.mass=1.2,0.3; may repeat",
    )
    option("--prior", type=Path, metavar="RUN", help="start from an earlier run's folder or estimate.json")
    option("--estimator", choices=METHODS, default=METHODS[0], help="how to search (default: %(default)s)")
    option("--out", type=Path, metavar="DIR", help="a new or empty folder (default: runs/ROBOT-TIME)")


def _guess(text: str) -> tuple[str, dict[str, float]]:
    name, numbers = _assignment(text, 2, "NAME=VALUE or NAME=VALUE,STD, such as payload.mass=1.2,0.3")
    if len(numbers) == 2 and "." not in text.partition("=")[2] and "e" not in text.partition("=")[2]:
        value, std = text.partition("=")[2].split(",")
        raise argparse.ArgumentTypeError(f"{text!r} could hold a decimal comma. Write {value}.{std} or {value}.0,{std}")
    if len(numbers) == 2 and numbers[1] <= 0:
        raise argparse.ArgumentTypeError(f"the spread in {text!r} must be above zero. To hold a value, add --fix")
    return name, dict(zip(("value", "std"), numbers, strict=False))


def _tolerance(text: str) -> tuple[str, float]:
    name, (width,) = _assignment(text, 1, "NAME=WIDTH, such as payload.mass=0.01")
    return name, width


def _waypoint(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        x = y = math.nan
    if not math.isfinite(x + y):
        raise argparse.ArgumentTypeError(f"{text!r} is not X,Y in metres, such as 3.5,-1")
    return x, y


def _assignment(text: str, most: int, form: str) -> tuple[str, list[float]]:
    name, _, rest = text.partition("=")
    try:
        numbers = [float(each) for each in rest.split(",")]
    except ValueError:
        numbers = []
    if not (name.strip() and 0 < len(numbers) <= most and all(map(math.isfinite, numbers))):
        raise argparse.ArgumentTypeError(f"{text!r} is not {form}")
    return name.strip(), numbers


def _whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) < 2**32):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} to {2**32 - 1}")
        return int(text)

    return parse
