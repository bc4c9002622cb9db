"""A simulated wheeled base, from `cmd_vel` to its sensors' messages."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from qoed_core.arrays import Array
from qoed_core.exploration.base_motion import twists_at, wheel_speeds
from qoed_core.exploration.base_settings import Driving
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.policy import Goal
from qoed_core.logs.log import Log
from qoed_core.logs.scan import Scan
from qoed_core.parameters.space import ParameterSpace
from qoed_core.simulation.base_body import BaseBody
from qoed_core.simulation.base_driver import CONTROL_PERIOD, ControllerLimits, DiffDriveController, Odometry, TwistMux
from qoed_core.simulation.base_scenes import Scene
from qoed_core.simulation.base_sensors import SCAN_PERIOD, SIGNALS, BaseSensors, scan_trees
from qoed_core.simulation.simulator import Simulator

_KEPT_SCANS = 20


@dataclass(frozen=True)
class Platform:
    """What a base is built and configured with.

    Attributes:
        wheel_radius, separation: as its controller takes them to be.
        outline: half its length and half its width.
        streams: those of `base_sensors.STREAMS` that it has.
    """

    wheel_radius: float
    separation: float
    voltage: float
    outline: tuple[float, float]
    streams: tuple[tuple[str, ...], ...]
    scanner: bool
    driving: Driving


def draw_base(space: ParameterSpace, rng: np.random.Generator) -> dict[str, float]:
    """Every parameter by name: the free ones from their priors, mirrored at their lower limits.

    The simulated robot has no late encoders and no soft ground, so those two are zero.
    """
    values = space.prior + space.prior_std * rng.standard_normal(len(space))
    return space.by_name(np.maximum(values, 2 * space.lower - values)) | {"encoders.delay": 0.0, "ground.drag": 0.0}


class SimulatedBase(Simulator):
    """Drive it with `send`, or as a driver is driven: with `command` and `mux.locked`.

    Attributes:
        body: the true state, for judging a run.
        tree_gap: the least distance so far between its outline and a trunk. At zero it has touched one.
    """

    def __init__(
        self, xml: str, truth: dict[str, float], platform: Platform, scene: Scene, rng: np.random.Generator
    ) -> None:
        self.time, self.truth, self.fault, self.scene, self.tree_gap = 0.0, dict(truth), None, scene, math.inf
        self.platform, self._xml, self._coming = platform, xml, scene.fault
        self.body = BaseBody(xml, self.truth, platform.voltage, scene)
        self.mux, self.odometry = TwistMux(), Odometry(platform.wheel_radius, platform.separation)
        self._controller = DiffDriveController(
            platform.wheel_radius, platform.separation, platform.driving.command_timeout, ControllerLimits()
        )
        sensor_rng, self._scan_rng = rng.spawn(2)
        self._sensors = BaseSensors(platform.streams, sensor_rng)
        self._scans: deque[Scan] = deque(maxlen=_KEPT_SCANS)
        self._stream: deque[Array] = deque()
        self._ticks = 0

    def task(self, goal: Goal) -> Goal:
        return replace(goal, waypoints=goal.waypoints or self.scene.waypoints, watch=goal.watch or bool(self._coming))

    def command(self, twist: Array, topic: str = "cmd_vel", stamp: float = 0.0) -> bool:
        """A twist arrives on an input of the mux, stamped on this clock or with zero. Returns whether it passed."""
        if passed := self.mux.passes(topic, self.time):
            self._controller.command(twist, self.time, stamp)
        return passed

    def send(self, motion: Motion) -> None:
        """Publish the motion's twists on `cmd_vel`, one each `CONTROL_PERIOD`."""
        self._stream = deque(twists_at(motion, np.arange(0, motion.duration + CONTROL_PERIOD, CONTROL_PERIOD)))

    def advance(self, seconds: float) -> Log:
        """Runs for the nearest whole number of `CONTROL_PERIOD`s, and at least one."""
        time = CONTROL_PERIOD * (self._ticks + np.arange(max(round(seconds / CONTROL_PERIOD), 1), dtype=float))
        return self._sensors.read(time, np.array([self._tick() for _ in time]))

    def take_scans(self) -> list[Scan]:
        scans = list(self._scans)
        self._scans.clear()
        return scans

    def noise_free(self, twists: Array) -> Log:
        """What this robot as it is now would truly do from rest on level ground, under a twist each period (n, 2)."""
        body, rows = BaseBody(self._xml, self.truth, self.platform.voltage, Scene()), []
        for commands in wheel_speeds(twists, self.platform.wheel_radius, self.platform.separation):
            rows.append([*commands, *body.read()])
            body.run(commands)
        return Log(CONTROL_PERIOD * np.arange(len(rows), dtype=float), SIGNALS, np.array(rows))

    def _tick(self) -> list[float]:
        if self._coming and self.time >= (fault := self._coming).time:
            self.truth[fault.parameter], self._coming = fault.scale * self.truth[fault.parameter] + fault.shift, None
        if self._stream:
            self.command(self._stream.popleft())
        commands = self._controller.update(self.time)
        row = [*commands, *self.body.read()]
        if self.platform.scanner and self._ticks % round(SCAN_PERIOD / CONTROL_PERIOD) == 0:
            mounting = self.platform.driving.scanner
            self._scans.append(scan_trees(self.time, self.body.pose, mounting, self.scene.trees, self._scan_rng))
        self.body.run(commands * (not self.mux.locked))  # The stop button halts the drives, unknown to the controller.
        self.odometry.update(self.body.travel)
        self._ticks += 1
        self.time = CONTROL_PERIOD * self._ticks
        self._judge()
        return row

    def _judge(self) -> None:
        if len(trees := self.scene.trees):
            x, y, yaw = self.body.pose
            centres = (trees[:, 0] - x + 1j * (trees[:, 1] - y)) * np.exp(-1j * yaw)
            beyond = np.maximum(np.abs([centres.real, centres.imag]).T - self.platform.outline, 0)
            self.tree_gap = min(self.tree_gap, float((np.hypot(*beyond.T) - trees[:, 2]).min()))
        if self.tree_gap <= 0:
            self.fault = self.fault or "it touched a tree"
        if not self.body.upright:
            self.fault = self.fault or "it tipped over"
