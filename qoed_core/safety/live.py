"""What a user must say in their own profile before a real robot moves."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from qoed_core.errors import QoedError
from qoed_core.robots.loading import BUILT_IN, load_robot

FIRST_SPEED = 0.25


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
}


def live_overrides(robot: str) -> dict[str, Any]:
    """Overrides of the profile, which hold the speed to a quarter unless the user's own file sets it.

    Raises:
        QoedError: unless that file states every bound. What it inherits from a built-in profile does not count.
    """
    terms = _TERMS.get(str(load_robot(robot).profile.__struct_config__.tag))
    if not terms:
        raise QoedError(f"A live run is refused: no safeguards exist for a robot of the kind of {robot}.")
    built_in = robot in BUILT_IN or Path(robot).resolve() in [path.resolve() for path in BUILT_IN.values()]
    own = {} if built_in else yaml.safe_load(Path(robot).read_bytes())
    if missing := [key for key in terms.bounds if not _states(own, key)]:
        raise QoedError(
            f"A live run is refused until your own profile states {', '.join(missing)}. "
            f"Give it as robot:=FILE; {terms.manual} has an example. To simulate, use sim:=true."
        )
    section, key = terms.speed.split(".")
    return {} if _states(own, terms.speed) else {section: {key: FIRST_SPEED}}


def _states(settings: Any, key: str) -> bool:
    first, _, rest = key.partition(".")
    return isinstance(settings, dict) and first in settings and (not rest or _states(settings[first], rest))
