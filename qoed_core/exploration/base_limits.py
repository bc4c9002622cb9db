"""Whether a base's motion is safe. The planner asks of each candidate, and the gateway again of each motion."""

from __future__ import annotations

import math

import numpy as np

from qoed_core.arrays import Array, Mask
from qoed_core.exploration.base_map import LocalMap
from qoed_core.exploration.base_motion import AXES, KNOT, continued, only_brakes
from qoed_core.exploration.base_pose import Points, PoseTracker
from qoed_core.exploration.base_settings import Driving
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.planner import NoSafeMotion
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan

OBSTACLE_MARGIN = 0.12  # m
STALE_SCAN = 0.5  # s
LONGEST_MOTION = 10.0  # s
_RESPONSE_TIME = 0.2  # s, from a command to the wheels
# How far the robot may stray from a commanded path: as a share of the distance, of the angle, and in metres a radian.
_SPEED_DOUBT, _TURN_DOUBT, _TURN_CREEP = 0.12, 0.35, 0.03
_COAST = np.linspace(0, 1, 5)
_ROUNDING = 1e-6


class BaseLimits:
    """Feed it every log and scan. It knows the robot through them alone.

    Commands may cease at any moment. The driver then holds the last one until its timeout, and the robot slides to
    rest, so each point of a path has an arc of length |v| (timeout + response + |v| / 2 braking) ahead of it. The
    footprint, widened by the doubt that slip brings, must be inside the fence and in scanned, empty space on all of
    them. A robot that is already too near something may still move in any way that brings it no nearer.
    """

    def __init__(self, driving: Driving, wheel_radius: float, *, external_pose: bool, scanner: bool) -> None:
        self.driving, self._external = driving, external_pose
        self.pose = PoseTracker(wheel_radius, driving.drift, external=external_pose)
        self.map = LocalMap(driving.scanner, driving.footprint) if scanner else None

    def observe(self, log: Log) -> None:
        self.pose.observe(log)

    def see(self, scan: Scan) -> None:
        """Give each scan after the logs that reach its time. One from outside the recent path is of no use."""
        known = max(self.pose.recent.time[0], self.map.time if self.map else math.inf)
        if self.map and self.pose.fixed > -math.inf and known < scan.time <= self.pose.time + KNOT:
            self.map.add(scan, *self.pose.at(scan.time), self.pose.slipped)

    def blindness(self) -> str | None:
        """Why no motion can be judged now, if none can."""
        if self.pose.fixed == -math.inf:
            return "no external pose has arrived" if self._external else "no wheel speeds have arrived"
        if self.map and self.pose.time - self.map.time > STALE_SCAN:
            return f"no scan has arrived in the last {STALE_SCAN:g} s"
        return None

    def breach(self) -> str | None:
        """Whether a part of the robot may be outside the geofence now."""
        depth = float(self.inside_fence(self.pose.recent.position[-1:])[0])
        return f"the robot may be {-depth:.2f} m outside the geofence" if depth < 0 else None

    def inside_fence(self, points: Points) -> Array:
        """The room between the fence and a robot at each point, less the drift so far."""
        (left, right), (bottom, top) = self.driving.geofence.x, self.driving.geofence.y
        room = np.minimum.reduce([points.real - left, right - points.real, points.imag - bottom, top - points.imag])
        return room - self.driving.footprint - self.pose.recent.drift[-1]

    def check_shape(self, motion: Motion) -> None:
        """Raise `NoSafeMotion` for a motion that would be unsafe anywhere."""
        if motion.axes != AXES or motion.duration > LONGEST_MOTION or np.abs(motion.velocity[-1]).max() > _ROUNDING:
            raise NoSafeMotion(f"a base's motion needs the axes {AXES}, and to end at rest within {LONGEST_MOTION:g} s")
        _require(self.too_hard(motion.time, motion.velocity[None], self.driving.top_speed))

    def admit(self, motion: Motion, twist: Array, now: float = -math.inf) -> Motion:
        """The motion as it may be streamed from now on, `continued` from the twist that is being commanded.

        Braking is always allowed. From its latest sample until `now`, the robot is taken to have kept that twist.

        Raises:
            NoSafeMotion: naming the first limit that it breaks.
        """
        self.check_shape(motion)
        joined = continued(motion, twist, self.driving)
        if not only_brakes(joined, self.driving):
            if blindness := self.blindness():
                raise NoSafeMotion(blindness)
            times, twists = joined.time, joined.velocity
            _require(self.too_hard(times, twists[None]))
            if now > self.pose.time:
                times, twists = np.append(0, times + now - self.pose.time), np.vstack([twist, twists])
            _require(self.too_near(times, twists[None]))
        return joined

    def too_hard(self, times: Array, twists: Array, speed: float = 1.0) -> dict[str, Mask]:
        """For each limit on speed and acceleration, which of the motions (B, n, 2) break it."""
        limits, rates = self.driving, np.abs(np.diff(twists, axis=1)) / np.diff(times)[:, None]
        before, after = twists[:, :-1], twists[:, 1:]
        # Between two knots v ω is a parabola, which the control points of its Bézier form bound.
        middle = (before * after[..., ::-1]).mean(axis=-1)
        cornering = np.abs([before.prod(axis=-1), middle, after.prod(axis=-1)]).max(axis=0)
        shares = {
            "the speed is over its limit": np.abs(twists[..., 0]) / (speed * limits.speed),
            "the yaw rate is over its limit": np.abs(twists[..., 1]) / (speed * limits.yaw_rate),
            "the acceleration is over its cap": np.hypot(rates[..., 0], cornering) / limits.safe_acceleration,
            "the yaw acceleration is over its limit": rates[..., 1] / limits.yaw_acceleration,
        }
        return {problem: share.max(axis=1) > 1 + _ROUNDING for problem, share in shares.items()}

    def too_near(self, times: Array, twists: Array, reserve: float = 0.0) -> dict[str, Mask]:
        """For each bound on space, which of the motions (B, n, 2) could come within `reserve` metres of it."""
        driving, steps = self.driving, np.diff(times)
        positions, headings = self.roll_out(times, twists)
        paces = np.abs(twists)
        travel, turn = np.moveaxis(steps[:, None] * (paces[:, 1:] + paces[:, :-1]) / 2, -1, 0)
        turned = np.cumsum(turn, axis=1)
        strayed = np.cumsum(travel * (_SPEED_DOUBT + _TURN_DOUBT * (turned - turn / 2)), axis=1)

        speed, yaw_rate = twists[:, 1:, :1], twists[:, 1:, 1:]
        seconds = _COAST * (driving.command_timeout + _RESPONSE_TIME + np.abs(speed) / (2 * driving.braking))
        length, bend = speed * seconds, yaw_rate * seconds
        points = positions[..., None] + length * np.sinc(bend / math.tau) * np.exp(
            1j * (headings[..., None] + bend / 2)
        )
        strayed = strayed[..., None] + np.abs(length) * (
            _SPEED_DOUBT + _TURN_DOUBT * (turned[..., None] + abs(bend) / 2)
        )
        crept = strayed + _TURN_CREEP * (turned[..., None] + np.abs(bend))

        # The present position goes last, to be looked up with the rest.
        places = np.append(points, self.pose.recent.position[-1])
        rooms = {"the robot could leave the geofence": (self.inside_fence(places), crept)}
        if self.map:
            to_obstacle = self.map.to_obstacle(places) - driving.footprint - OBSTACLE_MARGIN
            rooms["the robot could touch an obstacle"] = to_obstacle, crept
            rooms["the robot could enter unscanned space"] = self.map.to_unscanned(places) - driving.footprint, strayed
        return {
            problem: (room[:-1].reshape(doubt.shape) - doubt).min(axis=(1, 2)) < min(reserve, room[-1]) - _ROUNDING
            for problem, (room, doubt) in rooms.items()
        }

    def roll_out(self, times: Array, twists: Array) -> tuple[Points, Array]:
        """Positions and headings (B, n − 1) after the first knot, if the robot did just as it was told from now."""
        travel, turn = np.moveaxis(np.diff(times)[:, None] * (twists[:, 1:] + twists[:, :-1]) / 2, -1, 0)
        headings = self.pose.recent.heading[-1] + np.cumsum(turn, axis=1)
        return self.pose.recent.position[-1] + np.cumsum(travel * np.exp(1j * (headings - turn / 2)), axis=1), headings


def _require(broken: dict[str, Mask]) -> None:
    for problem, found in broken.items():
        if found.any():
            raise NoSafeMotion(problem)
