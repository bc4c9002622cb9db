"""What a base's manoeuvres would reveal, without simulating each one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import RBFInterpolator

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Response
from qoed_core.dynamics.skid_steer import DriveCommands, SkidSteerModel
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.base_motion import CORNERING_SHARE, ramp, ramp_rates, wheel_speeds
from qoed_core.exploration.base_settings import Driving
from qoed_core.information import fisher_matrix

LEG = 0.5  # s
_SETTLING_STEPS = 3
_REFRESHED = 2  # manoeuvres for each new belief
_STALE = 0.5  # prior spreads by which a parameter has moved


@dataclass(frozen=True)
class TwistModel:
    """The dynamics behind a `diff_drive_controller` that is configured with this radius and separation."""

    dynamics: SkidSteerModel
    wheel_radius: float
    separation: float

    def respond(self, twists: Array, values: Array) -> Response:
        """To twists (B, T + 1, 2) a step apart, the first of which has been held until the robot is steady."""
        held = np.pad(twists, [(0, 0), (_SETTLING_STEPS, 0), (0, 0)], mode="edge")
        speeds = wheel_speeds(held, self.wheel_radius, self.separation)
        response = self.dynamics.simulate(DriveCommands(speeds[:, 1:], speeds[:, 0]), values, sensitivities=True)
        return Response(response.readings[..., _SETTLING_STEPS:], response.jacobian[..., _SETTLING_STEPS:, :])


def draw_targets(driving: Driving, speed: float, count: int, rng: np.random.Generator) -> Array:
    """Twists within this share of the limits: many at a limit, and some that go straight, spin or creep."""
    shares = np.clip(rng.uniform(-1.3, 1.3, (count, 2)), -1, 1) * rng.choice([1, 0.3, 0], (count, 2), p=[0.7, 0.2, 0.1])
    twists = speed * shares * [driving.speed, driving.yaw_rate]
    cornering = np.abs(twists.prod(axis=1, keepdims=True)) / (CORNERING_SHARE * driving.safe_acceleration)
    return twists / np.sqrt(np.maximum(cornering, 1))


class Library:
    """A manoeuvre is a `LEG` that ramps from one twist towards another, so four numbers describe it.

    A few dozen are simulated. Any other's sensitivities are interpolated between theirs, J = Σ w_k J_k, which is exact
    for whatever is linear in the commands.
    """

    def __init__(self, model: TwistModel, driving: Driving) -> None:
        self._respond, self._prior_std, step = model.respond, model.dynamics.space.prior_std, model.dynamics.step
        self._limits = np.tile([driving.speed, driving.yaw_rate], 2)
        starts, ends = _spread_manoeuvres(driving)
        self._twists = ramp(starts, ends, ramp_rates(driving), step * np.arange(round(LEG / step) + 1, dtype=float))
        places = np.hstack([starts, ends]) / self._limits
        self._weights = RBFInterpolator(places, np.eye(len(places)), kernel="linear", degree=1)
        self._belief: Belief | None = None
        self._values = self._readings = self._jacobian = np.empty(0)
        self._white: Array | None = None

    def under(self, belief: Belief) -> Response:
        """The simulated manoeuvres, after redoing the few whose parameter values are furthest from a new belief's."""
        if self._belief is None:
            response = self._respond(self._twists, belief.mean)
            self._readings, self._jacobian = response.readings, response.jacobian
            self._values = np.tile(belief.mean, (len(self._twists), 1))
        elif belief is not self._belief:
            moved = (np.abs(self._values - belief.mean) / self._prior_std).max(axis=1)
            if len(stale := np.argsort(-moved, kind="stable")[: min(_REFRESHED, (moved > _STALE).sum())]):
                response = self._respond(self._twists[stale], belief.mean)
                self._readings[stale], self._jacobian[stale] = response.readings, response.jacobian
                self._values[stale] = belief.mean
        if belief is not self._belief:
            self._belief, self._white = belief, None
        return Response(self._readings, self._jacobian)

    def information(self, belief: Belief, start: Array, ends: Array) -> Array:
        """The whitened Fisher matrices (B, p, p) of legs from one twist to each of `ends` (B, 2)."""
        jacobian = self.under(belief).jacobian
        if self._white is None:
            self._white = (belief.noise.whiten(jacobian) * self._prior_std).reshape(len(jacobian), -1)
        weights = self._weights(np.hstack([np.broadcast_to(start, ends.shape), ends]) / self._limits)
        return fisher_matrix((weights @ self._white).reshape(len(ends), -1, len(self._prior_std)))


def _spread_manoeuvres(driving: Driving) -> tuple[Array, Array]:
    """First and last twists: rest, and then again and again the drawn leg that is furthest from all before it."""
    starts, targets = np.split(draw_targets(driving, 1.0, 40 * driving.candidates, np.random.default_rng(0)), 2)
    ends = ramp(starts, targets, ramp_rates(driving), np.array([LEG]))[:, 0]
    legs = np.vstack([np.zeros(4), np.hstack([starts, ends])])
    places = legs / np.tile([driving.speed, driving.yaw_rate], 2)
    chosen, gaps = [0], np.full(len(legs), np.inf)
    while len(chosen) < driving.candidates:
        gaps = np.minimum(gaps, np.linalg.norm(places - places[chosen[-1]], axis=1))
        chosen.append(int(gaps.argmax()))
    return legs[chosen, :2], legs[chosen, 2:]
