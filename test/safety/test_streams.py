import math

import numpy as np
import pytest

from qoed_core.safety.batching import Batcher, joint_row
from qoed_core.safety.watchdog import PATIENCE, Watchdog

EPOCH = 1_798_000_000_123_456_789


def test_epoch_stamps_keep_their_nanoseconds_and_repeats_are_dropped():
    batcher = Batcher(("a", "b"), EPOCH)
    for offset in (1_000_001, 1_000_001, 500_000, 2_000_003):
        batcher.add(EPOCH + offset, [offset, math.nan])
    assert not batcher.full
    batcher.add(EPOCH + 60_000_000, [0, 1])
    assert batcher.full
    log = batcher.take()
    assert log.time.tolist() == [0.001000001, 0.002000003, 0.06] and batcher.dropped == 2
    assert np.isnan(log.values[:2, 1]).all() and not len(batcher.take())


def test_joints_are_matched_by_name():
    assert joint_row(["a", "b"], ["finger", "b", "a"], [math.nan, 2, 1], [0, 4, 3]) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("names", "values"),
    [(["a"], [1]), (["a", "b"], [1]), (["a", "b"], []), (["a", "b", "a"], [1, 2, 3]), (["a", "b"], [1, math.inf])],
)
def test_a_bad_message_gives_no_row(names, values):
    assert joint_row(["a", "b"], names, values) is None


def test_only_silence_while_the_watcher_runs_counts():
    watchdog = Watchdog()
    watchdog.heard("dead")
    watchdog.tick(1000.0)
    assert not watchdog.silent
    for now in 1000 + np.arange(0, PATIENCE + 0.1, 0.05):
        watchdog.heard("alive")
        watchdog.tick(now)
    assert watchdog.silent == ["dead"]
