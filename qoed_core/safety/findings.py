"""What a preflight check can find, and the stops that every kind of robot shares."""

from __future__ import annotations

from dataclasses import dataclass

from qoed_core.exploration.stop import Stop

CANCELLED = Stop("cancelled", "The goal was cancelled.")
INTERRUPTED = Stop("interrupted", "The stack was told to exit.")


@dataclass(frozen=True)
class Finding:
    """A reason not to start.

    Attributes:
        cause, cure: a sentence each.
        pending: whether it may pass by itself in a moment, as while nodes discover each other.
    """

    cause: str
    cure: str
    pending: bool = False

    def __str__(self) -> str:
        return f"{self.cause} {self.cure}"


def lost(peer: str, failure: str = "it fell silent.") -> Stop:
    return Stop("node_lost", f"The {peer} failed: {failure}")
