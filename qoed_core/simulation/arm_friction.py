"""The friction of a simulated arm's joints, by a law that the estimator's model does not hold."""

import numpy as np

from qoed_core.arrays import Array

SHAPE_TERMS = (".stiction", ".presliding")
"""Parameters that only bend the model's own law, and so have no true value here."""


class JointFriction:
    """τ = level · s · (1 + k exp(−(q̇ / v)²)) + damping · q̇: a Maxwell slip element with the Stribeck effect.

    s is a spring's stretch, which grows with travel until it slips at ±1. Each joint draws its own travel, k and v.
    """

    def __init__(self, level: Array, damping: Array, rng: np.random.Generator) -> None:
        self._level, self._damping = level, damping
        self._travel, self._excess, self._speed = rng.uniform([4e-4, -0.2, 0.03], [3e-3, 0.4, 0.12], (len(level), 3)).T

    def step(self, stretch: Array, velocity: Array, seconds: float) -> tuple[Array, Array]:
        """The torque and the new stretch."""
        stretch = np.minimum(np.maximum(stretch + velocity * seconds / self._travel, -1), 1)
        stribeck = 1 + self._excess * np.exp(-np.square(velocity / self._speed))
        return self._level * stretch * stribeck + self._damping * velocity, stretch
