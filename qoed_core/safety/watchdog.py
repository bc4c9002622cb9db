"""Noticing that a peer has fallen silent."""

from __future__ import annotations

PATIENCE = 3.0  # s
_LONGEST_TICK = 0.1  # s


class Watchdog:
    """Silence counts only while the watcher itself runs, so a pause of the whole computer blames no peer."""

    def __init__(self) -> None:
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
        """The peers that have been heard, but not within `PATIENCE`."""
        return [peer for peer, silence in self._silences.items() if silence > PATIENCE]
