"""Between messages and the core's types."""

from __future__ import annotations

import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from qoed_core.arrays import Array
from qoed_core.dynamics.noise import NoiseModel
from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Belief, Change
from qoed_core.exploration.base_settings import Waypoints
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.policy import Goal
from qoed_core.logs.scan import Scan
from qoed_core.robots.robot import Robot
from qoed_msgs import msg

_BILLION = 10**9
_SCAN_FIELDS = ("angle_min", "angle_increment", "range_min", "range_max")


def packed(values: Array) -> array.array[float]:
    """Row-major, in the one form that rclpy takes without checking each element."""
    return array.array("d", np.asarray(values, dtype=float).tobytes())


def nanoseconds(time: Time | Duration) -> int:
    return time.sec * _BILLION + time.nanosec


def stamp(time: int) -> Time:
    return Time(sec=time // _BILLION, nanosec=time % _BILLION)


def trajectory_message(motion: Motion) -> JointTrajectory:
    points = [
        JointTrajectoryPoint(
            positions=packed(motion.position[index]),
            velocities=packed(motion.velocity[index]),
            accelerations=packed(motion.acceleration[index]),
            time_from_start=Duration(sec=time // _BILLION, nanosec=time % _BILLION),
        )
        for index, time in enumerate(round(seconds * _BILLION) for seconds in motion.time.tolist())
    ]
    return JointTrajectory(joint_names=motion.axes, points=points)


def waypoints(trajectory: JointTrajectory) -> tuple[Array, Array, Array, Array]:
    """Times (n,), then positions, velocities and accelerations (n, J)."""
    parts = [(point.positions, point.velocities, point.accelerations) for point in trajectory.points]
    if {len(part) for point in parts for part in point} != {len(trajectory.joint_names)}:
        raise QoedError("A trajectory needs points, each with a position, velocity and acceleration for every joint.")
    position, velocity, acceleration = np.array(parts).swapaxes(0, 1)
    time = np.array([nanoseconds(point.time_from_start) / _BILLION for point in trajectory.points])
    return time, position, velocity, acceleration


def motion_of(trajectory: JointTrajectory) -> Motion:
    return Motion(tuple(trajectory.joint_names), *waypoints(trajectory))


def summary(trajectory: JointTrajectory) -> str:
    """For a person: its length, and the range that each axis's waypoints cover."""
    columns = zip(*(point.positions for point in trajectory.points), strict=False)
    axes = zip(trajectory.joint_names, columns, strict=False)
    ranges = ", ".join(f"{name} {min(values):.2f} to {max(values):.2f}" for name, values in axes)
    return f"{nanoseconds(trajectory.points[-1].time_from_start) / _BILLION:.1f} s; {ranges}"


def belief_message(belief: Belief, robot: Robot, critical: Sequence[int]) -> msg.ParameterBelief:
    return msg.ParameterBelief(
        last_sample=belief.last_sample,
        names=robot.space.names,
        units=[parameter.unit for parameter in robot.space.free],
        mean=packed(belief.mean),
        std=packed(belief.std),
        covariance=packed(belief.covariance),
        critical=[robot.space.names[index] for index in critical],
        channels=[channel.name for channel in robot.dynamics.channels],
        noise_variances=packed(belief.noise.variances),
        noise_correlation=packed(belief.noise.correlation),
        changes=[
            msg.Change(time=float(each.time), noticed=float(each.noticed), cause=each.cause, reopened=each.reopened)
            for each in belief.changes
        ],
    )


def belief_of(message: msg.ParameterBelief, robot: Robot) -> Belief:
    if tuple(message.names) != robot.space.names:
        raise QoedError("A belief names other parameters than this node has. Give all nodes the same robot and fix.")
    count, channels = len(message.names), len(message.channels)
    noise = NoiseModel(
        np.reshape(message.noise_variances, (channels, -1)), np.reshape(message.noise_correlation, (channels, channels))
    )
    changes = tuple(Change(each.time, each.noticed, each.cause, tuple(each.reopened)) for each in message.changes)
    covariance = np.reshape(message.covariance, (count, count))
    return Belief(np.array(message.mean), covariance, noise, message.last_sample, changes, np.array(message.std))


def scan_fields(scan: Scan) -> dict[str, Any]:
    """Those that a LaserScan shares with our own Scan message."""
    ranges = array.array("f", scan.ranges.astype(np.float32).tobytes())
    return {"ranges": ranges, **{name: float(getattr(scan, name)) for name in _SCAN_FIELDS}}


def scan_of(message: Any, time: float) -> Scan:
    return Scan(time, ranges=np.array(message.ranges, float), **{name: getattr(message, name) for name in _SCAN_FIELDS})


def points(places: Waypoints) -> list[Point]:
    return [Point(x=float(x), y=float(y)) for x, y in places]


def places_of(message: Sequence[Point]) -> Waypoints:
    return tuple((point.x, point.y) for point in message)


def goal_of(message: msg.RunStatus, defaults: Goal) -> Goal:
    """From a RunStatus or an Explore goal. Empty fields take the defaults."""
    return Goal(
        message.objective or defaults.objective,
        message.seconds or defaults.seconds,
        {each.parameter: each.half_width for each in message.tolerances} or defaults.tolerances,
        message.seed or defaults.seed,
        places_of(message.waypoints) or defaults.waypoints,
        message.watch or defaults.watch,
    )


def status_message(run_id: str, goal: Goal) -> msg.RunStatus:
    return msg.RunStatus(
        run_id=run_id,
        objective=goal.objective,
        seconds=float(goal.seconds),
        tolerances=[msg.Tolerance(parameter=name, half_width=width) for name, width in goal.tolerances.items()],
        seed=goal.seed,
        waypoints=points(goal.waypoints),
        watch=goal.watch,
        last_sample=-np.inf,
    )
