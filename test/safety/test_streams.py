import math

import numpy as np
import pytest

from qoed_core.exploration.stop import Stop
from qoed_core.safety.monitor import Monitor
from qoed_core.safety.streams import Stream, joint_row
from qoed_core.safety.watchdog import PATIENCE, Watchdog

EPOCH, MS = 1_798_000_000_123_456_789, 1_000_000
FAST, SLOW = Stream("fast", ("a",), 0.05, 200, frozen_after=0.02), Stream("slow", ("b",), 0.15, 20)


class Heard:
    def __init__(self, *streams):
        self.now = 0
        self.monitor = Monitor(streams, lambda: self.now)

    def say(self, milliseconds, stream="fast", jump=0, value=None):
        for each in milliseconds:
            self.now = max(self.now, each * MS)
            self.monitor.offer(stream, EPOCH + each * MS + jump, [each if value is None else value])

    @property
    def reason(self):
        return getattr(self.monitor.fault(self.now), "reason", None)


def test_streams_are_merged_in_order_and_repeats_are_counted():
    heard = Heard(FAST, SLOW)
    heard.say([1, 2, 2, 1, 4, 5])
    heard.say([3, 4], "slow")
    log = heard.monitor.take(EPOCH, heard.now)
    assert log.time.tolist() == [0.001, 0.002, 0.003, 0.004]
    np.testing.assert_array_equal(log.values, [[1, np.nan], [2, np.nan], [np.nan, 3], [4, 4]])
    assert heard.monitor.streams["fast"].dropped.total() == 2 and heard.reason is None


def test_a_backlog_is_not_stale_once_it_is_read_but_a_lag_is():
    heard = Heard(FAST)
    heard.say(range(10))
    heard.now = 500 * MS
    heard.say(range(10, 400))
    assert heard.reason == "stale_state"
    heard.say(range(400, 460))
    assert heard.reason is None


@pytest.mark.parametrize("jump", [-3600_000 * MS, -80 * MS, 80 * MS, 3600_000 * MS])
def test_a_clock_that_jumps_is_a_fault_but_one_wild_stamp_is_not(jump):
    heard = Heard(FAST)
    heard.say(range(10))
    heard.say([10], jump=jump)
    heard.say(range(11, 20))
    assert heard.reason is None
    heard.say(range(20, 30), jump=jump)
    assert heard.reason == "clock_jump" and heard.monitor.timekeeper.shift == pytest.approx(jump, abs=MS)
    assert heard.monitor.take(EPOCH, heard.now).time[-1] == pytest.approx(0.029, abs=0.001)


def test_still_wheels_are_not_frozen():
    heard = Heard(SLOW)
    heard.say(range(0, 400, 20), "slow", value=0.0)
    assert heard.reason is None and not heard.monitor.findings(heard.now)


def test_a_slow_stream_fails_the_preflight_check():
    heard = Heard(FAST)
    heard.say(range(0, 500, 33))
    assert "30 Hz" in heard.monitor.findings(heard.now)[0].cause


def test_a_brief_alarm_is_latched_until_the_restart():
    heard = Heard(FAST)
    heard.monitor.alarm("button", Stop("emergency_stop", ""))
    heard.monitor.alarm("button", None)
    assert heard.reason == "emergency_stop"
    heard.monitor.restart()
    heard.say([1])
    assert heard.reason is None


def test_joints_are_matched_by_name():
    assert joint_row(["a", "b"], ["finger", "b", "a"], [math.nan, 2, 1], [0, 4, 3]) == [1, 2, 3, 4]


@pytest.mark.parametrize(("names", "values"), [(["a"], [1]), (["a", "b"], [1]), (["a", "b", "a"], [1, 2, 3])])
def test_a_bad_message_gives_no_row(names, values):
    assert joint_row(["a", "b"], names, values) is None


def test_only_silence_while_the_watcher_runs_counts():
    watchdog = Watchdog()
    watchdog.patience["restarting"] = 15
    watchdog.heard("dead")
    watchdog.heard("restarting")
    watchdog.tick(1000.0)
    assert not watchdog.silent
    for now in 1000 + np.arange(0, PATIENCE + 0.1, 0.05):
        watchdog.heard("alive")
        watchdog.tick(now)
    assert watchdog.silent == ["dead"]
