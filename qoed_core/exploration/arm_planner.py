"""Optimising an arm's next motion."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Response
from qoed_core.dynamics.joint_signals import JointStates
from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.arm_candidates import CandidateMaker
from qoed_core.exploration.arm_limits import ArmLimits
from qoed_core.exploration.motion import Motion
from qoed_core.exploration.planner import NoSafeMotion, Planner, expected_information
from qoed_core.exploration.splines import RestToRest
from qoed_core.information import Objective
from qoed_core.logs.log import Log

_SPEED_STEP = 0.2
_TORQUE_DOUBT = 0.015  # the share of a joint's torque limit that may be in doubt at top speed
_TYPICAL_MOTIONS = 16
_TRIED_WINNERS = 12
_SLOWEST_RETURN = 20.0  # s


@dataclass(frozen=True)
class ArmPlannerSettings:
    """
    Attributes:
        duration, spans: of each motion's spline, in seconds and pieces.
        candidates, generations: the effort spent on each motion.
        first_speed, top_speed: shares of the maker's velocity, acceleration and jerk limits.
    """

    duration: float = 2.0
    spans: int = 6
    candidates: int = 48
    generations: int = 4
    first_speed: float = 0.25
    top_speed: float = 0.85

    def __post_init__(self) -> None:
        if not 0 < self.first_speed <= self.top_speed <= 0.9:
            raise QoedError("The planner's speeds must keep 0 < first_speed ≤ top_speed ≤ 0.9.")
        if not (0.5 <= self.duration <= 10 and 2 <= self.spans <= 4 * self.duration):
            raise QoedError("A motion must last 0.5 to 10 s, in two or more spans of at least 0.25 s each.")
        if self.candidates < 8 or self.generations < 1:
            raise QoedError("The planner needs at least 8 candidates and 1 generation.")


class ArmPlanner(Planner):
    """The cross-entropy method over spline shapes. Each motion ends at rest, with a safe straight way back.

    Each motion starts where the last one's reference ended, not where the arm is: an arm that sags under an undeclared
    load would otherwise sink a little further with every motion.
    """

    listening = 0.95
    lead = 1.0

    def __init__(self, limits: ArmLimits, settings: ArmPlannerSettings, seed: int) -> None:
        self._limits, self._model, self._settings = limits, limits.model, settings
        self._maker = CandidateMaker(limits, RestToRest(settings.duration, settings.spans))
        self._rng = np.random.default_rng(seed)
        self._measured = self._home = self._pose = np.empty(0)
        self._typical: JointStates | None = None
        self.speed = 0.0

    def observe(self, log: Log) -> None:
        positions = log.complete_rows([f"{joint}/position" for joint in self._model.chain.joints])
        if len(positions):
            self._measured = np.median(positions.values[-25:], axis=0)

    def typical(self, belief: Belief) -> Response:
        if self._typical is None:
            self._typical = self.ordinary_motions(_TYPICAL_MOTIONS, self._model.step, np.random.default_rng(0))
        return self._model.respond(self._typical, belief.mean, sensitivities=True)

    def ordinary_motions(self, count: int, step: float, rng: np.random.Generator) -> JointStates:
        """Random motions at half speed from poses all over the joints' ranges. They are judged by, never sent."""
        joints, spline = self._limits.joints, self._maker.spline
        starts = rng.uniform(joints.lower, joints.upper, (count, len(joints.lower))).T
        strides = np.tanh(self._maker.draw(rng, count)[..., 1:]) * spline.duration / spline.strides
        times = np.arange(0, spline.duration, step)
        samples = spline.sample(np.zeros(len(starts)), 0.5 * (strides.T * joints.velocity).T, times)
        return JointStates.of(samples[0] + starts[..., None], samples[1], samples[2])

    def expect(self, motion: Motion, belief: Belief) -> Response:
        reference = motion.sample(np.arange(0, motion.duration + 1e-9, self._model.step))
        return self._model.simulate(JointStates.of(*reference[:, :, None]), belief.mean, sensitivities=True)

    def plan(self, belief: Belief, objective: Objective, seconds: float) -> Motion | None:
        if seconds < self._settings.duration:
            return None
        if not len(self._pose):
            self._home = self._pose = self._held_reference(belief)
        self.speed = self._next_speed(belief)
        winners, obstacles = self._search(belief, objective)
        refusal = f"Every motion tried runs into {obstacles.most_common(1)[0][0]}."
        spare = seconds - self._settings.duration
        fitting = [each for each in winners if self._quickest_return(self._pose + each.sum(axis=1)) <= spare]
        if winners and not fitting:
            return None
        out_of_time = False
        for strides in fitting[:_TRIED_WINNERS]:
            motion = self._maker.spline.motion(self._model.chain.joints, self._pose, strides)
            if problems := self._limits.violations(motion, belief, self.speed):
                refusal = f"The best motions are not safe: {problems[0]}."
                continue
            try:
                way_back = self._way_back(motion.position[-1], belief)
            except NoSafeMotion as error:
                refusal = str(error)
                continue
            if way_back.duration <= spare:
                self._pose = motion.position[-1]
                return motion
            out_of_time = True
        if out_of_time:
            return None
        if way_home := self.finish(belief):  # In a corner: go back, and explore on from the start pose.
            self._pose = self._home
            return way_home
        raise NoSafeMotion(
            f"No safe motion was found. {refusal} Check the start pose, the workspace, and the declared load."
        )

    def finish(self, belief: Belief) -> Motion | None:
        return None if self._pose is self._home else self._way_back(self._pose, belief)

    def _search(self, belief: Belief, objective: Objective) -> tuple[list[Array], Counter[str]]:
        """Safe strides, best first, and what ruled the others out."""
        mean, spread = np.zeros(1), np.ones(1)
        found: list[tuple[float, Array, Array]] = []
        obstacles: Counter[str] = Counter()
        speed, generations = self.speed, 0
        while generations < self._settings.generations and speed > self.speed / 20:
            shapes = mean + spread * self._maker.draw(self._rng, self._settings.candidates)
            candidates = self._maker.make(shapes, self._pose, belief, speed)
            obstacles.update(candidates.obstacles)
            if not candidates.safe.any():
                speed /= 2  # In a tight spot only smaller motions fit.
                continue
            response = self._model.respond(candidates.states, belief.mean, sensitivities=True)
            scores = objective.score(expected_information(response, belief.noise, self._model.space.prior_std))
            found += zip(scores, shapes.swapaxes(0, 1)[candidates.safe], candidates.strides.swapaxes(0, 1), strict=True)
            found.sort(key=lambda entry: -entry[0])
            elites = np.stack([shape for _, shape, _ in found[: self._settings.candidates // 8]], axis=1)
            mean, spread = elites.mean(axis=1, keepdims=True), 0.3 + 0.7 * elites.std(axis=1, keepdims=True)
            generations += 1
        return [strides for _, _, strides in found], obstacles

    def _held_reference(self, belief: Belief) -> Array:
        """The reference under which the controller holds the arm where it is now: the pose, plus its sag."""
        if not len(self._measured):
            raise NoSafeMotion("No joint positions have arrived. Check the joints' names.")
        pose = self._measured[:, None, None]
        sagged = self._model.track(JointStates.of(pose, 0 * pose, 0 * pose), belief.mean, self._model.step)
        return 2 * self._measured - sagged.position[:, 0, 0]

    def _next_speed(self, belief: Belief) -> float:
        """Slow at first, then faster step by step, but only as far as the torques have become known."""
        settings, slopes = self._settings, self.typical(belief).jacobian
        doubt = np.sqrt(((slopes @ belief.covariance) * slopes).sum(axis=-1).mean(axis=(0, 2)))
        earned = settings.top_speed * _TORQUE_DOUBT / max((doubt / self._limits.joints.torque).max(), 1e-9)
        return max(settings.first_speed, min(earned, self.speed + _SPEED_STEP, settings.top_speed))

    def _quickest_return(self, pose: Array) -> float:
        """A minimum-jerk move peaks at 15/8 of its mean speed, and the controller overshoots a little."""
        return max(0.6, 2.0 * float(np.max(np.abs(self._home - pose) / self._limits.joints.velocity)) / self.speed)

    def _way_back(self, pose: Array, belief: Belief) -> Motion:
        """The straight move to the start pose, slowed until it is inside the limits."""
        travel, duration = self._home - pose, self._quickest_return(pose)
        while True:
            motion = RestToRest(duration, 1).motion(self._model.chain.joints, pose, travel[:, None])
            problems = self._limits.violations(motion, belief, self.speed)
            if not problems:
                return motion
            duration *= 1.35
            if duration > _SLOWEST_RETURN or "too near" in problems[-1]:
                raise NoSafeMotion(f"The way back to the start pose is not safe: {problems[-1]}.")
