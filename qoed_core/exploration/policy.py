"""Choosing the next motion while the present one runs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from qoed_core.arrays import Array
from qoed_core.errors import QoedError, UnknownName
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.base_settings import Waypoints
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.planner import NoSafeMotion, Planner, expected_information
from qoed_core.exploration.stop import Stop, StopRule, StopThresholds
from qoed_core.information import OBJECTIVES, Objective, make_objective
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan
from qoed_core.parameters.space import ParameterSpace

LONGEST_RUN = 4 * 3600.0  # s
_SHORTEST_RUN = 5.0  # s of data: only motion can confirm that an earlier run's belief still holds
NO_BONUS = "none"
"""In place of an objective: only drive to the waypoints."""


@dataclass(frozen=True)
class Goal:
    """What a user asks of a run.

    Attributes:
        seconds: the budget of robot time, from the first sample to the end of the last motion.
        tolerances: globs of parameters, and the half-width wanted of their 95% intervals.
        waypoints: for a base. The run goes on until the last is reached, and ends there.
        watch: go on to the end of the budget whatever is known or reached, moving so that a fault would show.
    """

    objective: str = OBJECTIVES[0]
    seconds: float = 60.0
    tolerances: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0
    waypoints: Waypoints = ()
    watch: bool = False

    def __post_init__(self) -> None:
        if self.objective not in (*OBJECTIVES, NO_BONUS):
            raise UnknownName("objective", self.objective, OBJECTIVES)
        if not 0 < self.seconds <= LONGEST_RUN:
            raise QoedError(f"The time budget is {self.seconds} s. Give more than 0 and at most {LONGEST_RUN:.0f}.")
        if self.seed < 0:
            raise QoedError(f"The seed is {self.seed}. Give a whole number from 0 up.")


@dataclass(frozen=True)
class Decision:
    """A motion to follow those already sent. With `stop`, it is the last one, and there may be none."""

    motion: Motion | None
    stop: Stop | None = None


class Policy:
    """Feed it every log with `observe`, and call `decide` whenever the time is `due`, until it says stop.

    The belief lags the robot, so the information expected of motions that the belief has not seen yet is counted too.

    Attributes:
        uncertainty: what the stop rule last saw; see `StopThresholds`.
    """

    def __init__(
        self, planner: Planner, space: ParameterSpace, noise_std: Array, thresholds: StopThresholds, goal: Goal
    ) -> None:
        self._planner, self._space, self._noise_std, self._goal = planner, space, noise_std, goal
        self._rule = StopRule(space, thresholds, goal.tolerances)
        self._rng = np.random.default_rng(goal.seed)
        self._unseen: list[tuple[float, Motion]] = []
        self.started = self.now = self.busy_until = self.uncertainty = math.inf
        self._replacement_due, self._assessed = -math.inf, math.nan
        self._verdict: Stop | None = None
        self._objective: Objective | None = None
        if goal.objective == NO_BONUS and not goal.waypoints:
            raise QoedError(f"{NO_BONUS!r} only drives to waypoints. Give some, or one of: {', '.join(OBJECTIVES)}.")
        planner.provoking = goal.watch
        self.go_to(goal.waypoints)

    @property
    def replaces(self) -> bool:
        """Whether each motion replaces the one before at once. Otherwise it waits for that one to end."""
        return self._planner.period is not None

    def go_to(self, waypoints: Waypoints) -> None:
        """Drive to these from now on, instead of any earlier ones. With none, only explore."""
        self._planner.go_to(waypoints)
        self._has_destination = bool(waypoints)

    def see(self, scan: Scan) -> None:
        """Give each scan after the logs that reach its time."""
        self._planner.see(scan)

    def observe(self, log: Log) -> None:
        if len(log):
            self.started, self.now = min(self.started, float(log.time[0])), float(log.time[-1])
            self._planner.observe(log)

    @property
    def due(self) -> float:
        """The time, on the log's clock, from which the next decision is wanted."""
        if self.busy_until == math.inf:
            return self.started + self._planner.listening
        return self._replacement_due if self.replaces else self.busy_until - self._planner.lead

    def ready(self, belief: Belief) -> bool:
        """Whether a decision is due, and the belief has seen enough for one."""
        return self.now >= self.due and belief.last_sample >= self.started + self._planner.listening / 2

    def motion_began(self, time: float) -> None:
        """Correct the schedule, where the robot's side reports when the latest motion really began."""
        if self._unseen:
            motion = self._unseen[-1][1]
            self.busy_until = time + motion.duration
            self._unseen[-1] = self.busy_until, motion

    def decide(self, belief: Belief, prediction_error: float) -> Decision:
        """`prediction_error` is the latest model's on unseen data, in multiples of the stated noise."""
        if period := self._planner.period:
            self._replacement_due = max(self.due + period, self.now + period / 2)
        begins = self.now if self.replaces or self.busy_until == math.inf else max(self.now, self.busy_until)
        decision = self._decide(belief, prediction_error, self.started + self._goal.seconds - begins)
        self.busy_until = begins
        if decision.motion:
            self.busy_until += decision.motion.duration
            if not self.replaces:
                self._unseen.append((self.busy_until, decision.motion))
        return decision

    def _decide(self, belief: Belief, prediction_error: float, seconds_left: float) -> Decision:
        planner = self._planner
        if not self.replaces or belief.last_sample != self._assessed:
            self._assess(belief, prediction_error)
        if not (planner.under_way or self._goal.watch):
            arrival = Stop("goal_reached", "The last waypoint is reached.") if self._has_destination else None
            if stop := arrival or self._verdict:
                return self._finish(belief, stop)
        try:
            if self._objective:
                planned = planner.plan(belief, self._objective, seconds_left)
            else:
                planned = planner.travel(belief, seconds_left)
        except NoSafeMotion as error:
            return self._finish(belief, Stop("no_safe_motion", str(error)))
        if planned:
            return Decision(planned)
        short = " The last waypoint was not reached." if planner.under_way else ""
        return self._finish(belief, Stop("time_budget", f"The budget of {self._goal.seconds:g} s is spent.{short}"))

    def _assess(self, belief: Belief, prediction_error: float) -> None:
        """Apply the stop rule to a belief and, if there is more to learn, make the objective."""
        self._assessed, self._objective = belief.last_sample, None
        scale = self._space.prior_std
        typical = self._planner.typical(belief)
        typical_information = expected_information(typical, belief.noise, scale).mean(axis=0)
        slopes = (typical.jacobian / self._noise_std[:, None, None]).reshape(-1, len(scale))
        self.uncertainty = float(np.sqrt((slopes.T @ slopes * belief.covariance).sum() / len(slopes)))
        if self._planner.under_way or belief.last_sample >= self.started + _SHORTEST_RUN:
            self._verdict = self._rule.verdict(belief, typical_information, self.uncertainty, prediction_error)
        if self._goal.objective == NO_BONUS or (self._verdict and not self._goal.watch):
            return

        self._unseen = [(end, motion) for end, motion in self._unseen if end > belief.last_sample]
        gathered = belief.information(self._space)
        for end, motion in self._unseen:
            share = min(1.0, (end - belief.last_sample) / motion.duration)
            gathered += share * expected_information(self._planner.expect(motion, belief), belief.noise, scale)[0]
        focus = self._rule.focus(belief, typical_information)
        self._objective = make_objective(
            self._goal.objective, gathered, typical_information, rng=self._rng, focus=focus if len(focus) else None
        )

    def _finish(self, belief: Belief, stop: Stop) -> Decision:
        try:
            return Decision(self._planner.finish(belief), stop)
        except NoSafeMotion as error:
            return Decision(None, Stop(stop.reason, f"{stop.detail} The robot stays where it is. {error}"))
