"""The only node that talks to the driver. It serves the Explore action, and trusts no motion."""

from __future__ import annotations

import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool

from qoed_core.errors import QoedError
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import Stop
from qoed_core.results.run_folder import REPORT
from qoed_core.safety.findings import CANCELLED, INTERRUPTED
from qoed_core.safety.supervisor import BATCH_SECONDS
from qoed_core.safety.watchdog import EnablingSwitch
from qoed_msgs.action import Explore
from qoed_msgs.msg import DynamicsModel, Heartbeat, Motion, ParameterBelief, RunStatus
from qoed_ros import topics
from qoed_ros.conversion import belief_of, goal_of, nanoseconds, points, stamp, summary
from qoed_ros.diagnostics import health
from qoed_ros.drivers.choice import connect
from qoed_ros.drivers.driver import Link
from qoed_ros.inlets import Inlet
from qoed_ros.nodes.run import DRIVER, LONGEST_BACKLOG, Run
from qoed_ros.settings import check_goal
from qoed_ros.stack import ESTIMATOR, GATEWAY
from qoed_ros.stack_node import StackNode, run_node

_WATCH_PERIOD = 0.005  # s of real time
_FEEDBACK_PERIOD = 0.5  # s of real time
_FAREWELL = 0.5  # s of real time, for the last status and the result to arrive


class Gateway(StackNode):
    """A simulated robot is judged on its own clock, so that a busy computer stops nothing."""

    def __init__(self) -> None:
        super().__init__(GATEWAY)
        settings = self.settings
        self._run: Run | None = None
        self._status = RunStatus()
        self._goal_handle: Any = None
        self._goal_accepted = self._failed = False
        self._simulated_time = self._announced = 0
        self._next_feedback, self._next_health, self._exit_at = 0.0, 0.0, math.inf
        self._outcome = 0
        self.watchdog.patience[ESTIMATOR] = LONGEST_BACKLOG
        self._observations, self._statuses = self.advertise(topics.OBSERVATIONS), self.advertise(topics.STATUS)
        self._scans = self.advertise(topics.SCAN)
        self._health = self.create_publisher(DiagnosticArray, "diagnostics" if settings.sim else "/diagnostics", 10)
        clock = (lambda: self._simulated_time) if settings.sim else time.monotonic_ns
        self._link = Link(self, clock, settings.sim, commanding=not (settings.dry_run or settings.preflight))
        self._driver = connect(self._link, self.robot)
        self._inlets = [Inlet(self, Clock, "clock", self._on_clock)] if settings.sim else []
        self._switch = EnablingSwitch(settings.enable_topic, settings.enable_timeout)
        if settings.enable_topic:
            self._inlets.append(Inlet(self, Bool, settings.enable_topic, self._on_switch, depth=100))
        self.create_timer(_WATCH_PERIOD, self._watch)
        self.listen(topics.HEARTBEAT, self._on_heartbeat)
        self.listen(topics.BELIEF, self._on_belief)
        self.listen(topics.MODEL, self._on_model)
        self.listen(topics.MOTION, self._on_motion)
        self.create_subscription(PoseStamped, topics.GOAL_POSE, self._on_goal_pose, 1)
        self._server = ActionServer(
            self, Explore, topics.EXPLORE, self._execute, goal_callback=self._on_goal, cancel_callback=self._on_cancel
        )
        if self.single_run:
            self._begin(settings.goal())

    def tick(self) -> None:
        now = time.monotonic()
        self._driver.survey()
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

    def _watch(self) -> None:
        switch_time = time.monotonic()
        for inlet in self._inlets:
            inlet.drain()
        now, monitor = self._link.clock(), self._driver.monitor
        if self.settings.enable_topic:
            monitor.alarm("switch", self._switch.alarm(switch_time))
        self._driver.drain()
        if self._run and now:
            self._run.watch(now)
        if now:
            self._driver.stream(now)
        if self._simulated_time > self._announced + (0 if self._driver.streams_commands else BATCH_SECONDS * 1e9):
            self._announce()
        if switch_time >= self._next_health:
            self._next_health = switch_time + _FEEDBACK_PERIOD
            report = DiagnosticArray(
                status=[*health(monitor, now, self._status, self._failed, self.robot.profile.name)]
            )
            report.header.stamp = stamp(time.time_ns())
            self._health.publish(report)

    def _begin(self, goal: Goal) -> Run:
        check_only = self.settings.preflight
        self._run = Run(
            goal, self._link, self._driver, self._observations.publish, self._scans.publish, check_only=check_only
        )
        self._status, self._ended, self._failed = self._run.status, Future(executor=self.executor), False
        work = "Checking" if check_only else "A dry run of" if self.settings.dry_run else "Exploring"
        terms = "" if check_only else f" by {goal.objective}, for up to {goal.seconds:g} s"
        self.get_logger().info(f"{work} {self.robot.profile.name}{terms}.")
        return self._run

    def _end(self, run: Run) -> None:
        status, logger = run.status, self.get_logger()
        if dropped := sum(stream.dropped.total() for stream in self._driver.monitor.streams.values()):
            logger.warning(f"{dropped} of the driver's messages were unusable, repeated or out of order.")
        if run.succeeded or status.stop_reason in (INTERRUPTED.reason, CANCELLED.reason):
            logger.info(f"{status.stop_reason}: {status.stop_detail}")
        else:
            logger.error(f"{status.stop_reason}: {status.stop_detail}")
            self._failed, self._outcome = True, int(self.single_run)
        if status.run_folder:
            logger.info(f"Report: {status.run_folder}/{REPORT}")
        self._run = None
        self._ended.set_result(None)

    def _announce(self) -> None:
        self._status.received_until, self._announced = stamp(self._simulated_time), self._simulated_time
        self._statuses.publish(self._status)

    def _on_goal(self, request: Explore.Goal) -> GoalResponse:
        if self._run or self._goal_accepted or self.interrupted or self.single_run:
            self.get_logger().warning("A goal was rejected, since a run is under way or the stack is exiting.")
            return GoalResponse.REJECT
        self._goal_accepted = True
        return GoalResponse.ACCEPT

    def _on_goal_pose(self, message: PoseStamped) -> None:
        """It sends a run elsewhere, and never starts one."""
        try:
            if self._status.phase != RunStatus.EXPLORING:
                raise QoedError("No run is under way. Send an Explore goal first, with `watch` to keep it going.")
            x, y = self._driver.locate(message.header.frame_id, message.pose.position)
            check_goal(self.robot, Goal(waypoints=((x, y),)))
        except QoedError as error:
            self.get_logger().warning(f"A goal pose was ignored. {error}")
        else:
            self._status.waypoints = points(((x, y),))
            self.get_logger().info(f"Driving to ({x:.2f}, {y:.2f}).")

    def _on_cancel(self, handle: Any) -> CancelResponse:
        if self._run:
            self._run.halt(CANCELLED)
        return CancelResponse.ACCEPT

    async def _execute(self, handle: Any) -> Explore.Result:
        """A goal that cannot be used is aborted, not rejected, since a rejection can give no reason."""
        try:
            goal = goal_of(handle.request, self.settings.goal())
            check_goal(self.robot, goal)
        except QoedError as error:
            self._goal_accepted = False
            handle.abort()
            return Explore.Result(stop_reason="bad_goal", stop_detail=str(error))
        run, self._goal_handle = self._begin(goal), handle
        if handle.is_cancel_requested:
            run.halt(CANCELLED)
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

    def _on_clock(self, message: Clock) -> None:
        self.watchdog.heard(DRIVER)
        self._simulated_time = nanoseconds(message.clock)

    def _on_switch(self, message: Bool) -> None:
        """A release counts even if the switch is held again before the next watch."""
        self._switch.heard(message.data, now := time.monotonic())
        self._driver.monitor.alarm("switch", self._switch.alarm(now))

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
            if self.settings.dry_run and message.trajectory.points:
                self.get_logger().info(
                    f"Planned, and not sent: {summary(message.trajectory)}", throttle_duration_sec=_FEEDBACK_PERIOD
                )

    def _run_of(self, message: Any) -> Run | None:
        return self._run if message.run_id == self._status.run_id else None


def main() -> int:
    return run_node(Gateway)
