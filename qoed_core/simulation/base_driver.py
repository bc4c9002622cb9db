"""What lies between `cmd_vel` and the drives of a Clearpath base, and its odometry."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array
from qoed_core.errors import UnknownName
from qoed_core.exploration.base_motion import wheel_speeds

CONTROL_PERIOD = 0.02  # s
MUX_PRIORITIES = {"rc_teleop/cmd_vel": 12, "joy_teleop/cmd_vel": 10, "twist_marker_server/cmd_vel": 8, "cmd_vel": 1}
MUX_TIMEOUT = 0.5  # s
_DEAD_BAND = 0.01  # rad/s
_ROLLING_WINDOW = 10


class TwistMux:
    """`twist_mux`: it passes a message on or drops it, and never sends one of its own.

    Attributes:
        locked: the emergency stop. Commands that still arrive take effect again as soon as it is released.
    """

    def __init__(self) -> None:
        self.locked = False
        self._heard = dict.fromkeys(MUX_PRIORITIES, -math.inf)

    def passes(self, topic: str, now: float) -> bool:
        """Note a message on this input, and say whether it goes on to the controller."""
        if topic not in MUX_PRIORITIES:
            raise UnknownName("input of the mux", topic, MUX_PRIORITIES)
        self._heard[topic] = now
        active = [MUX_PRIORITIES[name] for name, heard in self._heard.items() if now - heard <= MUX_TIMEOUT]
        return not self.locked and MUX_PRIORITIES[topic] == max(active)


@dataclass(frozen=True)
class ControllerLimits:
    """Each for (linear, angular). The defaults are a Jackal's on Humble."""

    speed: tuple[float, float] = (2.0, 4.0)
    acceleration: tuple[float, float] = (20.0, 25.0)


class DiffDriveController:
    """`diff_drive_controller`. `separation` is the track times its multiplier."""

    def __init__(self, radius: float, separation: float, timeout: float, limits: ControllerLimits) -> None:
        self._radius, self._separation, self._timeout = radius, separation, timeout
        self._top, self._step = np.array(limits.speed), CONTROL_PERIOD * np.array(limits.acceleration)
        self._wanted = self._twist = np.zeros(2)
        self._stamp = -math.inf

    def command(self, twist: Array, now: float, stamp: float = 0.0) -> None:
        """A zero stamp means now. A command that is older than the timeout, or not finite, is ignored."""
        stamp = stamp or now
        if now - stamp < self._timeout and np.isfinite(twist).all():
            self._wanted, self._stamp = np.minimum(np.maximum(twist, -self._top), self._top), stamp

    def update(self, now: float) -> Array:
        """Left and right wheel speeds for the next `CONTROL_PERIOD`."""
        change = (now - self._stamp <= self._timeout) * self._wanted - self._twist
        self._twist = self._twist + np.minimum(np.maximum(change, -self._step), self._step)
        speeds = wheel_speeds(self._twist, self._radius, self._separation)
        return speeds if np.abs(speeds).max() >= _DEAD_BAND else np.zeros(2)


class Odometry:
    """`platform/odom`: the encoders alone, through the controller's radius and separation. Slip goes unseen.

    Attributes:
        pose: x, y and yaw.
    """

    def __init__(self, radius: float, separation: float) -> None:
        self._to_twist = radius * np.array([[0.5, 0.5], [-1 / separation, 1 / separation]])
        self.pose, self._travel = np.zeros(3), np.zeros(2)
        self._twists = deque([np.zeros(2)], maxlen=_ROLLING_WINDOW)

    @property
    def twist(self) -> Array:
        """A rolling mean, which lags by about 0.1 s."""
        return np.mean(self._twists, axis=0)

    def update(self, travel: Array) -> None:
        """Take the left and right wheels' angles, once each `CONTROL_PERIOD`."""
        distance, turn = step = self._to_twist @ (travel - self._travel)
        heading = self.pose[2] + turn / 2
        self.pose = self.pose + np.array([distance * math.cos(heading), distance * math.sin(heading), turn])
        self._travel = travel.copy()
        self._twists.append(step / CONTROL_PERIOD)
