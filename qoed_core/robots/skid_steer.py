"""A skid-steer robot, assembled from its profile."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.skid_steer import SkidSteerModel
from qoed_core.dynamics.skid_steer_signals import FEEDBACK, POSE
from qoed_core.exploration.planner import Planner
from qoed_core.parameters.space import ParameterSpace
from qoed_core.robots.robot import Robot
from qoed_core.robots.skid_steer_model import bindings, model_xml, parameters
from qoed_core.robots.skid_steer_profile import SkidSteerProfile
from qoed_core.simulation.simulator import Simulator


class SkidSteer(Robot):
    profile: SkidSteerProfile
    dynamics: SkidSteerModel
    scenes = ("flat",)

    def __init__(self, profile: SkidSteerProfile, signals: Collection[str] | None = None) -> None:
        """`signals` are those of a log. By default they are those of the profile's sensors."""
        self.profile = profile
        if signals is None:
            signals = POSE * profile.sensors.external_pose + FEEDBACK * profile.sensors.motor_feedback
        space = ParameterSpace(parameters(profile))
        space = space.with_priors({name: (each.value, each.std) for name, each in profile.priors.items()})
        self.xml = model_xml(profile, space.by_name(space.prior))
        self.dynamics = SkidSteerModel(
            self.xml, space.fix(profile.fix), bindings(profile), profile.voltage, tuple(signals)
        )

    def for_signals(self, names: Collection[str]) -> SkidSteer:
        return SkidSteer(self.profile, names)

    @property
    def noise_std(self) -> Array:
        if self.profile.noise:
            return super().noise_std
        wheel, current = 0.015 / self.profile.wheel_radius, 0.25 * self.profile.mass / self.profile.voltage
        return np.array([wheel, wheel, 0.05, 0.04, 0.04, current, current, 0.015, 0.015])[self.dynamics.rows]

    def calibrated_xml(self, values: Array) -> str:
        return model_xml(self.profile, self.space.by_name(values))

    def planner(self, seed: int) -> Planner:
        raise NotImplementedError

    def _simulator(self, seed: int, scene: str) -> Simulator:
        raise NotImplementedError
