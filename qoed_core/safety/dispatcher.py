"""Letting a run's motions through to the robot, one at a time."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from qoed_core.estimation.belief import Belief
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log
from qoed_core.safety.guard import Command, Guard

_KEPT_BELIEFS = 8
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


@dataclass(frozen=True)
class _Approved:
    request: Request
    belief: Belief


class Dispatcher:
    """Checks each motion, holds it until the robot is at rest, and brakes. Times are on the log's clock.

    Attributes:
        stop: why the run ends, once that is known.
        halted: whether it was cut short. No motion is sent after that.
        begun, began: how many motions were sent, and when the latest was.
    """

    def __init__(self, guard: Guard, send: Callable[[Command], None]) -> None:
        self._guard, self._send = guard, send
        self._beliefs: deque[Belief] = deque(maxlen=_KEPT_BELIEFS)
        self._unchecked: deque[Request] = deque()
        self._next: _Approved | None = None
        self._present: _Approved | None = None
        self.stop: Stop | None = None
        self.halted, self.begun = False, 0
        self.now = self.began = self._busy_until = -math.inf

    def believe(self, belief: Belief) -> None:
        self._beliefs.append(belief)

    def submit(self, request: Request) -> None:
        if not self.stop:
            self._unchecked.append(request)

    def finish(self, stop: Stop) -> None:
        """End the run after the motions that were submitted."""
        self.stop = self.stop or stop

    def refuse(self, problem: str) -> None:
        self.halt(Stop("unsafe_motion", f"A motion was refused: {problem}."))

    def halt(self, stop: Stop) -> None:
        """End the run now."""
        if self.halted:
            return
        self.stop, self.halted, self._next = stop, True, None
        self._unchecked.clear()
        if self._present and self.now < self._busy_until:
            command = self._guard.brake(self._present.request.motion, self.began, self._present.belief)
            if command:
                self._send(command)
                self._busy_until = (self.now if command.start is None else command.start) + command.motion.duration

    def observe(self, log: Log) -> None:
        """Take in one or more new samples, and send the next motion if its time has come."""
        self._guard.observe(log)
        self.now = float(log.time[-1])
        if self._unchecked and not self._next:
            self._check(self._unchecked[0])
        waiting = self._next.request if self._next else next(iter(self._unchecked), None)
        if waiting and not self.now <= waiting.expires:
            self.refuse(f"it expired at {waiting.expires:.2f} s, before it could begin")
        elif self._next and self.now >= self._busy_until and self._guard.settled():
            self._begin(self._next)

    @property
    def done(self) -> bool:
        """Whether the run has ended, and the robot has had its time to come to rest."""
        if not self.stop or self._next or self._unchecked or self.now < self._busy_until:
            return False
        return self.now >= self._busy_until + _LONGEST_SETTLING or self._guard.settled()

    def _check(self, request: Request) -> None:
        belief = next((each for each in self._beliefs if each.last_sample >= request.last_sample), None)
        if belief is None:
            return
        self._unchecked.popleft()
        previous = self._present.request.motion if self._present else None
        if problems := self._guard.objections(request.motion, previous, belief):
            self.refuse(problems[0])
        else:
            self._next = _Approved(request, belief)

    def _begin(self, approved: _Approved) -> None:
        motion = approved.request.motion
        if problems := self._guard.misplaced(motion, approved.belief):
            # An arm that still swings is slow, too, at each turning point.
            if self.now >= self._busy_until + _LONGEST_SETTLING:
                self.refuse(problems[0])
            return
        self._send(Command(motion))
        self._present, self._next = approved, None
        self.begun, self.began, self._busy_until = self.begun + 1, self.now, self.now + motion.duration
