"""Choosing the next motion while the present one runs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from qoed_core.arrays import Array
from qoed_core.errors import QoedError, UnknownName
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.planner import NoSafeMotion, Planner, expected_information
from qoed_core.exploration.stop import Stop, StopRule, StopThresholds
from qoed_core.information import OBJECTIVES, make_objective
from qoed_core.logs.log import Log
from qoed_core.parameters.space import ParameterSpace

LONGEST_RUN = 4 * 3600.0  # s


@dataclass(frozen=True)
class Goal:
    """What a user asks of a run.

    Attributes:
        seconds: the budget of robot time, from the first sample to the end of the last motion.
        tolerances: globs of parameters, and the half-width wanted of their 95% intervals.
    """

    objective: str = OBJECTIVES[0]
    seconds: float = 60.0
    tolerances: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0

    def __post_init__(self) -> None:
        if self.objective not in OBJECTIVES:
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

    def observe(self, log: Log) -> None:
        if len(log):
            self.started, self.now = min(self.started, float(log.time[0])), float(log.time[-1])
            self._planner.observe(log)

    @property
    def due(self) -> float:
        """The time, on the log's clock, from which the next decision is wanted."""
        if self.busy_until == math.inf:
            return self.started + self._planner.listening
        return self.busy_until - self._planner.lead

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
        begins = self.now if self.busy_until == math.inf else max(self.now, self.busy_until)
        decision = self._decide(belief, prediction_error, self.started + self._goal.seconds - begins)
        self.busy_until = begins
        if decision.motion:
            self.busy_until += decision.motion.duration
            self._unseen.append((self.busy_until, decision.motion))
        return decision

    def _decide(self, belief: Belief, prediction_error: float, seconds_left: float) -> Decision:
        scale = self._space.prior_std
        typical = self._planner.typical(belief)
        typical_information = expected_information(typical, belief.noise, scale).mean(axis=0)
        slopes = (typical.jacobian / self._noise_std[:, None, None]).reshape(-1, len(scale))
        self.uncertainty = float(np.sqrt((slopes.T @ slopes * belief.covariance).sum() / len(slopes)))
        if stop := self._rule.verdict(belief, typical_information, self.uncertainty, prediction_error):
            return self._finish(belief, stop)

        self._unseen = [(end, motion) for end, motion in self._unseen if end > belief.last_sample]
        gathered = belief.information(self._space)
        for end, motion in self._unseen:
            share = min(1.0, (end - belief.last_sample) / motion.duration)
            gathered += share * expected_information(self._planner.expect(motion, belief), belief.noise, scale)[0]
        focus = self._rule.focus(belief, typical_information)
        objective = make_objective(
            self._goal.objective, gathered, typical_information, rng=self._rng, focus=focus if len(focus) else None
        )
        try:
            if planned := self._planner.plan(belief, objective, seconds_left):
                return Decision(planned)
        except NoSafeMotion as error:
            return self._finish(belief, Stop("no_safe_motion", str(error)))
        return self._finish(belief, Stop("time_budget", f"The budget of {self._goal.seconds:g} s is spent."))

    def _finish(self, belief: Belief, stop: Stop) -> Decision:
        try:
            return Decision(self._planner.finish(belief), stop)
        except NoSafeMotion as error:
            return Decision(None, Stop(stop.reason, f"{stop.detail} The robot stays where it is. {error}"))
