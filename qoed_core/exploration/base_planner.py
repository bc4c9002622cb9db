"""Choosing a base's next manoeuvre."""

from __future__ import annotations

import math

import numpy as np

from qoed_core.arrays import Array, Mask
from qoed_core.dynamics.interface import Response
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.base_library import LEG, Library, TwistModel, draw_targets
from qoed_core.exploration.base_limits import BaseLimits
from qoed_core.exploration.base_motion import KNOT, brake, drive, ramp, ramp_rates, then_brake, twists_at
from qoed_core.exploration.base_route import Route
from qoed_core.exploration.base_settings import Waypoints
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.planner import NoSafeMotion, Planner
from qoed_core.information import Objective
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan

_SAMPLES = 96
_SPEED_STEP = 0.25
_HORIZON = 1.0  # s over which progress is judged
_GRACE = 3.0  # s of delay, after which the weight of progress grows, so that no objective can hold the job up
_PATIENCE = 3.0  # s without a safe way to move
# Metres of room to spare when a manoeuvre is chosen, and while it is kept. The gateway asks for none, so it agrees.
_CHOSEN_RESERVE, _KEPT_RESERVE = 0.1, 0.05


class BasePlanner(Planner):
    """Samples twists, and for one `LEG` ramps towards the safe one with the best of

        information + progress_weight · progress,

    each scaled to a span of one over the safe samples. Every `period` it checks the rest of that leg against the latest
    pose and scan, and sends it again, followed by braking.

    Attributes:
        speed: the present share of the limits.
    """

    listening = 1.0
    lead = 0.0
    period = 0.1

    def __init__(self, limits: BaseLimits, model: TwistModel, seed: int) -> None:
        self._limits, self._driving, self._model = limits, limits.driving, model
        self._library = Library(model, limits.driving)
        self._route, self._rng = Route(limits, ()), np.random.default_rng(seed)
        self.speed = min(self._driving.first_speed, self._driving.top_speed)
        self._motion, self._began = brake(np.zeros(2), self._driving), 0.0
        self._target, self._leg_ends = np.zeros(2), -math.inf
        self._speed_since = self._stuck_since = math.inf
        self._unseen: list[tuple[float, Array]] = []

    def observe(self, log: Log) -> None:
        self._route.follow(self._limits.pose.observe(log))

    def see(self, scan: Scan) -> None:
        self._limits.see(scan)

    def go_to(self, waypoints: Waypoints) -> None:
        self._route = Route(self._limits, waypoints)

    @property
    def under_way(self) -> bool:
        return bool(self._route.waypoints)

    def typical(self, belief: Belief) -> Response:
        return self._library.under(belief)

    def expect(self, motion: Motion, belief: Belief) -> Response:
        twists = twists_at(motion, np.arange(0, motion.duration + 1e-9, self._model.dynamics.step))
        return self._model.respond(twists[None], belief.mean)

    def plan(self, belief: Belief, objective: Objective | None, seconds: float) -> Motion | None:
        now, twist = self._limits.pose.time, self._twist()
        stopping = brake(twist, self._driving)
        if seconds < stopping.duration + 3 * KNOT:
            return None
        refusal, motion = self._limits.blindness(), None
        if not refusal and self._leg_ends - now > KNOT / 2:
            times, twists = self._legs(twist, self._target[None], self._leg_ends - now)
            if not any(found[0] for found in self._broken(times, twists, _KEPT_RESERVE).values()):
                motion = drive(times, twists[0])
        if not refusal and not motion:
            try:
                motion = self._choose(twist, belief, objective)
            except NoSafeMotion as error:
                refusal = str(error)
        self._stuck_since = min(self._stuck_since, now) if refusal else math.inf
        if now - self._stuck_since > _PATIENCE:
            raise NoSafeMotion(
                f"No safe motion was found: {refusal}. Check the sensors, the geofence and the room round the robot."
            )
        self._motion, self._began = motion or stopping, now
        return self._motion

    def travel(self, belief: Belief, seconds: float) -> Motion | None:
        return self.plan(belief, None, seconds)

    def finish(self, belief: Belief) -> Motion | None:
        twist = self._twist()
        return brake(twist, self._driving) if twist.any() else None

    def _twist(self) -> Array:
        """What is being commanded now."""
        return twists_at(self._motion, np.array([self._limits.pose.time - self._began]))[0]

    def _legs(self, twist: Array, targets: Array, seconds: float) -> tuple[Array, Array]:
        """Times and twists: towards each target for a knot longer than `seconds`, in case the next motion is late."""
        knots = KNOT * np.arange(round(seconds / KNOT) + 2, dtype=float)
        twists = then_brake(ramp(twist, targets, self._rates, knots), self._driving)
        return KNOT * np.arange(twists.shape[1], dtype=float), twists

    @property
    def _rates(self) -> Array:
        return self.speed * ramp_rates(self._driving)

    def _broken(self, times: Array, twists: Array, reserve: float) -> dict[str, Mask]:
        return self._limits.too_hard(times, twists, self.speed) | self._limits.too_near(times, twists, reserve)

    def _choose(self, twist: Array, belief: Belief, objective: Objective | None) -> Motion:
        """Begin a new leg."""
        now, self._leg_ends = self._limits.pose.time, -math.inf
        if belief.last_sample > self._speed_since + LEG:  # Go faster only once the belief has seen this speed.
            self.speed, self._speed_since = min(self.speed + _SPEED_STEP, self._driving.top_speed), now
        if objective is None and not self.under_way:
            return brake(twist, self._driving)
        targets = draw_targets(self._driving, self.speed, _SAMPLES, self._rng)
        targets = targets[targets.any(axis=1)]
        times, twists = self._legs(twist, targets, LEG)
        broken = self._broken(times, twists, _CHOSEN_RESERVE)
        safe = ~np.any(list(broken.values()), axis=0)
        if not safe.any():
            raise NoSafeMotion(max(broken, key=lambda problem: broken[problem].sum()))
        turning = safe & (np.abs(targets[:, 1] - twist[1]) >= self.speed * self._driving.yaw_rate / 2)
        allowed = turning if self.provoking and turning.any() else safe
        targets, twists = targets[allowed], twists[allowed]

        merit = np.zeros(len(targets))
        if self.under_way:
            knots = np.arange(0, _HORIZON + KNOT / 2, KNOT)
            poses = self._limits.roll_out(knots, ramp(twist, targets, self._rates, knots))
            weight = self._driving.progress_weight * max(1, self._route.delay / _GRACE) ** 2
            merit += weight * _spanning_one(-self._route.remaining(*poses).mean(axis=1))
        if objective:
            fishers = self._library.information(belief, twist, twists[:, round(LEG / KNOT)])
            self._unseen = [(time, fisher) for time, fisher in self._unseen if time > belief.last_sample]
            merit += _spanning_one(objective.score(fishers + sum(fisher for _, fisher in self._unseen)))
            self._unseen.append((now + LEG / 2, fishers[merit.argmax()]))
        self._target, self._leg_ends = targets[merit.argmax()], now + LEG
        self._speed_since = min(self._speed_since, now)
        return drive(times, twists[merit.argmax()])


def _spanning_one(scores: Array) -> Array:
    return (scores - scores.min()) / (np.ptp(scores) or 1)
