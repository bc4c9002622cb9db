"""Each sample counts once: telling whether a belief has seen a recording."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import numpy as np

from qoed_core.errors import QoedError
from qoed_core.logs.log import Log


def digest(log: Log, signals: Sequence[str]) -> str:
    """Of the samples alone, so that a file's name, clock, column order and spelling of numbers change nothing."""
    hashed = hashlib.sha256()
    for name in sorted(signals):
        column = log.columns([name])[:, 0]
        hashed.update((column[~np.isnan(column)].astype("<f4") + np.float32(0)).tobytes())
    return hashed.hexdigest()


def count_once(logs: Sequence[Log], signals: Sequence[str], earlier: Sequence[str] = ()) -> list[str]:
    """The digests of the `earlier` recordings and of these, none of which may repeat."""
    seen = dict.fromkeys(earlier, "a log that the earlier run has already used")
    for log in logs:
        if (key := digest(log, signals)) in seen:
            raise QoedError(
                f"{log.source} holds the same data as {seen[key]}. "
                "Counting it again would make the intervals too narrow, so give each recording once."
            )
        seen[key] = log.source
    return list(seen)
