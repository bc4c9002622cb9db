"""Fitting recordings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log, join
from qoed_core.robots.robot import Robot
from qoed_core.runs.outcome import Outcome, Snapshot, held_out_from

_GAP_BETWEEN_LOGS = 10.0  # s
_SHARES_BEFORE_HELD_OUT = (0.25, 0.6, 1.0)


def identify(
    robot: Robot,
    logs: Sequence[Log],
    prior: Belief | None = None,
    method: str = "auto",
    progress: Callable[[float], None] = lambda share: None,
) -> Outcome:
    """Fit the logs in the order given. One update ends where the held-out rows begin, and the last one uses them too.

    Args:
        progress: is told the share of the work that is done.
    """
    laid_out: list[Log] = []
    for each in logs:
        robot.dynamics.check(each)
        begins = laid_out[-1].time[-1] + _GAP_BETWEEN_LOGS if laid_out else 0.0
        signals = tuple(name for name in each.names if all(name in other.names for other in logs))
        laid_out.append(Log(each.time - each.time[0] + begins, signals, each.columns(signals), each.source))
    log = replace(join(laid_out), source=", ".join(each.source for each in logs))
    prior = prior or robot.prior()
    estimator, history = robot.estimator(prior, method), []
    for until in (*(share * held_out_from(log) for share in _SHARES_BEFORE_HELD_OUT), log.time[-1]):
        estimator.add(log.between(until=until))
        history.append(Snapshot.of(estimator.update()))
        progress(until / log.time[-1])
    return Outcome(robot, log, prior, estimator.belief, tuple(history), Stop("end_of_log", "The whole log was used."))
