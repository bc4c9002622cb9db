"""A simulated arm behind a driver that is as awkward as Franka's, and that can be made to fail."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qoed_core.arrays import Array
from qoed_core.errors import QoedError, UnknownName
from qoed_core.exploration.motion import Motion
from qoed_core.logs.log import Log
from qoed_core.simulation.arm import COMMAND_DELAY, SimulatedArm

FAULTS = ("stale", "frozen", "nan", "missing_joint", "clock_forward", "clock_back", "push", "reflex", "user_stop")
MESSY, MEND = "messy", "mend"
_RESTING_SPEED = 1.2e-7  # rad/s: the controller's test of the last point, a float's epsilon
_JUMP = 7 * 10**9  # ns
_PUSH, _PUSH_STEP = 6.0, 0.4  # N m on the last joint but one, and its most change with each `advance`
_MESSY_SHARE = 0.02  # of the messages, for each kind of mess


class JointMessage(NamedTuple):
    stamp: int
    names: list[str]
    position: Array
    velocity: Array
    effort: Array


class SimulatedArmDriver:
    """Joints come in an order of the driver's own.

    Args:
        epoch: the arm's time zero, in nanoseconds on the driver's clock.
        freezes: after a reflex, go on with fresh stamps and frozen values, as the Panda's forks do. Otherwise fall
            silent, as the official driver does.
    """

    def __init__(self, arm: SimulatedArm, epoch: int, rng: np.random.Generator, *, freezes: bool) -> None:
        self.arm, self._epoch, self._rng, self._freezes = arm, epoch, rng, freezes
        self._order, self._fault = rng.permutation(len(arm.joints)), ""
        self._names = [arm.joints[index] for index in self._order]
        self._values = np.zeros((3, len(arm.joints)))

    @property
    def now(self) -> int:
        return self._epoch + round(self.arm.time * 1e9)

    def inject(self, fault: str) -> None:
        """One of `FAULTS`; `MESSY`, which a run should survive; or `MEND`, which undoes all but the arm's own stops."""
        if fault not in (*FAULTS, MESSY, MEND):
            raise UnknownName("fault", fault, (*FAULTS, MESSY, MEND))
        jumps = {"clock_forward": _JUMP, "clock_back": -_JUMP}
        self._epoch += jumps.get(fault, 0) - jumps.get(self._fault, 0)
        self._fault = fault
        if fault in ("reflex", "user_stop"):
            self.arm.fault = fault

    def advance(self, seconds: float) -> list[JointMessage]:
        push = self.arm.push[-2]
        wanted = _PUSH if self._fault == "push" else 0.0
        self.arm.push[-2] += np.clip(wanted - push, -_PUSH_STEP, _PUSH_STEP)
        return list(self._messages(self.arm.advance(seconds)))

    def follow(self, time: Array, position: Array, velocity: Array, acceleration: Array, start: int | None) -> None:
        """Take waypoints (n, J), unless Humble's controller or Jazzy's would reject them. `start` is their stamp."""
        if (np.diff(time) <= 0).any():
            raise QoedError("Its times must be strictly increasing.")
        if np.abs(velocity[-1]).max() > _RESTING_SPEED:
            raise QoedError("Its last point must be at rest.")
        if start:
            time = time + (start - self.now) / 1e9 - COMMAND_DELAY
        if time[-1] <= 0:
            raise QoedError("It ends in the past.")
        if time[0] < 0:
            whole = Motion(self.arm.joints, time - time[0], position, velocity, acceleration)
            remaining = np.append(0, time[time > 1e-6])
            position, velocity, acceleration = whole.sample(remaining - time[0]).swapaxes(1, 2)
            time = remaining
        self.arm.follow(time, position, velocity, acceleration)

    def _messages(self, log: Log) -> Iterator[JointMessage]:
        if self._fault == "stale" or (self.arm.fault and not self._freezes):
            return
        rows = log.values.reshape(len(log), *self._values.shape)[..., self._order]
        for time, values in zip(log.time.tolist(), rows, strict=True):
            if not (self._fault == "frozen" or self.arm.fault):
                self._values = values
            message = JointMessage(self._epoch + round(time * 1e9), self._names, *self._values)
            if self._fault == "nan":
                yield message._replace(velocity=np.append(np.nan, message.velocity[1:]))
            elif self._fault == "missing_joint":
                yield JointMessage(message.stamp, self._names[1:], *self._values[:, 1:])
            elif self._fault == MESSY:
                yield from self._mess(message)
            else:
                yield message

    def _mess(self, message: JointMessage) -> list[JointMessage]:
        stamp, names, values = message.stamp, self._names, self._values
        kinds = [
            [JointMessage(stamp, names[::-1], *values[:, ::-1])],
            [JointMessage(stamp, ["finger", *names], *np.hstack([np.full((3, 1), np.nan), values]))],
            [JointMessage(stamp, names[1:], *values[:, 1:])],
            [message._replace(effort=np.empty(0))],
            [message, message],
            [message, message._replace(stamp=stamp - 5_000_000)],
            [message._replace(stamp=stamp + _JUMP), message],
            [],
        ]
        kind = int(self._rng.random() / _MESSY_SHARE)
        return kinds[kind] if kind < len(kinds) else [message]
