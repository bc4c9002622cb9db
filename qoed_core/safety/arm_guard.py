"""The gateway's checks for an arm under a trajectory controller."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from qoed_core.arrays import Array
from qoed_core.dynamics.joint_signals import JointStates
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.arm_limits import CHECK_STEP
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.planner import NoSafeMotion
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log, join
from qoed_core.robots.arm import PAYLOAD, Arm
from qoed_core.robots.arm_profile import RATED_LOAD
from qoed_core.robots.profile import Prior
from qoed_core.safety.arm_load import weigh
from qoed_core.safety.braking import BrakingPlan, delayed_errors
from qoed_core.safety.findings import Finding
from qoed_core.safety.guard import Command, Guard
from qoed_core.safety.streams import Stream

_MASS = f"{PAYLOAD}.mass"
_SAME_REFERENCE = 1e-6  # rad
_POSE_TORQUE = 3.0  # N m: what the controller may make of the arm's distance from where a motion expects it
_TRACKING_ERROR = 0.02  # rad, or more on a joint so soft that `_POSE_TORQUE` moves it further
_RESTING_SPEED = 0.05  # rad/s
_LATEST_SECONDS = 0.025
_MEMORY = 2.0  # s
_FITTED_SAMPLES = 40
_BRAKING_NOTICE = 0.01  # s
_SENSING_LAG = 0.002  # s from a measurement to its stamp, taken to be two control cycles
_LONGEST_MOTION, _MOST_POINTS = 30.0, 200
_SWING = 0.5  # s after a motion, for which the arm's path is still predicted


def joint_stream(arm: Arm) -> Stream:
    """Real torque sensors never read the same twice."""
    driver = arm.profile.driver
    return Stream(driver.joint_states, arm.dynamics.signals, driver.state_timeout, slowest_rate=200, frozen_after=0.02)


@dataclass(frozen=True)
class _Admitted:
    motion: Motion
    braking: BrakingPlan
    times: Array
    path: Array  # (J, len(times)), where the arm will really be


class ArmGuard(Guard):
    """`latency` is the longest that a command may take to reach the controller, in seconds."""

    def __init__(self, arm: Arm, latency: float) -> None:
        self._arm, self._limits, self._model, self._latency = arm, arm.limits, arm.dynamics, latency
        self._joints = arm.dynamics.chain.joints
        self._tolerance = np.maximum(_POSE_TORQUE / self._model.servo.stiffness, _TRACKING_ERROR)
        self._recent = Log(np.empty(0), self._model.signals, np.empty((0, len(self._model.signals))))
        self._masses = arm.profile.payload.mass_range
        self._next: _Admitted | None = None
        self._present: _Admitted | None = None
        self._sent = 0.0

    def preflight(self, log: Log) -> list[Finding]:
        self._recent = log
        pose, _, torque = np.split(np.median(log.values, axis=0), 3)
        if not self.settled() or np.abs(self._latest("position") - pose).max() > _TRACKING_ERROR / 4:
            return [Finding("The arm is moving.", "Let go of it, and stop whatever commands it.", pending=True)]
        states = JointStates.of(*np.stack([pose, 0 * pose, 0 * pose])[..., None, None])
        frames = self._model.frames(states)
        findings = [
            Finding(f"The start pose is too near {name}.", "Move the arm clear, or correct the profile.")
            for name, gap in self._limits.gaps(states, frames).items()
            if gap[0] < 0
        ]
        # What the run fixes or presumes must not tip the scales.
        scales = Arm(structs.replace(self._arm.profile, fix=(), priors={_MASS: Prior(std=RATED_LOAD)}))
        own, (low, high) = weigh(scales.dynamics, pose, torque, scales.noise_std), scales.profile.payload.mass_range
        weight = f"At rest the payload weighs {own.mass:.2f} ± {2 * own.std:.2f} kg"
        if not low - 2 * own.std <= own.mass <= high + 2 * own.std:
            cure = "Check what the arm holds and that it touches nothing, or correct payload.mass_range."
            return [*findings, Finding(f"{weight}, outside the stated {low:g} to {high:g} kg.", cure)]
        self._masses = max(low, own.mass - 3 * own.std), min(high, own.mass + 3 * own.std)
        presumed = float(self._model.inertials(self._model.space.prior)[-1, 0])
        if not len(self._model.space.matching(_MASS)) and not self._masses[0] <= presumed <= self._masses[1]:
            findings.append(Finding(f"{weight}, but its mass is fixed at {presumed:.2f} kg.", f"Free {_MASS}."))
        prior = scales.prior()
        certain = replace(prior, mean=own.values, covariance=0 * prior.covariance)
        cure = "Declare the load to the arm and as payload.declared_mass, or carry less."
        return findings + [
            Finding(f"{weight}, which uses {share[0]:.0%} of {name}.", cure)
            for name, share in scales.limits.shares(states, frames, certain, 1.0, CHECK_STEP).items()
            if share[0] > 1
        ]

    def observe(self, log: Log) -> None:
        self._recent = join([self._recent, log]).between(after=log.time[-1] - _MEMORY)

    def fault(self) -> Stop | None:
        if not self._present:
            return None
        _, errors = self._errors(self._present, self._recent.rows(slice(-1, None)))
        shares = np.abs(errors[..., 0]) / self._tolerance[:, None]
        nearest = shares[:, shares.max(axis=0).argmin()]
        if nearest[worst := nearest.argmax()] <= 1:
            return None
        error = nearest[worst] * self._tolerance[worst]
        return Stop(
            "tracking_error", f"{self._joints[worst]} is {error:.2g} rad off its path. Is something in its way?"
        )

    def admit(self, motion: Motion, belief: Belief) -> None:
        """The motion must be safe under the belief, and also if the mass is moved to where the gateway knows it is."""
        if motion.duration > _LONGEST_MOTION or len(motion.time) > _MOST_POINTS:
            raise NoSafeMotion(f"it has over {_MOST_POINTS} points, or lasts over {_LONGEST_MOTION:g} s")
        if not (np.isfinite(belief.mean).all() and np.isfinite(belief.covariance).all()):
            raise NoSafeMotion("its belief is not finite")
        speed = self._arm.profile.planner.top_speed
        if problems := self._limits.violations(motion, belief, speed):
            raise NoSafeMotion(problems[0])
        if self._present:
            step = np.abs(motion.position[0] - self._present.motion.position[-1]).max()
            if step > _SAME_REFERENCE:
                raise NoSafeMotion(f"it starts {step:.2g} rad from the end of the motion before it")
        mass, mean = self._model.space.matching(_MASS), belief.mean.copy()
        mean[mass] = np.clip(mean[mass], *self._masses)
        if (mean != belief.mean).any():
            bounded = replace(belief, mean=mean, covariance=0 * belief.covariance)
            if problems := self._limits.violations(motion, bounded, speed):
                raise NoSafeMotion(
                    f"with {mean[mass][0]:.2f} kg, which the gateway takes the payload for, {problems[0]}"
                )
        times = np.arange(0, motion.duration + _SWING, CHECK_STEP)
        reference = JointStates.of(*motion.sample(times)[:, :, None])
        path = self._model.track(reference, belief.mean, CHECK_STEP, precise=True)
        self._next = _Admitted(motion, BrakingPlan(motion, self._limits, belief), times, path.position[:, 0])

    def hindrance(self) -> str | None:
        assert self._next
        torques = np.abs(self._next.path[:, 0] - self._latest("position")) * self._model.servo.stiffness
        if torques[worst := torques.argmax()] > _POSE_TORQUE:
            error = torques[worst] / self._model.servo.stiffness[worst]
            return f"{self._joints[worst]} is {error:.2g} rad from where it starts"
        return None if self.settled() else "the arm does not come to rest"

    def begin(self, now: float) -> Command:
        assert self._next
        self._present, self._sent, self.busy_until = self._next, now, now + self._next.motion.duration
        return Command(self._present.motion)

    def brake(self, now: float) -> Command | None:
        """The command is timed from the motion's own start, so the reference has no step however late it arrives.

        That start is the delay that best fits the samples so far. Each joint's mean error is left out of the fit,
        since an error in the arm's sag is about the same all along.
        """
        if not self._present:
            return None
        seen = self._recent.between(after=min(self._sent, self._recent.time[-1]) - _LATEST_SECONDS)
        delays, errors = self._errors(self._present, seen.rows(slice(None, None, 1 + len(seen) // _FITTED_SAMPLES)))
        start = self._sent + float(delays[errors.var(axis=2).sum(axis=0).argmin()]) - _SENSING_LAG
        braking = self._present.braking.after(max(now - start, 0.0) + _BRAKING_NOTICE)
        if not braking:
            return None
        self.busy_until = start + braking.duration + self._latency
        return Command(braking, start)

    def settled(self) -> bool:
        fresh = len(self._recent) and self._recent.time[-1] >= self.busy_until
        return bool(fresh and np.abs(self._latest("velocity")).max() < _RESTING_SPEED)

    def _errors(self, present: _Admitted, seen: Log) -> tuple[Array, Array]:
        measured = self._columns(seen, "position").T
        return delayed_errors(present.times, present.path, seen.time - self._sent, measured, self._latency)

    def _latest(self, signal: str) -> Array:
        latest = self._recent.between(after=self._recent.time[-1] - _LATEST_SECONDS)
        return np.median(self._columns(latest, signal), axis=0)

    def _columns(self, log: Log, signal: str) -> Array:
        return log.columns([f"{joint}/{signal}" for joint in self._joints])
