"""Letting a run's motions through to the robot, one at a time."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.planner import NoSafeMotion
from qoed_core.exploration.stop import Stop
from qoed_core.safety.guard import Command, Guard

_KEPT_BELIEFS = 32
_LONGEST_SETTLING = 2.0  # s


@dataclass(frozen=True)
class Request:
    """
    Attributes:
        last_sample: names the belief that the motion was planned under, and is judged under.
        expires: the latest time at which it may begin.
    """

    motion: Motion
    last_sample: float
    expires: float


class Dispatcher:
    """Has each motion checked, sends it when the robot is ready, and latches a stop. Times are on the log's clock.

    In a dry run the robot is not expected to follow.

    Attributes:
        stop: why the run ends, once that is known.
        halted: whether it was cut short. No motion is sent after that.
        begun, began: how many motions were sent, and when the latest was.
    """

    def __init__(self, guard: Guard, send: Callable[[Command], None], *, dry_run: bool = False) -> None:
        self._guard, self._send, self._dry_run = guard, send, dry_run
        self._beliefs: deque[Belief] = deque(maxlen=_KEPT_BELIEFS)
        self._waiting: deque[Request] = deque()
        self._admitted_at: float | None = None
        self._braked = False
        self.stop: Stop | None = None
        self.halted, self.begun = False, 0
        self.now = self.began = self._unbraked_end = -math.inf

    def believe(self, belief: Belief) -> None:
        self._beliefs.append(belief)

    def submit(self, request: Request) -> None:
        if self.stop:
            return
        if self._guard.replaces:
            self._waiting.clear()
            self._admitted_at = None
        self._waiting.append(request)

    def finish(self, stop: Stop) -> None:
        """End the run after the motions that were submitted."""
        self.stop = self.stop or stop

    def refuse(self, problem: str) -> None:
        self.halt(Stop("unsafe_motion", f"A motion was refused: {problem}."))

    def halt(self, stop: Stop) -> None:
        """End the run. The next `step` brakes, since that knows the time."""
        if not self.halted:
            self.stop, self.halted = stop, True
            self._waiting.clear()

    def step(self, now: float, fault: Stop | None) -> None:
        self.now = now
        if not self.halted and (fault := fault or (None if self._dry_run else self._guard.fault())):
            self.halt(fault)
        if self._waiting:
            self._advance(self._waiting[0])
        if self.halted and not self._braked:
            self._braked = True
            if command := self._guard.brake(now):
                self._send(command)

    @property
    def done(self) -> bool:
        """Whether the run has ended, and the robot is seen at rest, or must be even if its brake was lost."""
        if not self.stop or self._waiting or self.now < self._guard.busy_until:
            return False
        return self._guard.settled() or self.now >= max(self._guard.busy_until, self._unbraked_end) + _LONGEST_SETTLING

    def _advance(self, request: Request) -> None:
        """A motion never begins in the step that checked it, so that whatever happened meanwhile is seen first."""
        if not self.now <= request.expires:
            self.halt(Stop("late_policy", f"A motion expired at {request.expires:.2f} s, before it could begin."))
        elif self._admitted_at is None:
            self._check(request)
        elif self._dry_run or not (hindrance := self._guard.hindrance()):
            self._send(self._guard.begin(self.now))
            self._waiting.popleft()
            self._unbraked_end = self._guard.busy_until
            self.begun, self.began, self._admitted_at = self.begun + 1, self.now, None
        elif self.now >= self._admitted_at + _LONGEST_SETTLING:
            self.refuse(hindrance)

    def _check(self, request: Request) -> None:
        belief = next((each for each in self._beliefs if each.last_sample >= request.last_sample), None)
        if belief and self._guard.takes_motion(self.now):
            try:
                self._guard.admit(request.motion, belief)
                self._admitted_at = self.now
            except NoSafeMotion as problem:
                self.refuse(str(problem))
