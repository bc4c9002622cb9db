"""What a study is made of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields

import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Trial:
    """One seeded run. `robot` is an environment's name, and `setting` is empty at the defaults."""

    robot: str
    scene: str
    method: str
    dynamics: str = "physics"
    setting: str = ""
    noise: int = 1
    seed: int = 0


@dataclass(frozen=True)
class Measurement:
    robot_seconds: float
    metric: str
    value: float


COLUMNS = (*(field.name for field in (*fields(Trial), *fields(Measurement))), "status")


class Study(ABC):
    """
    Attributes:
        robots: the environments that it covers.
        seeds: how many a full run uses.
    """

    robots: tuple[str, ...]
    seeds: int

    @abstractmethod
    def trials(self, robot: str, seed: int) -> Iterable[Trial]: ...

    @abstractmethod
    def run(self, trial: Trial, quick: bool) -> Iterator[Measurement]:
        """Make the trial. `quick` asks for a short form, which only shows that the study works."""

    @abstractmethod
    def table(self, rows: pd.DataFrame) -> str:
        """Markdown, from the rows of the trials that ran to their end."""

    @abstractmethod
    def draw(self, rows: pd.DataFrame, figure: Figure) -> None: ...


def markdown(header: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in (header, ["---"] * len(header), *lines))
