"""Each sample counts once: telling whether a belief has seen a recording."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np

from qoed_core.errors import QoedError
from qoed_core.logs.log import Log

SIMULATED = "sim-"  # begins the id of a run through ROS whose robot was simulated, or a stand-in


class Digest:
    """Of the samples alone, so that a file's name, clock, column order and spelling of numbers change nothing.

    Nor does it matter in which pieces a log is added.
    """

    def __init__(self, signals: Sequence[str]) -> None:
        self._columns = {name: hashlib.sha256() for name in sorted(signals)}

    def add(self, log: Log) -> Digest:
        for name, hashed in self._columns.items():
            column = log.columns([name])[:, 0]
            hashed.update((column[~np.isnan(column)].astype("<f4") + np.float32(0)).tobytes())
        return self

    def __str__(self) -> str:
        return hashlib.sha256(b"".join(hashed.digest() for hashed in self._columns.values())).hexdigest()


def run_key(run_id: str) -> str:
    """Stands for a live run's recording however much of it there is, which a digest cannot do while it grows."""
    return f"run:{run_id}"


def holds_simulation(keys: Sequence[str]) -> bool:
    """Whether a belief has seen a simulated run through ROS. The mark is in its recording, so a new fit keeps it."""
    return any(key.startswith(run_key(SIMULATED)) for key in keys)


def count_once(
    logs: Sequence[Log], signals: Sequence[str], earlier: Sequence[str] = (), run_ids: Mapping[str, str] | None = None
) -> list[str]:
    """The keys of the `earlier` recordings and of these, none of which may repeat.

    Args:
        run_ids: of the logs that are a live run's recording, by their `source`.
    """
    seen = dict.fromkeys(earlier, "a log that the earlier run has already used")
    for log in logs:
        keys = [run_key(run_ids[log.source])] if run_ids and log.source in run_ids else []
        for key in (*keys, str(Digest(signals).add(log))):
            if key in seen:
                raise QoedError(
                    f"{log.source} holds the same data as {seen[key]}. "
                    "Counting it again would make the intervals too narrow, so give each recording once."
                )
            seen[key] = log.source
    return list(seen)
