"""An arm, assembled from its profile."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import mujoco
import numpy as np
from msgspec import structs

from qoed_core.arrays import Array
from qoed_core.dynamics.chain import Chain
from qoed_core.dynamics.joint_torque import DELAY, JointTorqueModel, Servo
from qoed_core.errors import QoedError
from qoed_core.exploration.arm_limits import ArmLimits
from qoed_core.exploration.arm_planner import ArmPlanner
from qoed_core.exploration.clearance import Clearance
from qoed_core.parameters.inertia import COLUMNS, QUANTITIES, ROWS, UNITS
from qoed_core.parameters.mjcf import read_inertial, with_values
from qoed_core.parameters.space import Parameter, ParameterSpace
from qoed_core.robots.arm_profile import ArmProfile
from qoed_core.robots.robot import Robot
from qoed_core.simulation.arm import SimulatedArm
from qoed_core.simulation.arm_truth import draw_arm

PAYLOAD = "payload"
LIGHTEST_BODY = 1e-4  # kg: MuJoCo refuses an inertial without mass
_PAYLOAD_STD = np.array([1.0, *[0.06] * 3, *[0.01] * 3, *[0.003] * 3])


class Arm(Robot):
    profile: ArmProfile
    dynamics: JointTorqueModel
    scenes = ("payload",)

    def __init__(self, profile: ArmProfile) -> None:
        self.profile = profile
        try:
            self.xml = Path(profile.model).read_text(encoding="utf-8-sig")
            model = mujoco.MjModel.from_xml_string(self.xml)
            chain = Chain(model, PAYLOAD)
        except (OSError, KeyError, ValueError) as error:
            raise QoedError(f"Cannot use the model {profile.model}: {error}") from error
        _check_joint_counts(profile, len(chain.joints))
        declared = read_inertial(model, PAYLOAD)
        declared[:4] = profile.payload.declared_mass, *profile.payload.declared_com
        gains = profile.controller
        servo = Servo(np.array(gains.stiffness), np.array(gains.damping), np.array(gains.rotor_inertia), declared)
        space = ParameterSpace(_parameters(model, chain, declared, profile))
        space = space.with_priors({name: (each.value, each.std) for name, each in profile.priors.items()})
        self.dynamics = JointTorqueModel(chain, space.fix(profile.fix), servo)
        self._model = model

    @property
    def limits(self) -> ArmLimits:
        profile = self.profile
        clearance = Clearance(
            self._model, self.dynamics.chain, profile.payload.box, profile.workspace, profile.table_height
        )
        return ArmLimits(self.dynamics, profile.limits, profile.cartesian_limits, profile.reflexes, clearance)

    def planner(self, seed: int) -> ArmPlanner:
        return ArmPlanner(self.limits, self.profile.planner, seed)

    def calibrated_xml(self, values: Array) -> str:
        return with_values(self.xml, self.space.by_name(values))

    def _simulator(self, seed: int, scene: str) -> SimulatedArm:
        rng = np.random.default_rng([seed, 1])
        mass = self.profile.payload.declared_mass + rng.uniform(0.1, 0.8)
        return self.simulated(draw_arm(self.space, mass, rng), rng)

    def simulated(self, truth: Array, rng: np.random.Generator) -> SimulatedArm:
        """A simulated arm with these true values of the free parameters."""
        return SimulatedArm(self.xml, self.space.by_name(truth), self.limits, np.array(self.profile.start), rng)


def _parameters(model: mujoco.MjModel, chain: Chain, declared: Array, profile: ArmProfile) -> Iterator[Parameter]:
    """Links are taken to be known to about 5% of their mass and a centimetre; the payload hardly at all."""
    for body in chain.bodies[:-1]:
        inertial = read_inertial(model, body)
        moments = inertial[4:7]
        inertia_std = np.where(ROWS == COLUMNS, 0.3, 0.15) * np.sqrt(moments[ROWS] * moments[COLUMNS]) + 0.002
        yield from _inertial(body, "link", inertial, np.array([0.05 * inertial[0], *[0.01] * 3, *inertia_std]))
    yield from _inertial(PAYLOAD, PAYLOAD, np.append(declared[0] or LIGHTEST_BODY, declared[1:]), _PAYLOAD_STD)
    for joint, torque in zip(chain.joints, profile.limits.torque, strict=True):
        size = 0.1 * torque ** (1 / 4)
        yield Parameter(f"{joint}.friction", "N m", "friction", size, 0.6 * size, lower=0)
        yield Parameter(f"{joint}.stiction", "N m", "friction shape", 0, 0.4 * size)
        yield Parameter(f"{joint}.presliding", "N m", "friction shape", 0, 0.6 * size)
        yield Parameter(f"{joint}.damping", "N m s/rad", "damping", 0.3 * size, 0.4 * size, lower=0)
        yield Parameter(f"{joint}.offset", "N m", "offset", 0, 1.2 * size)
    yield Parameter(DELAY, "s", "delay", 0, 0.003)


def _inertial(body: str, role: str, values: Array, stds: Array) -> Iterator[Parameter]:
    for quantity, unit, value, std in zip(QUANTITIES, UNITS, values.tolist(), stds.tolist(), strict=True):
        kind = {"mass": "mass", "com": "centre of mass", "inertia": "inertia"}[quantity.split("_")[0]]
        lower = LIGHTEST_BODY if quantity == "mass" else 0 if quantity in QUANTITIES[4:7] else -np.inf
        yield Parameter(f"{body}.{quantity}", unit, f"{role} {kind}", value, std, lower)


def _check_joint_counts(profile: ArmProfile, count: int) -> None:
    lists = {"start": profile.start, "reflexes.joint_torque": profile.reflexes.joint_torque}
    lists |= {f"limits.{key}": values for key, values in asdict(profile.limits).items()}
    lists |= {f"controller.{key}": values for key, values in structs.asdict(profile.controller).items()}
    for key, values in lists.items():
        if len(values) != count or not np.isfinite(values).all():
            raise QoedError(f"{key} needs {count} finite values, one a joint.")
