"""What every sim bridge does alike: keep simulated time, and tell the recorder the truth."""

from __future__ import annotations

import math
import time

import numpy as np
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from qoed_core.errors import QoedError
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
_LOCKSTEP_BACKLOG, _POLICY_BACKLOG = 1.0, 0.3  # s, the same in lockstep, and for the policy then
_LONGEST_HOLD = 0.5  # s of real time, after which one step is made anyway, so that lost samples cannot stall it
_NOTICE = 2.0  # s of real time that an interrupted bridge waits for the gateway to start braking


class Bridge(StackNode):
    """Simulated time runs at `speed`, but waits for the nodes, so that on a busy computer it only slows down.

    A stand-in waits for nothing, stamps by the wall clock and publishes neither a clock nor the truth.

    Attributes:
        epoch: the simulator's time zero, in nanoseconds since 1970.
        lockstep: whether each step waits for the gateway's answer to the last, as it must if commands are streamed.
    """

    lockstep = False

    def __init__(self, name: str) -> None:
        super().__init__(name, _TICK)
        if not self.settings.sim:
            raise QoedError("A simulated driver runs only with sim:=true, so that no real robot can hear it.")
        self.simulator: Simulator = self.robot.simulator(self.settings.seed, self.settings.scene or None)
        self.epoch = time.time_ns()
        self._status = RunStatus()
        self._stepped = self._due = self._started = time.monotonic()
        self._exit_at = math.inf
        self.create_subscription(String, topics.INJECT, self._on_inject, 10)
        if not self.settings.stand_in:
            self._clock_publisher = self.create_publisher(Clock, "clock", 1)
            self._truths = self.advertise(topics.TRUTH)
            self._told: dict[str, float] = {}
            self._tell_truth()
            self.listen(topics.STATUS, self._on_status)

    def advance(self, seconds: float) -> None:
        """Run the simulator on, and send its samples out as the driver would."""
        raise NotImplementedError

    def inject(self, fault: str) -> None:
        """Make the robot or its driver fail in the named way."""
        raise NotImplementedError

    @property
    def _simulated_time(self) -> int:
        return self.epoch + round(self.simulator.time * 1e9)

    def tick(self) -> None:
        now = time.monotonic()
        if self.interrupted or (self.single_run and self.watchdog.silent):
            self._exit_at = min(self._exit_at, now + _NOTICE)
            braking = self._status.phase == RunStatus.STOPPING and not self.watchdog.silent
            if not braking and (self._status.phase != RunStatus.EXPLORING or now >= self._exit_at):
                self.exit_code = 0
        if self.settings.stand_in:
            self._step(min(now - self._started - self.simulator.time, _BACKLOG))
        else:
            self._catch_up(now)

    def _catch_up(self, now: float) -> None:
        self._due = max(self._due, now - _LEAD / self.settings.speed - _TICK)
        while self._due <= now and (not self._ahead() or now >= self._stepped + _LONGEST_HOLD):
            self._due, self._stepped = self._due + _STEP / self.settings.speed, now
            self._step(_STEP)
            self._clock_publisher.publish(Clock(clock=stamp(self._simulated_time)))
            self._tell_truth()

    def _tell_truth(self) -> None:
        """Again whenever a scene's fault has changed it."""
        if (truth := self.simulator.truth) != self._told:
            self._told = dict(truth)
            self._truths.publish(Truth(names=list(truth), values=packed(np.array([*truth.values()]))))

    def _step(self, seconds: float) -> None:
        fault = self.simulator.fault
        self.advance(seconds)
        if self.simulator.fault != fault:
            self.get_logger().error(f"The robot stopped itself: {self.simulator.fault}.")

    def _on_inject(self, message: String) -> None:
        try:
            self.inject(message.data)
        except QoedError as error:
            self.get_logger().error(str(error))

    def _ahead(self) -> bool:
        status = self._status
        lead = (self._simulated_time - nanoseconds(status.received_until)) / 1e9
        behind = status.backlog > _BACKLOG
        if self.lockstep:
            behind = status.backlog > _LOCKSTEP_BACKLOG or status.policy_backlog > _POLICY_BACKLOG
        waiting = status.phase == RunStatus.WRITING or (status.phase == RunStatus.EXPLORING and behind)
        return not self.watchdog.silent and (waiting or lead > (0 if self.lockstep else _LEAD))

    def _on_status(self, status: RunStatus) -> None:
        self._status = status
        self.watchdog.heard(GATEWAY)
        if self.lockstep:
            self._catch_up(time.monotonic())
