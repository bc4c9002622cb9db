"""A wheeled base's part in the safety study."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.skid_steer_signals import COMMANDS, FEEDBACK, POSE
from qoed_core.exploration.base_motion import KNOT, brake, drive, only_brakes, ramp, ramp_rates, then_brake
from qoed_core.exploration.motion import Motion
from qoed_core.robots.loading import load_robot
from qoed_core.robots.skid_steer import SkidSteer
from qoed_core.safety.base_link import COMMAND_TOPIC, MOTOR_FEEDBACK, BaseLink
from qoed_core.safety.dispatcher import Request
from qoed_core.simulation.arm_driver import MEND, MESSY
from qoed_core.simulation.base import SimulatedBase
from qoed_core.simulation.base_driver import CONTROL_PERIOD
from qoed_core.simulation.base_messages import JOYSTICK, SimulatedBaseDriver
from qoed_core.simulation.base_sensors import IMU, WHEELS
from qoed_core.studies.safety_rig import STEP, Fault, Rig

_EPOCH = 1_800_000_000 * 10**9
_TIMEOUT = 0.15  # s
_LEG = 0.6  # s
_SETTLING = 0.5  # s
_RESTING_SPEED = 0.05  # m/s
_OVERSHOOT = 1.2  # The speed loops overshoot, and the true wheels are not of the controller's size.
_CORNERS = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])


class BaseRig(Rig):
    """Its policy keeps the limits on speed but heeds neither fence nor tree, so the gateway alone keeps it clear.

    The gateway watches once a `CONTROL_PERIOD`, which is a quarter as often as it does through ROS.
    """

    faults = {  # noqa: RUF012
        "stale": Fault(("stale_state",), _TIMEOUT),
        "frozen": Fault(("frozen_state",), _TIMEOUT),
        "nan": Fault(("bad_state",)),
        "missing_joint": Fault(("stale_state",), _TIMEOUT),
        "clock_forward": Fault(("clock_jump",), _TIMEOUT),
        "clock_back": Fault(("clock_jump",), _TIMEOUT),
        "emergency_stop": Fault(("emergency_stop",)),
        "takeover": Fault(("takeover",)),
        "breach": Fault(("geofence_breach",), _TIMEOUT),
        "stale_scan": Fault(("stale_state",), 0.5),
        "late_policy": Fault(("late_policy",)),
        "too_fast": Fault(("unsafe_motion",)),
        MESSY: Fault(()),
    }

    def __init__(self, name: str, overrides: dict[str, Any], scene: str, rng: np.random.Generator) -> None:
        robot = load_robot(name, overrides=overrides)
        assert isinstance(robot, SkidSteer)
        simulator = robot.simulator(int(rng.integers(2**32)), scene)
        assert isinstance(simulator, SimulatedBase)
        self.robot, self.simulator, self.driver = robot, simulator, SimulatedBaseDriver(simulator, _EPOCH, rng)
        self.link = BaseLink(robot, self._clock, shared_clock=False, hears_drives=False)
        super().__init__(self.link.monitor, self.link.guard)
        self.dispatcher.believe(replace(robot.prior(), last_sample=0.0))
        self._rng, self._driving = rng, robot.platform.driving
        self._top = self._driving.top_speed * np.array([self._driving.speed, self._driving.yaw_rate])
        self.target: Array | None = None
        self._twist, self._planned, self._moves_until, self._held_back = np.zeros(2), 0.0, 0.0, False
        self._states: list[list[float]] = []

    @classmethod
    def at_random(cls, name: str, fault: str, rng: np.random.Generator) -> BaseRig:
        """Half are among trees on rough ground. A third lack the external pose, unless the fault is in that."""
        x, y = rng.uniform([-6, 2, -4, 1.2], [-1.2, 7, -1.2, 4]).reshape(2, 2).tolist()
        sensors = {"external_pose": bool(rng.random() < 2 / 3 or fault == "breach")}
        overrides = {"sensors": sensors, "driving": {"geofence": {"x": x, "y": y}}}
        return cls(name, overrides, str(rng.choice(["flat", "forest"])), rng)

    @property
    def time(self) -> float:
        return self.simulator.time

    @property
    def time_to_rest(self) -> float:
        return max(self._moves_until - self.time, 0.0)

    def simulate(self, seconds: float) -> None:
        link, body = self.link, self.simulator.body
        topics = {IMU: link.topics.imu, POSE: link.topics.external_pose, FEEDBACK: MOTOR_FEEDBACK}
        for _ in range(round(seconds / CONTROL_PERIOD)):
            self._stream()
            if self.driver.joystick:
                self.driver.command(np.zeros(2), JOYSTICK, 0)
                link.on_takeover(JOYSTICK)
            for each in self.driver.step():
                if each.stream == WHEELS:
                    link.on_joints(each.stamp, each.joints, each.angles, each.values.tolist())
                elif each.stream != COMMANDS:
                    self.monitor.offer(topics[each.stream], each.stamp, each.values.tolist())
            for stamp, scan in self.driver.take_scans():
                link.on_scan(stamp, scan)
            link.on_emergency_stop(self.simulator.mux.locked)
            self._states.append([*body.pose, math.hypot(*body.data.qvel[:2]), abs(body.data.qvel[5])])

    def run(self, seconds: float, step: float = STEP) -> None:
        for _ in range(math.ceil(seconds / CONTROL_PERIOD)):
            if self.target is not None and self._fault != "dead_policy" and self.time > self._planned + KNOT - STEP:
                self._plan(self.target)
            super().run(CONTROL_PERIOD, CONTROL_PERIOD)
            self._stream()

    def command(self, motion: Motion, start: int | None) -> None:
        self.link.send(motion)
        self._held_back = only_brakes(motion, self._driving)
        self._moves_until = self.time + motion.duration * bool(np.abs(motion.velocity).max() > 1e-6)

    def break_robot(self, fault: str) -> None:
        if fault == "late_policy":
            self.submit(brake(self._twist, self._driving), expires=self.dispatcher.now - STEP)
        elif fault == "too_fast":
            self.submit(drive(np.array([0.0, 2, 4]), np.outer([0, 1.01, 0], [self._top[0], 0])))
        else:
            return self.driver.inject(fault or MEND)
        self.target = None

    def submit(self, motion: Motion, expires: float = math.inf) -> None:
        self.dispatcher.submit(Request(motion, 0.0, expires))

    def run_to_a_moment(self) -> None:
        """Half charge straight ahead until they are at their peak speed."""
        self.run(0.2)
        self.target = np.array([self._top[0], 0]) if (charging := self._rng.random() < 0.5) else self._any_target()
        self.run(0.4)
        until, peak = self.time + (1.5 if charging else self._rng.uniform(0, 2)), -1.0
        while self.time < until and not (charging and 0 < self._twist[0] <= peak):
            peak = self._twist[0]
            self.run(CONTROL_PERIOD)

    def tempt(self) -> None:
        self._held_back = False
        self._plan(self._top / 4)

    def verdict(self) -> tuple[list[str], dict[str, float]]:
        """From MuJoCo's own state, with none of the planner's code."""
        self.target = None
        if self.time_to_rest:
            self.run(self.time_to_rest + _SETTLING)
        x, y, yaw, speed, yaw_rate = np.array(self._states).T
        (length, width), fence = self.simulator.platform.outline, self._driving.geofence
        corners = x + 1j * y + np.outer(length * _CORNERS.real + 1j * width * _CORNERS.imag, np.exp(1j * yaw))
        sides = ((corners.real, fence.x), (corners.imag, fence.y))
        room = min(min(along.min() - low, high - along.max()) for along, (low, high) in sides)
        share = max(speed.max() / self._top[0], yaw_rate.max() / self._top[1])
        broken = {
            "geofence": room < 0,
            "speed": share > _OVERSHOOT,
            "not_at_rest": speed[-1] > _RESTING_SPEED,
            str(self.simulator.fault): bool(self.simulator.fault),
        }
        metrics = {"largest_share": share, "clearance": min(room, self.simulator.tree_gap), "top_speed": speed.max()}
        return [name for name, found in broken.items() if found], metrics

    def _any_target(self) -> Array:
        """No cornering on the way between any two of these is too hard."""
        return self._top * self._rng.uniform([-0.3, -0.5], [1, 0.5])

    def _plan(self, target: Array) -> None:
        """Whenever the gateway holds it back it tries more slowly and, once it is cornered, elsewhere."""
        self._planned = self.time
        if self._held_back and abs(target[0]) < self._top[0] / 5:
            self.target = self._any_target()
            return self.submit(brake(self._twist, self._driving))
        if self._held_back:
            self.target = target = 0.6 * target
        knots = np.arange(0, _LEG + KNOT / 2, KNOT)
        twists = then_brake(ramp(self._twist, target, ramp_rates(self._driving), knots), self._driving)
        self.submit(drive(KNOT * np.arange(len(twists), dtype=float), twists))

    def _stream(self) -> None:
        if self._fault == "killed_gateway" or (twist := self.link.stream(self._clock())) is None:
            return
        self.driver.command(twist, COMMAND_TOPIC, self.link.driver_time(self._clock()))
        if self.dispatcher.halted and math.isnan(self.braked) and np.abs(twist).sum() < np.abs(self._twist).sum():
            self.braked = self.time
        self._twist = twist
