"""What a user must say in their own profile before a real robot moves."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from qoed_core.errors import QoedError
from qoed_core.robots.loading import BUILT_IN, load_robot
from qoed_core.robots.skid_steer_profile import SkidSteerProfile

FIRST_SPEED = 0.25
_BASE_ACCELERATIONS = {"acceleration": 2.0, "yaw_acceleration": 4.0}  # the limits of Clearpath's newer controller


@dataclass(frozen=True)
class _Terms:
    """Keys of a profile, with dots between their levels. `speed` is the share of the limits that may be used."""

    bounds: tuple[str, ...]
    speed: str
    manual: str


_TERMS = {  # by the profile's kind
    "arm": _Terms(
        (
            *("workspace.low", "workspace.high", "table_height"),
            *("payload.mass_range", "payload.box.low", "payload.box.high", "payload.box.yaw"),
        ),
        "planner.top_speed",
        "docs/franka.md",
    ),
    "skid-steer": _Terms(
        (
            *("driving.geofence.x", "driving.geofence.y"),
            *("driving.payload.mass", "driving.payload.low", "driving.payload.high"),
        ),
        "driving.top_speed",
        "docs/jackal.md",
    ),
}


def live_overrides(robot: str) -> dict[str, Any]:
    """Overrides of the profile, which hold the speed to a quarter unless the user's own file sets it.

    A base's accelerations are likewise held to what every release of its controller passes on.

    Raises:
        QoedError: unless that file states every bound. What it inherits from a built-in profile does not count.
    """
    profile = load_robot(robot).profile
    terms = _TERMS[str(profile.__struct_config__.tag)]
    built_in = robot in BUILT_IN or Path(robot).resolve() in [path.resolve() for path in BUILT_IN.values()]
    own = {} if built_in else yaml.safe_load(Path(robot).read_bytes())
    if missing := [key for key in terms.bounds if not _states(own, key)]:
        raise QoedError(
            f"A live run is refused until your own profile states {', '.join(missing)}. "
            f"Give it as robot:=FILE; {terms.manual} has an example. To simulate, use sim:=true."
        )
    section, key = terms.speed.split(".")
    overrides = {} if _states(own, terms.speed) else {key: FIRST_SPEED}
    if isinstance(profile, SkidSteerProfile):
        overrides |= _loaded(profile)
        for name, most in _BASE_ACCELERATIONS.items():
            if not _states(own, f"driving.{name}"):
                overrides[name] = min(getattr(profile.driving, name), most)
    return {section: overrides}


def _loaded(profile: SkidSteerProfile) -> dict[str, float]:
    """A base's shape with the payload's whole mass at the worst corner of its box."""
    driving, load = profile.driving, profile.driving.payload
    x, y = (max(abs(load.low[axis]), abs(load.high[axis])) for axis in (0, 1))
    share = load.mass / (load.mass + profile.mass)
    if (support := driving.support - share * max(x, y)) <= 0:
        raise QoedError("A payload of that mass, at the edge of its box, could tip the robot at rest. Bound it closer.")
    height = driving.com_height + share * max(load.high[2] - driving.com_height, 0)
    return {"com_height": height, "support": support, "footprint": max(driving.footprint, math.hypot(x, y))}


def _states(settings: Any, key: str) -> bool:
    first, _, rest = key.partition(".")
    return isinstance(settings, dict) and first in settings and (not rest or _states(settings[first], rest))
