"""Messages from packages that may be absent."""

from __future__ import annotations

import importlib
import importlib.util
from typing import Any


def optional(module: str, *names: str) -> Any:
    """The first of these types that an installed package has, or None."""
    if not importlib.util.find_spec(module.partition(".")[0]):
        return None
    found = importlib.import_module(module)
    return next((getattr(found, name) for name in names if hasattr(found, name)), None)


def clearpath_type(name: str) -> Any:
    return optional("clearpath_platform_msgs.msg", name)
