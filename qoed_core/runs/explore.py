"""Exploring a simulated robot."""

from __future__ import annotations

from collections.abc import Callable

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log, join
from qoed_core.robots.robot import Robot
from qoed_core.runs.outcome import Outcome, Snapshot
from qoed_core.simulation.simulator import Simulator

_SHORTEST_WAIT = 0.01  # s
_SLACK = 0.05  # s, so that uneven stamps do not put an update off


def explore(
    robot: Robot,
    simulator: Simulator,
    goal: Goal,
    prior: Belief | None = None,
    method: str = "auto",
    progress: Callable[[float], None] = lambda share: None,
) -> Outcome:
    """Each motion is chosen while the one before it runs, from the data up to then, as it is through ROS.

    Args:
        progress: is told the share of the time budget that is spent.
    """
    prior, goal = prior or robot.prior(), simulator.task(goal)
    estimator, keeper, policy = robot.estimator(prior, method, goal.seed), robot.model_keeper(prior), robot.policy(goal)
    logs: list[Log] = []
    history: list[Snapshot] = []

    def run_for(seconds: float) -> None:
        logs.append(simulator.advance(max(seconds, _SHORTEST_WAIT)))
        for listener in (estimator.add, keeper.add, policy.observe):
            listener(logs[-1])
        for scan in simulator.take_scans():
            policy.see(scan)
        progress(min(simulator.time / goal.seconds, 1.0))

    run_for(2 * _SHORTEST_WAIT)
    stop, free_from = None, 0.0
    while not stop:
        run_for(policy.due - policy.now)
        if not policy.replaces or policy.now - estimator.belief.last_sample > robot.profile.estimator.period - _SLACK:
            history.append(Snapshot.of(estimator.update()))
            keeper.update(estimator.belief)
        decision = policy.decide(estimator.belief, keeper.version.prediction_error)
        stop = decision.stop
        if free_from > simulator.time and not policy.replaces:
            run_for(free_from - simulator.time)
        if decision.motion:
            simulator.send(decision.motion)
            free_from = simulator.time + decision.motion.duration
            policy.motion_began(policy.now)
            if stop:
                run_for(decision.motion.duration)
        if simulator.fault:
            stop = Stop("robot_fault", f"The robot stopped itself: {simulator.fault}.")
    history.append(Snapshot.of(estimator.update()))
    return Outcome(robot, join(logs), prior, estimator.belief, tuple(history), stop, goal, simulator.truth)
