"""What the nodes behind the gateway do alike: follow its runs, and tell it how they are."""

from __future__ import annotations

import math
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.subscription import Subscription

from qoed_core.errors import QoedError
from qoed_core.exploration.policy import Goal
from qoed_msgs.msg import Heartbeat, Observations, RunStatus
from qoed_ros import topics
from qoed_ros.conversion import goal_of
from qoed_ros.stack import GATEWAY
from qoed_ros.stack_node import TICK, StackNode


class Worker(StackNode):
    """Callbacks only take messages in. `act` runs when none is waiting, so it never works from stale ones.

    Attributes:
        status: the gateway's latest.
        run_id: the run that this node is prepared for.
        newest: the time of the latest sample that it has taken in.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.status = RunStatus()
        self.run_id, self.newest = "", -math.inf
        self.heartbeat = Heartbeat(node=name)
        self._followed: dict[topics.Topic, Subscription] = {}
        self._took_a_message = False
        self._heartbeats = self.advertise(topics.HEARTBEAT)
        self.listen(topics.STATUS, self._on_status)
        self.follow(topics.OBSERVATIONS, self._on_observations)

    def prepare(self, goal: Goal) -> None:
        """Forget the last run, and make ready for a new one."""
        raise NotImplementedError

    def resume(self, goal: Goal) -> float | None:
        """Make ready for a run that is under way, and return the last sample that is dealt with. None if it cannot."""
        return None

    def observe(self, message: Observations) -> None:
        raise NotImplementedError

    def act(self) -> None:
        """Do the work that is due in the present run."""
        raise NotImplementedError

    def release(self) -> None:
        """Called when a run is over, however it ended."""

    def follow(self, topic: topics.Topic, callback: Callable[[Any], None]) -> None:
        """Listen to the present run's messages only."""

        def take(message: Any) -> None:
            self._took_a_message = True
            if self._working and message.run_id == self.run_id:
                self._attempt(lambda: callback(message))

        self._followed[topic] = self.create_subscription(topic.type, topic.name, take, topic.qos)

    def spin(self, executor: SingleThreadedExecutor) -> None:
        beating = threading.Thread(target=self._beat, daemon=True)
        beating.start()
        while self.exit_code is None:
            executor.spin_once()
            quiet_turns = 0
            while quiet_turns < 2:  # One turn can be the timer's.
                self._took_a_message = False
                executor.spin_once(timeout_sec=0)
                quiet_turns = 0 if self._took_a_message else quiet_turns + 1
            self._step()
        beating.join()

    @property
    def _working(self) -> bool:
        return bool(self.run_id) and not self.heartbeat.failure

    def _step(self) -> None:
        running = self.status.phase not in (RunStatus.IDLE, RunStatus.FINISHED)
        orphaned = GATEWAY in self.watchdog.silent
        if self.run_id and (orphaned or not running or self.status.run_id != self.run_id):
            self.run_id = ""
            self._attempt(self.release)
        if orphaned and running:
            self.get_logger().error("The gateway has fallen silent.")
            self.exit_code = 1
        elif (self.interrupted and not self.run_id) or (orphaned and self.single_run):
            self.exit_code = 0
        elif self._working:
            self._attempt(self.act)
            self.heartbeat.last_sample = self.newest
        elif self.status.phase == RunStatus.PREPARING and not self.run_id and self._peers_found():
            self.heartbeat = Heartbeat(node=self.get_name())
            self.run_id, self.newest = self.status.run_id, -math.inf
            self._attempt(lambda: self.prepare(goal_of(self.status, Goal())))
            self.heartbeat.run_id = self.run_id
        elif running and not self.run_id and self.status.phase != RunStatus.PREPARING:
            self._rejoin()

    def _rejoin(self) -> None:
        """Subscribing afresh brings the messages that the publishers still hold, which were passed over until now."""
        if (newest := self.resume(goal_of(self.status, Goal()))) is None:
            return
        self.run_id, self.newest = self.status.run_id, newest
        self.heartbeat = Heartbeat(node=self.get_name(), run_id=self.run_id, last_sample=newest)
        for topic, old in self._followed.items():
            self.destroy_subscription(old)
            self._followed[topic] = self.create_subscription(topic.type, topic.name, old.callback, topic.qos)

    def _peers_found(self) -> bool:
        return all(self.count_publishers(topic.name) for topic in self._followed)

    def _attempt(self, work: Callable[[], None]) -> None:
        """A failure ends the run, not the process, and reaches the user through the gateway."""
        try:
            work()
        except Exception as error:
            if not isinstance(error, QoedError | OSError):
                self.get_logger().error(traceback.format_exc())
            elif not self.run_id:  # The gateway no longer listens.
                self.get_logger().error(str(error))
            self.heartbeat.failure = str(error) or repr(error)

    def _on_status(self, status: RunStatus) -> None:
        self._took_a_message, self.status = True, status
        self.watchdog.heard(GATEWAY)

    def _on_observations(self, message: Observations) -> None:
        self.observe(message)
        self.newest = max(self.newest, message.time[-1])

    def _beat(self) -> None:
        while self.exit_code is None:
            self.heartbeat.leaving = self.interrupted
            self._heartbeats.publish(self.heartbeat)
            time.sleep(TICK)
