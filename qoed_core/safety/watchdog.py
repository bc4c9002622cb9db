"""Noticing that a peer, or the operator's switch, has fallen silent."""

from __future__ import annotations

import math

from qoed_core.exploration.stop import Stop

PATIENCE = 3.0  # s
_LONGEST_TICK = 0.1  # s


class Watchdog:
    """Silence counts only while the watcher itself runs, so a pause of the whole computer blames no peer.

    Attributes:
        patience: in seconds, for the peers that get other than `PATIENCE`.
    """

    def __init__(self) -> None:
        self.patience: dict[str, float] = {}
        self._silences: dict[str, float] = {}
        self._last_tick = 0.0

    def heard(self, peer: str) -> None:
        self._silences[peer] = 0.0

    def tick(self, now: float) -> None:
        """`now` is in seconds on a steady clock."""
        step, self._last_tick = min(now - self._last_tick, _LONGEST_TICK), now
        self._silences = {peer: silence + step for peer, silence in self._silences.items()}

    @property
    def silent(self) -> list[str]:
        """The peers that have been heard, but not within their patience."""
        return [peer for peer, silence in self._silences.items() if silence > self.patience.get(peer, PATIENCE)]


class EnablingSwitch:
    """Motion is allowed only while `true` keeps arriving. Times are in seconds on a steady clock."""

    def __init__(self, name: str, timeout: float) -> None:
        self._timeout, self._held = timeout, -math.inf
        self._stop = Stop("not_enabled", f"{name} does not say true at least every {timeout:g} s. Hold the switch.")

    def heard(self, held: bool, now: float) -> None:
        self._held = now if held else -math.inf

    def alarm(self, now: float) -> Stop | None:
        return self._stop if now - self._held > self._timeout else None
