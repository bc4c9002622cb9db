"""A skid-steer robot, assembled from its profile."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.skid_steer import SkidSteerModel
from qoed_core.dynamics.skid_steer_signals import FEEDBACK, POSE
from qoed_core.estimation.belief import Belief
from qoed_core.exploration.base_library import TwistModel
from qoed_core.exploration.base_limits import BaseLimits
from qoed_core.exploration.base_planner import BasePlanner
from qoed_core.logs.log import Log
from qoed_core.parameters.space import ParameterSpace
from qoed_core.robots.robot import Robot
from qoed_core.robots.skid_steer_accuracy import model_errors
from qoed_core.robots.skid_steer_export import controller_yaml
from qoed_core.robots.skid_steer_model import model_fields, model_xml, parameters
from qoed_core.robots.skid_steer_profile import SkidSteerProfile
from qoed_core.simulation.base import Platform, SimulatedBase, draw_base
from qoed_core.simulation.base_scenes import SCENES, make_scene
from qoed_core.simulation.base_sensors import STREAMS

_OPEN_LOOP_NOISE = 3.0


class SkidSteer(Robot):
    profile: SkidSteerProfile
    dynamics: SkidSteerModel
    scenes = SCENES

    def __init__(self, profile: SkidSteerProfile, signals: Collection[str] | None = None) -> None:
        """`signals` are those of a log. By default they are those of the profile's sensors."""
        self.profile = profile
        if signals is None:
            signals = POSE * profile.sensors.external_pose + FEEDBACK * profile.sensors.motor_feedback
        space = ParameterSpace(parameters(profile))
        space = space.with_priors({name: (each.value, each.std) for name, each in profile.priors.items()})
        self.xml = model_xml(profile, space.by_name(space.prior))
        self.dynamics = SkidSteerModel(
            self.xml, space.fix(profile.fix), partial(model_fields, profile), profile.voltage, tuple(signals)
        )
        scale_known = not len(self.dynamics.symmetries(self.space.prior))
        self.dynamics.errors = model_errors(profile, self.space.names, self.dynamics.signals, scale_known=scale_known)

    def for_signals(self, names: Collection[str]) -> SkidSteer:
        return SkidSteer(self.profile, names)

    @property
    def noise_std(self) -> Array:
        if self.profile.noise:
            return super().noise_std
        wheel, current = 0.015 / self.profile.wheel_radius, 0.25 * self.profile.mass / self.profile.voltage
        return np.array([wheel, wheel, 0.08, 0.04, 0.04, current, current, 0.015, 0.015])[self.dynamics.rows]

    @property
    def held_out_noise(self) -> Array:
        """Raw samples, predicted open loop, stray further than the short means that are fitted."""
        return _OPEN_LOOP_NOISE * self.noise_std

    def path(self, log: Log) -> Array:
        path = self.limits().pose.observe(log)
        return np.array([path.time, path.position.real, path.position.imag])

    def exports(self, belief: Belief) -> dict[str, str]:
        return {"diff_drive_controller.yaml": controller_yaml(self.profile, self.dynamics, belief)}

    def calibrated_xml(self, values: Array) -> str:
        return model_xml(self.profile, self.space.by_name(values))

    @property
    def platform(self) -> Platform:
        profile, radius = self.profile, self.profile.wheel_radius
        outline = profile.wheelbase / 2 + 1.3 * radius, profile.track / 2 + 0.3 * radius
        driving = replace(profile.driving, footprint=max(profile.driving.footprint, math.hypot(*outline)))
        fitted = {POSE: profile.sensors.external_pose, FEEDBACK: profile.sensors.motor_feedback}
        streams = tuple(stream for stream in STREAMS if fitted.get(stream, True))
        separation = profile.track * driving.separation_multiplier
        return Platform(radius, separation, profile.voltage, outline, streams, profile.sensors.scanner, driving)

    def limits(self) -> BaseLimits:
        """A new safety check, which has seen nothing yet."""
        sensors, radius = self.profile.sensors, self.profile.wheel_radius
        return BaseLimits(self.platform.driving, radius, external_pose=sensors.external_pose, scanner=sensors.scanner)

    def planner(self, seed: int) -> BasePlanner:
        model = TwistModel(self.dynamics, self.profile.wheel_radius, self.platform.separation)
        return BasePlanner(self.limits(), model, seed)

    def _simulator(self, seed: int, scene: str) -> SimulatedBase:
        truth_rng, scene_rng, sensor_rng = np.random.default_rng([seed, 1]).spawn(3)
        truth, place = draw_base(self.space, truth_rng), make_scene(scene, self.profile.driving.geofence, scene_rng)
        return SimulatedBase(model_xml(self.profile, truth), truth, self.platform, place, sensor_rng)
