"""The parameters of a robot, and which of them are being estimated."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np

from qoed_core.arrays import Array, Indices
from qoed_core.errors import QoedError


@dataclass(frozen=True)
class Parameter:
    """One physical quantity, named `<thing>.<quantity>`, in SI units, with a Gaussian prior.

    `lower` and `upper` are limits of physics, such as a mass above zero, never guesses.
    `kind` groups parameters in tables, for example "link mass".
    """

    name: str
    unit: str
    kind: str
    prior: float
    prior_std: float
    lower: float = -math.inf
    upper: float = math.inf
    fixed: bool = False

    def __post_init__(self) -> None:
        if not (math.isfinite(self.prior) and self.lower <= self.prior <= self.upper):
            raise QoedError(
                f"The prior of {self.name} is {self.prior}. Give a finite value from {self.lower} to {self.upper}."
            )
        if not 0 < self.prior_std < math.inf:
            raise QoedError(f"The prior spread of {self.name} is {self.prior_std}. Give a finite value above zero.")


class ParameterSpace:
    """All of a robot's parameters. Vectors of values hold the free ones only, in the order of `names`."""

    def __init__(self, parameters: Iterable[Parameter]) -> None:
        self.parameters = tuple(parameters)
        self.free = tuple(parameter for parameter in self.parameters if not parameter.fixed)
        if not self.free:
            raise QoedError("Every parameter is fixed. Leave at least one free.")
        self.names = tuple(parameter.name for parameter in self.free)
        self.free_positions: Indices = np.flatnonzero([not parameter.fixed for parameter in self.parameters])
        self.positions = {parameter.name: position for position, parameter in enumerate(self.parameters)}
        self.prior: Array = np.array([parameter.prior for parameter in self.free], dtype=float)
        self.prior_std: Array = np.array([parameter.prior_std for parameter in self.free], dtype=float)
        self.lower: Array = np.array([parameter.lower for parameter in self.free], dtype=float)
        self.upper: Array = np.array([parameter.upper for parameter in self.free], dtype=float)
        self._all_priors = np.array([parameter.prior for parameter in self.parameters], dtype=float)

    def __len__(self) -> int:
        return len(self.free)

    def complete(self, values: Array) -> Array:
        """Free values (..., p) -> the values of all `parameters`, with the fixed ones at their prior."""
        completed = np.tile(self._all_priors, (*values.shape[:-1], 1))
        completed[..., self.free_positions] = values
        return completed

    def by_name(self, values: Array) -> dict[str, float]:
        """The value of every parameter, fixed ones included."""
        return dict(zip(self.positions, self.complete(values).tolist(), strict=True))

    def matching(self, *patterns: str) -> Indices:
        """Indices of the free parameters that match any of the globs."""
        return np.flatnonzero([any(fnmatchcase(name, pattern) for pattern in patterns) for name in self.names])

    def named(self, pattern: str) -> list[str]:
        """Names that match a glob from the user, who is told when there are none."""
        names = [name for name in self.positions if fnmatchcase(name, pattern)]
        if not names:
            things, quantities = zip(*(name.rsplit(".", 1) for name in self.positions), strict=True)
            raise QoedError(
                f"No parameter matches {pattern!r}. Names are <thing>.<quantity>, with things "
                f"{', '.join(dict.fromkeys(things))} and quantities {', '.join(dict.fromkeys(quantities))}."
            )
        return names

    def fix(self, patterns: Iterable[str]) -> ParameterSpace:
        """Hold the parameters that match any of the globs at their prior."""
        held = {name for pattern in patterns for name in self.named(pattern)}
        return ParameterSpace(replace(each, fixed=each.fixed or each.name in held) for each in self.parameters)

    def with_priors(self, priors: Mapping[str, tuple[float | None, float | None]]) -> ParameterSpace:
        """Replace priors: glob -> (value, spread), where None keeps what is there. Later entries win."""
        changed = {parameter.name: parameter for parameter in self.parameters}
        for pattern, (value, std) in priors.items():
            for name in self.named(pattern):
                old = changed[name]
                changed[name] = replace(
                    old, prior=old.prior if value is None else value, prior_std=old.prior_std if std is None else std
                )
        return ParameterSpace(changed.values())
