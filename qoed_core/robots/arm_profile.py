"""The profile of an arm with joint torque sensors."""

from __future__ import annotations

import msgspec

from qoed_core.exploration.arm_limits import CartesianLimits, JointLimits, Reflexes
from qoed_core.exploration.arm_planner import ArmPlannerSettings
from qoed_core.exploration.clearance import Box, Vector
from qoed_core.robots.profile import Positive, Profile, Section


class Payload(Section, frozen=True):
    """Everything beyond the flange, in the flange's frame.

    Attributes:
        box: bounds its shape.
        declared_mass, declared_com: the end effector and load that the arm itself is configured with, taken together.
            The payload's prior is centred on them.
    """

    box: Box
    declared_mass: float
    declared_com: Vector


class Controller(Section, frozen=True):
    """The trajectory controller's gains, and the inertia that each motor adds to its joint."""

    stiffness: tuple[Positive, ...]
    damping: tuple[Positive, ...]
    rotor_inertia: tuple[Positive, ...]


class ArmProfile(Profile, frozen=True, kw_only=True, tag="arm"):
    """
    Attributes:
        model: an MJCF file whose last body, `payload`, has the flange's frame.
        start: where a simulated arm begins. A real one begins where it stands.
        workspace, table_height: in the base's frame.
    """

    model: str
    start: tuple[float, ...]
    payload: Payload
    workspace: Box
    table_height: float
    limits: JointLimits
    cartesian_limits: CartesianLimits
    reflexes: Reflexes
    controller: Controller
    planner: ArmPlannerSettings = msgspec.field(default_factory=ArmPlannerSettings)
