"""Smooth motions from rest to rest, as quintic B-splines."""

import numpy as np
from scipy.interpolate import BSpline

from qoed_core.arrays import Array
from qoed_core.exploration.motion import Motion


class RestToRest:
    """Motions q(t) = q₀ + Σ_k d_k b_k(t), where the stride d_k separates one control point from the next.

    The first three control points coincide, and so do the last three, so velocity and acceleration are zero at both
    ends. The path stays inside the control points' hull. One span gives the straight, minimum-jerk move.

    Attributes:
        strides: how many there are, which is also the number of spans.
    """

    def __init__(self, duration: float, spans: int) -> None:
        self.duration, self.strides = duration, spans
        self._knots = np.linspace(0, duration, spans + 1)
        control_points = np.tri(spans + 5, spans, k=-3)
        self._basis = BSpline(np.pad(self._knots, 5, mode="edge"), control_points, 5)

    def sample(self, start: Array, strides: Array, times: Array) -> Array:
        """From `start` (J,) by `strides` (J, ..., K): position, velocity and acceleration, (3, J, ..., len(times))."""
        samples = np.stack([strides @ self._basis(times, order).T for order in range(3)])
        samples[0].T[...] += start
        return samples

    def motion(self, joints: tuple[str, ...], start: Array, strides: Array) -> Motion:
        """Waypoints at the knots, between which a quintic is the spline itself."""
        return Motion(joints, self._knots, *self.sample(start, strides, self._knots).swapaxes(1, 2))
