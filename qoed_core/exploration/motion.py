"""What the policy asks the robot to do."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array
from qoed_core.errors import QoedError

# Maps (p₀, h v₀, h² a₀, p₁, h v₁, h² a₁) to the coefficients of the quintic in s = t / h that joins them.
_HERMITE = np.linalg.inv(
    [[1, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0], [0, 0, 2, 0, 0, 0], [1] * 6, [0, 1, 2, 3, 4, 5], [0, 0, 2, 6, 12, 20]]
)


@dataclass(frozen=True)
class Motion:
    """Waypoints joined by quintics, exactly as `joint_trajectory_controller` joins them.

    Attributes:
        axes: the J joints' names.
        time: (n,) seconds from the start, beginning at zero.
        position, velocity, acceleration: (n, J).
    """

    axes: tuple[str, ...]
    time: Array
    position: Array
    velocity: Array
    acceleration: Array

    def __post_init__(self) -> None:
        parts = self.position, self.velocity, self.acceleration
        if any(part.shape != (len(self.time), len(self.axes)) for part in parts):
            raise QoedError("A motion needs a position, a velocity and an acceleration for every axis at every point.")
        if not all(np.isfinite(part).all() for part in (self.time, *parts)):
            raise QoedError("A motion must hold finite numbers only.")
        if len(self.time) < 2 or self.time[0] != 0 or (np.diff(self.time) <= 0).any():
            raise QoedError("A motion needs two or more points, at times that rise from zero.")

    @property
    def duration(self) -> float:
        return float(self.time[-1])

    def sample(self, times: Array, derivatives: int = 2) -> Array:
        """Position and its derivatives at these times, (derivatives + 1, J, len(times)). The ends are held."""
        times = np.clip(times, 0, self.duration)
        span = np.minimum(np.searchsorted(self.time, times, side="right"), len(self.time) - 1) - 1
        lengths = np.diff(self.time)[:, None]
        ends = [
            part[side] * lengths**order
            for side in (slice(-1), slice(1, None))
            for order, part in enumerate((self.position, self.velocity, self.acceleration))
        ]
        coefficients = np.tensordot(_HERMITE, ends, axes=1)[:, span]
        phase = (times - self.time[span])[:, None] / lengths[span]
        samples = []
        for order in range(derivatives + 1):
            samples.append(np.polynomial.polynomial.polyval(phase, coefficients, tensor=False) / lengths[span] ** order)
            coefficients = np.polynomial.polynomial.polyder(coefficients).astype(float)
        return np.stack(samples).swapaxes(1, 2)
