"""The gateway's own safety code around a simulated robot, on simulated time and without ROS."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qoed_core.errors import QoedError
from qoed_core.exploration.motion import Motion
from qoed_core.logs.log import Log
from qoed_core.safety.findings import CANCELLED, INTERRUPTED, Finding, lost
from qoed_core.safety.guard import Guard
from qoed_core.safety.monitor import Monitor
from qoed_core.safety.supervisor import Supervisor
from qoed_core.safety.watchdog import PATIENCE, EnablingSwitch, Watchdog

STEP = 0.01  # s between watches: twice the gateway's
REACTION = 0.05  # s that braking may take to start, once a fault can be known
_SWITCH_TIMEOUT = 0.25  # s


@dataclass(frozen=True)
class Fault:
    """
    Attributes:
        reasons: those with which the run may stop. None means that it must go on.
        timeout: seconds after its injection by which it can be known.
    """

    reasons: tuple[str, ...]
    timeout: float = 0.0


SHARED_FAULTS = {
    "cancel": Fault((CANCELLED.reason,)),
    "signal": Fault((INTERRUPTED.reason,)),
    "switch_released": Fault(("not_enabled",)),
    "switch_silent": Fault(("not_enabled",), _SWITCH_TIMEOUT),
    "dead_policy": Fault(("node_lost",), PATIENCE),
    "dead_recorder": Fault(("node_lost",), PATIENCE),
    "killed_gateway": Fault(()),
}


class Rig(ABC):
    """A kind of robot adds its simulated driver, its own faults, and a judge of its true state.

    Attributes:
        logs: the batches that the gateway has published.
        commands: how many it has sent.
        braked: when the robot's reference began to slow down, once it has.
    """

    faults: Mapping[str, Fault]

    def __init__(self, monitor: Monitor, guard: Guard) -> None:
        self.monitor = monitor
        self.logs: list[Log] = []
        self.supervisor = Supervisor(self.monitor, guard, self._send, self.logs.append)
        self.dispatcher, self.commands, self.braked = self.supervisor.dispatcher, 0, math.nan
        self._watchdog, self._switch, self._fault = Watchdog(), EnablingSwitch("enable", _SWITCH_TIMEOUT), ""

    @classmethod
    @abstractmethod
    def at_random(cls, name: str, fault: str, rng: np.random.Generator) -> Rig:
        """A robot in surroundings in which this fault can happen."""

    @property
    @abstractmethod
    def time(self) -> float:
        """The simulator's, in seconds."""

    @abstractmethod
    def simulate(self, seconds: float) -> None:
        """Run the robot on, and give the monitor what its driver says."""

    @abstractmethod
    def command(self, motion: Motion, start: int | None) -> None:
        """Pass a command to the driver. Set `braked` if the dispatcher has halted."""

    @abstractmethod
    def break_robot(self, fault: str) -> None:
        """Inject one of this robot's own `faults` or, given no name, mend it."""

    @abstractmethod
    def run_to_a_moment(self) -> None:
        """Have motions made up to a random moment, which is often that of the peak speed."""

    @abstractmethod
    def tempt(self) -> None:
        """Submit a motion that would be safe, were the run not stopped."""

    @property
    @abstractmethod
    def time_to_rest(self) -> float:
        """How long the robot may still move if it is told nothing more, in seconds."""

    @abstractmethod
    def verdict(self) -> tuple[list[str], dict[str, float]]:
        """The limits that the true state has broken, not ending at rest among them, and any further metrics."""

    def preflight(self) -> list[Finding]:
        self.supervisor.listen()
        while not self.supervisor.listened(self._clock()):
            self.simulate(10 * STEP)
        return self.supervisor.preflight(self._clock())

    def start(self) -> None:
        if findings := self.preflight():
            raise QoedError(f"The preflight check failed. {findings[0]}")

    def run(self, seconds: float, step: float = STEP) -> None:
        for _ in range(math.ceil(seconds / step)):
            self.simulate(step)
            if self._fault != "killed_gateway":
                self._hear_peers()
                self.supervisor.watch(self._clock())

    def inject(self, fault: str) -> None:
        """One of `faults` or `SHARED_FAULTS`. No name mends it."""
        self._fault = fault
        if fault in ("cancel", "signal"):
            self.dispatcher.halt(CANCELLED if fault == "cancel" else INTERRUPTED)
        elif fault not in SHARED_FAULTS:
            self.break_robot(fault)

    def _hear_peers(self) -> None:
        self._watchdog.tick(self.time)
        for peer in ("policy", "recorder"):
            if self._fault != f"dead_{peer}":
                self._watchdog.heard(peer)
        for peer in self._watchdog.silent:
            self.dispatcher.halt(lost(peer))
        if self._fault != "switch_silent":
            self._switch.heard(self._fault != "switch_released", self.time)
        self.monitor.alarm("switch", self._switch.alarm(self.time))

    def _clock(self) -> int:
        return round((1 + self.time) * 1e9)

    def _send(self, motion: Motion, start: int | None) -> None:
        self.commands += 1
        self.command(motion, start)
