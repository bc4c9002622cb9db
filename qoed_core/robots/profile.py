"""What every robot's profile holds. A kind of robot adds its own keys."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Annotated, Any

import msgspec

from qoed_core.estimation.estimator import EstimatorSettings
from qoed_core.exploration.stop import StopThresholds

Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A part of a profile."""


class Prior(Section, frozen=True):
    value: float | None = None
    std: Positive | None = None


class Profile(Section, frozen=True, kw_only=True, tag_field="kind"):
    """
    Attributes:
        name: what results call the robot.
        noise: for each predicted signal, the spread of what a good fit leaves. A first guess, and the stop rule's unit.
        priors: globs of parameters, with a new prior value, spread or both. Later entries win.
        fix: globs of parameters to hold at their prior.
        signals: a log's own column names, by the signal that each holds.
    """

    name: str
    noise: tuple[Positive, ...]
    priors: dict[str, Prior] = {}
    fix: tuple[str, ...] = ()
    signals: dict[str, str] = {}
    estimator: EstimatorSettings = msgspec.field(default_factory=EstimatorSettings)
    stop: StopThresholds = msgspec.field(default_factory=StopThresholds)


def keys_of(section: Any) -> dict[str, Any]:
    """A profile, or a part of one, by key. Unlike msgspec's own view, it has a dataclass's defaults too."""
    if is_dataclass(section):
        return {field.name: getattr(section, field.name) for field in fields(section)}
    if isinstance(section, Profile):
        return {"kind": section.__struct_config__.tag, **msgspec.structs.asdict(section)}
    return msgspec.structs.asdict(section) if isinstance(section, Section) else dict(section)


def resolved(part: Any) -> Any:
    """A profile as plain nested mappings, with every default filled in."""
    nested = is_dataclass(part) or isinstance(part, Section | Mapping)
    return {key: resolved(value) for key, value in keys_of(part).items()} if nested else part
