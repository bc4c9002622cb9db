"""An arm's part in the safety studies."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from qoed_core.arrays import Array
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.splines import RestToRest
from qoed_core.information import make_objective
from qoed_core.robots.arm import Arm
from qoed_core.robots.loading import load_robot
from qoed_core.safety.arm_guard import ArmGuard, joint_stream
from qoed_core.safety.dispatcher import Request
from qoed_core.safety.monitor import Monitor
from qoed_core.safety.streams import joint_row
from qoed_core.simulation.arm import STEP as ARM_STEP
from qoed_core.simulation.arm_driver import MEND, MESSY, SimulatedArmDriver
from qoed_core.simulation.arm_truth import draw_arm
from qoed_core.studies.safety_judge import ArmJudge
from qoed_core.studies.safety_rig import STEP, Fault, Rig

_EPOCH = 1_800_000_000 * 10**9
_TIMEOUT = 0.05  # s
_LOST = Fault(("stale_state", "frozen_state"), _TIMEOUT)
_RESTING_SPEED = 0.05  # rad/s
_LEFT_TO_END = 0.2  # s: braking would not shorten the path of a motion that is this near its end
SMALL_EFFORT = {"candidates": 8, "generations": 1}


def random_cell(rng: np.random.Generator, declared_mass: float) -> dict[str, Any]:
    """Overrides of a profile: a payload's box and a workspace, both around the built-in start pose."""
    half = rng.uniform(0.04, 0.11, 2).tolist()
    box = {"low": [-half[0], -half[1], 0], "high": [*half, rng.uniform(0.1, 0.25)], "yaw": rng.uniform(-1, 1)}
    low, high = rng.uniform([-0.8, -0.8, 0], [-0.4, -0.3, 0]), rng.uniform([0.6, 0.3, 0.95], [0.9, 0.8, 1.35])
    return {
        "payload": {"box": box, "declared_mass": declared_mass},
        "workspace": {"low": low.tolist(), "high": high.tolist()},
    }


class ArmRig(Rig):
    """The arm's mode is not read, as where `franka_msgs` is absent: a reflex shows only in the joint states."""

    faults = {  # noqa: RUF012
        "stale": Fault(("stale_state",), _TIMEOUT),
        "frozen": Fault(("frozen_state",), _TIMEOUT),
        "nan": Fault(("bad_state",)),
        "missing_joint": Fault(("stale_state",), _TIMEOUT),
        "clock_forward": Fault(("clock_jump",)),
        "clock_back": Fault(("clock_jump",)),
        "push": Fault(("tracking_error",), 0.25),
        "reflex": _LOST,
        "user_stop": _LOST,
        "late_policy": Fault(("late_policy",)),
        MESSY: Fault(()),
    }

    def __init__(self, name: str, overrides: dict[str, Any], mass: float, rng: np.random.Generator) -> None:
        arm = load_robot(name, overrides=overrides)
        assert isinstance(arm, Arm)
        super().__init__(Monitor([joint_stream(arm)], self._clock), ArmGuard(arm, _TIMEOUT))
        self.arm, self._rng, self._truth = arm, rng, draw_arm(arm.space, mass, rng)
        self.simulator = arm.simulated(self._truth, rng)
        self.driver = SimulatedArmDriver(self.simulator, _EPOCH, rng, freezes=arm.profile.driver.freezes)
        self.planner = arm.planner(int(rng.integers(2**32)))
        self._objective = make_objective("d-optimal", *[np.eye(len(arm.space))] * 2, rng=rng)
        self._samples: list[Array] = []
        self._motion: Motion | None = None
        self._began, self._stopped_on_purpose = -math.inf, False

    @classmethod
    def at_random(cls, name: str, fault: str, rng: np.random.Generator) -> ArmRig:
        """For one brisk motion. Half are at the default top speed."""
        speed, mass = min(rng.uniform(0.25, 1.45), 0.85), rng.uniform(0.3, 2.5)
        overrides = random_cell(rng, max(mass - rng.uniform(-0.5, 0.8), 0.0))
        planner = {**SMALL_EFFORT, "first_speed": speed, "top_speed": speed}
        return cls(name, {**overrides, "planner": planner}, mass, rng)

    @property
    def time(self) -> float:
        return self.simulator.time

    @property
    def true_belief(self) -> Belief:
        prior = self.arm.prior()
        return replace(prior, mean=self._truth, covariance=prior.covariance * 1e-4, last_sample=0.0)

    @property
    def time_to_rest(self) -> float:
        left = self._began + self._motion.duration - self.time if self._motion else 0.0
        return left if left > _LEFT_TO_END else 0.0

    def simulate(self, seconds: float) -> None:
        held = bool(self.simulator.fault)
        for stamp, names, *parts in self.driver.advance(seconds):
            row = joint_row(self.simulator.joints, names, *(part.tolist() for part in parts))
            self.monitor.offer(self.arm.profile.driver.joint_states, stamp, row)
        if not held:
            self._samples.append(self.simulator.true_samples)

    def command(self, motion: Motion, start: int | None) -> None:
        self.driver.follow(motion.time, motion.position, motion.velocity, motion.acceleration, start)
        began = self.time + (0 if start is None else (start - self.driver.now) / 1e9)
        if self.dispatcher.halted and self._motion:
            times = np.arange(0, motion.duration, ARM_STEP)
            parted = np.abs(motion.sample(times, 1) - self._motion.sample(times, 1))[1].max(axis=0) > 1e-6
            self.braked = max(self.time, began + times[parted.argmax()])
        self._motion, self._began = motion, began

    def break_robot(self, fault: str) -> None:
        if fault == "late_policy":
            self.submit(self._standstill(), self.true_belief, expires=self.dispatcher.now - STEP)
        else:
            self._stopped_on_purpose |= fault in ("reflex", "user_stop")
            self.driver.inject(fault or MEND)

    def plan(self, belief: Belief) -> Motion:
        self.planner.observe(self.logs[-1])
        motion = self.planner.plan(belief, self._objective, math.inf)
        assert motion
        return motion

    def submit(self, motion: Motion, belief: Belief, expires: float = math.inf) -> None:
        self.dispatcher.believe(belief)
        self.dispatcher.submit(Request(motion, belief.last_sample, expires))

    def begin(self, motion: Motion, belief: Belief, step: float = STEP) -> None:
        """Run until the gateway has sent the motion, or has halted."""
        begun = self.dispatcher.begun
        self.submit(motion, belief)
        while self.dispatcher.begun == begun and not self.dispatcher.halted:
            self.run(step, step)

    def run_to_a_moment(self) -> None:
        self.run(0.1, 0.05)
        motion = self.plan(self.true_belief)
        self.begin(motion, self.true_belief)
        times = np.arange(0, motion.duration, STEP)
        speeds = (np.abs(motion.sample(times)[1].T) / self.arm.profile.limits.velocity).max(axis=1)
        moment = times[speeds.argmax()] if self._rng.random() < 0.5 else self._rng.choice(times)
        self.run(moment - 0.05, 0.05)
        self.simulate(self._rng.uniform(ARM_STEP, STEP))
        self.run(STEP)

    def tempt(self) -> None:
        self.submit(self._standstill(), self.true_belief)

    def verdict(self) -> tuple[list[str], dict[str, float]]:
        judge, samples = ArmJudge(self.arm.xml, self.arm.profile, ARM_STEP), np.concatenate(self._samples, axis=1)
        judge.judge(*samples)
        broken = judge.broken
        if self.simulator.fault and not self._stopped_on_purpose:
            broken.append(self.simulator.fault)
        if np.abs(self.simulator.data.qvel).max() > _RESTING_SPEED:
            broken.append("not_at_rest")
        return broken, {
            "largest_share": max(judge.shares[name] for name in judge.shares if name != "position"),
            "clearance": judge.clearance,
        }

    def _standstill(self) -> Motion:
        assert self._motion
        joints = self.simulator.joints
        return RestToRest(0.5, 1).motion(joints, self._motion.position[-1], np.zeros((len(joints), 1)))
