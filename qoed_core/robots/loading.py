"""From a built-in name or a profile's file to a robot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import yaml

from qoed_core.errors import QoedError, UnknownName
from qoed_core.robots.arm import Arm
from qoed_core.robots.arm_profile import ArmProfile
from qoed_core.robots.profile import keys_of
from qoed_core.robots.robot import Robot
from qoed_core.robots.skid_steer import SkidSteer
from qoed_core.robots.skid_steer_profile import SkidSteerProfile

BUILT_IN = {path.parent.name: path for path in sorted(Path(__file__).parent.glob("*/profile.yaml"))}


def load_robot(robot: str, *, fix: Iterable[str] = (), overrides: Mapping[str, Any] | None = None) -> Robot:
    """
    Args:
        robot: a built-in name, or the path of a profile. A profile with `base: NAME` gives only what differs from that.
        fix: globs of parameters to hold at their prior, besides the profile's.
        overrides: keys of a profile, which win over the file's.
    """
    settings = _merged(_read(robot), overrides or {})
    try:
        profile = msgspec.convert(settings, ArmProfile | SkidSteerProfile, strict=False)
        _refuse_unknown_keys(settings, profile)
        profile = msgspec.structs.replace(profile, fix=(*profile.fix, *fix))
        assembled = Arm(profile) if isinstance(profile, ArmProfile) else SkidSteer(profile)
        known = ("time", *assembled.dynamics.signals, *assembled.dynamics.optional_signals)
        _refuse_unknown_keys(profile.signals, dict.fromkeys(known), "signals.")
        return assembled
    except (msgspec.ValidationError, QoedError) as error:
        raise QoedError(f"{robot}: {error}") from error


def _refuse_unknown_keys(given: Mapping[str, Any], parsed: object, section: str = "") -> None:
    """msgspec drops a mistyped key of a dataclass in silence, which would leave a limit at its default."""
    known = keys_of(parsed)
    for key, value in given.items():
        if key not in known:
            raise UnknownName("key", f"{section}{key}", known)
        if isinstance(value, Mapping):
            _refuse_unknown_keys(value, known[key], f"{section}{key}.")


def _read(robot: str) -> dict[str, Any]:
    path = BUILT_IN.get(robot, Path(robot))
    if not path.is_file() or path.suffix.lower() in (".xml", ".urdf", ".xacro"):
        raise QoedError(f"Unknown robot {robot!r}. Give one of {', '.join(BUILT_IN)}, or the path of a YAML profile.")
    try:
        settings = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise QoedError(f"Cannot read the profile {path}: {error}") from error
    if not isinstance(settings, dict):
        raise QoedError(f"{path} is not a profile. It should be YAML with keys, such as `base: panda`.")
    if isinstance(settings.get("model"), str):
        settings["model"] = str((path.parent / settings["model"]).resolve())
    if "base" not in settings:
        return settings
    if (base := str(settings.pop("base"))) not in BUILT_IN:
        raise QoedError(f"{path}: unknown base {base!r}. Choose from: {', '.join(BUILT_IN)}.")
    return _merged(_read(base), settings)


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        earlier = merged.pop(key, None)  # A changed key moves to the end, since of globs the later one wins.
        merged[key] = _merged(earlier, value) if both else value
    return merged
