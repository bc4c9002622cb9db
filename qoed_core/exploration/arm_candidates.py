"""Turning random numbers into arm motions that are as brisk as the limits allow."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array, Mask
from qoed_core.dynamics.joint_signals import JointStates
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.arm_limits import JOINT_CLEARANCE, ArmLimits
from qoed_core.exploration.splines import RestToRest

_AIM = 0.93  # the share of the tightest limit that a candidate is scaled to
_SPARE_GAP = 0.005  # m or rad, for what happens between samples


@dataclass(frozen=True)
class Candidates:
    """The safe ones of a batch.

    Attributes:
        safe: which of the batch these are.
        strides: (J, B, K).
        states: (J, B, T), as the arm will track them.
        obstacles: how often each limit ruled one out.
    """

    safe: Mask
    strides: Array
    states: JointStates
    obstacles: Counter[str]


class CandidateMaker:
    """Every objective, `random` included, chooses among the motions that this makes."""

    def __init__(self, limits: ArmLimits, spline: RestToRest) -> None:
        self._limits, self._model, self.spline = limits, limits.model, spline
        self.times = np.linspace(0, spline.duration, round(spline.duration / self._model.step) + 1)
        self._lower = np.array(limits.joints.lower) + 3 * JOINT_CLEARANCE
        self._upper = np.array(limits.joints.upper) - 3 * JOINT_CLEARANCE

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Standard normal shapes (J, count, K + 1): for each joint a steady travel, and a wiggle for each stride."""
        return rng.standard_normal((len(self._lower), count, self.spline.strides + 1))

    def make(self, shapes: Array, start: Array, belief: Belief, speed: float) -> Candidates:
        joints, step = self._limits.joints, self._model.step
        strides = np.tanh(0.7 * shapes[..., :1] + shapes[..., 1:])
        strides *= speed * np.array(joints.velocity)[:, None, None] * self.spline.duration / self.spline.strides
        _, velocity, acceleration = np.abs(self.spline.sample(start, strides, self.times)).max(axis=-1)
        used = np.maximum(velocity.T / joints.velocity, acceleration.T / joints.acceleration).T / (_AIM * speed)
        strides = self._folded_into_range(start, strides / np.maximum(used, 1)[..., None])

        # A last, motionless candidate shows how much of each limit the start pose uses already.
        strides = np.concatenate([strides, np.zeros_like(strides[:, :1])], axis=1)
        states = self._track(start, strides, belief)
        shares = np.array(list(self._limits.shares(states, self._model.frames(states), belief, speed, step).values()))
        resting = shares[:, -1:]
        room = _AIM * np.maximum(1 - resting, 0) / np.maximum(shares - resting, 1e-9)
        strides = (strides * np.minimum(room.min(axis=0), 1)[:, None])[:, :-1]

        states = self._track(start, strides, belief)
        frames = self._model.frames(states)
        broken = {name: share > 1 for name, share in self._limits.shares(states, frames, belief, speed, step).items()}
        for name, gap in self._limits.gaps(states, frames).items():
            broken[name] = gap < _SPARE_GAP
        safe = ~np.any(list(broken.values()), axis=0)
        obstacles = Counter({name: int(which.sum()) for name, which in broken.items()})
        return Candidates(safe, strides[:, safe], JointStates(*states.stacked()[:, :, safe]), obstacles)

    def _track(self, start: Array, strides: Array, belief: Belief) -> JointStates:
        reference = JointStates.of(*self.spline.sample(start, strides, self.times))
        return self._model.track(reference, belief.mean, self._model.step)

    def _folded_into_range(self, start: Array, strides: Array) -> Array:
        """Mirror control points at the ends of each joint's range, which keeps a motion's speed, as clipping won't."""
        lower, upper = np.minimum(self._lower, start)[:, None, None], np.maximum(self._upper, start)[:, None, None]
        points = start[:, None, None] + np.cumsum(strides, axis=-1)
        points = upper - np.abs((points - lower) % (2 * (upper - lower)) - (upper - lower))
        return np.diff(points - start[:, None, None], prepend=0)
