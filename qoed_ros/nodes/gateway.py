"""The only node that talks to the driver. It serves the Explore action, and trusts no motion."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from qoed_core.errors import QoedError
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import Stop, resolve_tolerances
from qoed_core.results.run_folder import REPORT
from qoed_core.safety.batching import BATCH_SECONDS
from qoed_msgs.action import Explore
from qoed_msgs.msg import DynamicsModel, Heartbeat, Motion, ParameterBelief, RunStatus
from qoed_ros import topics
from qoed_ros.conversion import belief_of, goal_of, stamp
from qoed_ros.drivers.choice import connect
from qoed_ros.nodes.run import DRIVER, INTERRUPTED, Run
from qoed_ros.stack import GATEWAY
from qoed_ros.stack_node import StackNode, run_node

_CANCELLED = Stop("cancelled", "The goal was cancelled.")
_FEEDBACK_PERIOD = 0.5  # s of real time
_FAREWELL = 0.5  # s of real time, for the last status and the result to arrive


class Gateway(StackNode):
    def __init__(self) -> None:
        super().__init__(GATEWAY)
        self._run: Run | None = None
        self._status = RunStatus()
        self._goal_handle: Any = None
        self._goal_accepted = False
        self._newest = self._announced = 0
        self._next_feedback, self._exit_at = 0.0, math.inf
        self._outcome = 0
        self._observations, self._statuses = self.advertise(topics.OBSERVATIONS), self.advertise(topics.STATUS)
        self._driver = connect(self, self.robot, self._on_sample)
        self.listen(topics.HEARTBEAT, self._on_heartbeat)
        self.listen(topics.BELIEF, self._on_belief)
        self.listen(topics.MODEL, self._on_model)
        self.listen(topics.MOTION, self._on_motion)
        self._server = ActionServer(
            self, Explore, topics.EXPLORE, self._execute, goal_callback=self._on_goal, cancel_callback=self._on_cancel
        )
        if self.single_run:
            self._begin(self.settings.goal())

    def tick(self) -> None:
        now = time.monotonic()
        if run := self._run:
            if self.interrupted:
                run.halt(INTERRUPTED)
            run.advance(self.watchdog.silent)
            if run.status.phase == RunStatus.FINISHED:
                self._end(run)
            elif self._goal_handle and now >= self._next_feedback:
                self._next_feedback = now + _FEEDBACK_PERIOD
                feedback = Explore.Feedback(
                    phase=run.status.phase,
                    robot_seconds=max(run.status.last_sample, 0.0),
                    motions=run.status.motions,
                    prediction_error=run.prediction_error,
                )
                self._goal_handle.publish_feedback(feedback)
        elif self.interrupted or self.single_run:
            self._exit_at = min(self._exit_at, now + _FAREWELL)
            if now >= self._exit_at:
                self.exit_code = self._outcome
        self._announce()

    def _begin(self, goal: Goal) -> Run:
        self._run = Run(goal, self._driver, self._observations.publish)
        self._status, self._ended = self._run.status, Future(executor=self.executor)
        self.get_logger().info(
            f"Exploring {self.robot.profile.name} by {goal.objective}, for up to {goal.seconds:g} s."
        )
        return self._run

    def _end(self, run: Run) -> None:
        status, logger = run.status, self.get_logger()
        if dropped := self._driver.dropped + run.dropped:
            logger.warning(f"{dropped} of the driver's messages were unusable, repeated or out of order.")
        if run.succeeded or status.stop_reason in (INTERRUPTED.reason, _CANCELLED.reason):
            logger.info(f"{status.stop_reason}: {status.stop_detail}")
        else:
            logger.error(f"{status.stop_reason}: {status.stop_detail}")
            self._outcome = int(self.single_run)
        if status.run_folder:
            logger.info(f"Report: {status.run_folder}/{REPORT}")
        self._run, self._driver.dropped = None, 0
        self._ended.set_result(None)

    def _announce(self) -> None:
        self._status.received_until, self._announced = stamp(self._newest), self._newest
        self._statuses.publish(self._status)

    def _on_goal(self, request: Explore.Goal) -> GoalResponse:
        if self._run or self._goal_accepted or self.interrupted or self.single_run:
            self.get_logger().warning("A goal was rejected, since a run is under way or the stack is exiting.")
            return GoalResponse.REJECT
        self._goal_accepted = True
        return GoalResponse.ACCEPT

    def _on_cancel(self, handle: Any) -> CancelResponse:
        if self._run:
            self._run.halt(_CANCELLED)
        return CancelResponse.ACCEPT

    async def _execute(self, handle: Any) -> Explore.Result:
        """A goal that cannot be used is aborted, not rejected, since a rejection can give no reason."""
        try:
            goal = goal_of(handle.request, self.settings.goal())
            resolve_tolerances(self.robot.space, goal.tolerances)
        except QoedError as error:
            self._goal_accepted = False
            handle.abort()
            return Explore.Result(stop_reason="bad_goal", stop_detail=str(error))
        run, self._goal_handle = self._begin(goal), handle
        if handle.is_cancel_requested:
            run.halt(_CANCELLED)
        await self._ended
        self._goal_handle, self._goal_accepted = None, False
        if run.succeeded:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return Explore.Result(
            stop_reason=run.status.stop_reason,
            stop_detail=run.status.stop_detail,
            robot_seconds=max(run.status.last_sample, 0.0),
            run_folder=run.status.run_folder,
        )

    def _on_sample(self, time: int, row: Sequence[float]) -> None:
        self.watchdog.heard(DRIVER)
        self._newest = time
        if self._run:
            self._run.on_sample(time, row)
        if time >= self._announced + BATCH_SECONDS * 1e9:
            self._announce()

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        self.watchdog.heard(heartbeat.node)
        if self._run:
            self._run.on_heartbeat(heartbeat)

    def _on_belief(self, message: ParameterBelief) -> None:
        if run := self._run_of(message):
            try:
                run.dispatcher.believe(belief_of(message, self.robot))
            except ValueError as error:
                run.halt(Stop("node_lost", f"The estimator's belief cannot be used: {error}"))

    def _on_model(self, message: DynamicsModel) -> None:
        if run := self._run_of(message):
            run.prediction_error = message.prediction_error

    def _on_motion(self, message: Motion) -> None:
        if run := self._run_of(message):
            run.on_motion(message)

    def _run_of(self, message: Any) -> Run | None:
        return self._run if message.run_id == self._status.run_id else None


def main() -> int:
    return run_node(Gateway)
