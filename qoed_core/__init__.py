"""Active system identification. Nothing in this package imports ROS."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qoed_core.information import agnostic, boed, qoed, select_critical, whiten

__all__ = ["agnostic", "boed", "qoed", "select_critical", "whiten"]


def __getattr__(name: str) -> object:
    """Load the objectives on first use, so that the command line starts without NumPy."""
    if name in __all__:
        return getattr(import_module("qoed_core.information"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
