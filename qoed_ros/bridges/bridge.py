"""What every sim bridge does alike: keep simulated time, and tell the recorder the truth."""

from __future__ import annotations

import math
import time

import numpy as np
from rosgraph_msgs.msg import Clock

from qoed_core.logs.log import Log
from qoed_core.simulation.simulator import Simulator
from qoed_msgs.msg import RunStatus, Truth
from qoed_ros import topics
from qoed_ros.conversion import nanoseconds, packed, stamp
from qoed_ros.stack import GATEWAY
from qoed_ros.stack_node import StackNode

_TICK = 0.01  # s of real time
_STEP = 0.02  # s
_LEAD = 0.1  # s that the robot may be ahead of the gateway
_BACKLOG = 0.5  # s that the slowest node may be behind the gateway
_LONGEST_HOLD = 0.5  # s of real time, after which one step is made anyway, so that lost samples cannot stall it
_NOTICE = 2.0  # s of real time that an interrupted bridge waits for the gateway to start braking


class Bridge(StackNode):
    """Simulated time runs at `speed`, but waits for the nodes, so that on a busy computer it only slows down."""

    def __init__(self, name: str) -> None:
        super().__init__(name, _TICK)
        self.simulator: Simulator = self.robot.simulator(self.settings.seed)
        self._epoch = time.time_ns()
        self._status = RunStatus()
        self._stepped = self._due = time.monotonic()
        self._exit_at = math.inf
        self._clock_publisher = self.create_publisher(Clock, "clock", 1)
        truth = self.simulator.truth
        self.advertise(topics.TRUTH).publish(Truth(names=list(truth), values=packed(np.array([*truth.values()]))))
        self.listen(topics.STATUS, self._on_status)

    def publish(self, log: Log) -> None:
        """Send these samples out as the driver would."""
        raise NotImplementedError

    def on_clock(self, seconds: float) -> int:
        """A simulator's time in nanoseconds since 1970, as a driver stamps it."""
        return self._epoch + round(seconds * 1e9)

    def tick(self) -> None:
        now = time.monotonic()
        if self.interrupted or (self.single_run and self.watchdog.silent):
            self._exit_at = min(self._exit_at, now + _NOTICE)
            braking = self._status.phase == RunStatus.STOPPING and not self.watchdog.silent
            if not braking and (self._status.phase != RunStatus.EXPLORING or now >= self._exit_at):
                self.exit_code = 0
        self._due = max(self._due, now - _LEAD / self.settings.speed - _TICK)
        while self._due <= now and (not self._ahead() or now >= self._stepped + _LONGEST_HOLD):
            self._due, self._stepped = self._due + _STEP / self.settings.speed, now
            fault = self.simulator.fault
            self.publish(self.simulator.advance(_STEP))
            self._clock_publisher.publish(Clock(clock=stamp(self.on_clock(self.simulator.time))))
            if self.simulator.fault != fault:
                self.get_logger().error(f"The robot stopped itself: {self.simulator.fault}.")

    def _ahead(self) -> bool:
        status = self._status
        lead = (self.on_clock(self.simulator.time) - nanoseconds(status.received_until)) / 1e9
        waiting = status.phase == RunStatus.WRITING or (
            status.phase == RunStatus.EXPLORING and status.backlog > _BACKLOG
        )
        return waiting or lead > _LEAD

    def _on_status(self, status: RunStatus) -> None:
        self._status = status
        self.watchdog.heard(GATEWAY)
