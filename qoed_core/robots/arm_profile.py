"""The profile of an arm with joint torque sensors."""

from __future__ import annotations

from typing import Annotated

import msgspec

from qoed_core.errors import QoedError
from qoed_core.exploration.arm_limits import CartesianLimits, JointLimits, Reflexes
from qoed_core.exploration.arm_planner import ArmPlannerSettings
from qoed_core.exploration.clearance import Box, Vector
from qoed_core.robots.profile import Positive, Profile, Section

RATED_LOAD = 3.0  # kg
# Never absolute, so that no profile can lead a simulated stack out of its namespace.
RelativeName = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z]\w*(/[A-Za-z]\w*)*$")]


class Payload(Section, frozen=True):
    """Everything beyond the flange, in the flange's frame.

    Attributes:
        box: bounds its shape.
        declared_mass, declared_com: the end effector and load that the arm itself is configured with, taken together.
            The payload's prior is centred on them.
        mass_range: the least and the most that it may weigh, in kg.
    """

    box: Box
    declared_mass: Annotated[float, msgspec.Meta(ge=0, le=RATED_LOAD)]
    declared_com: Vector
    mass_range: tuple[float, float] = (0.0, RATED_LOAD)

    def __post_init__(self) -> None:
        if not 0 <= self.mass_range[0] < self.mass_range[1] <= RATED_LOAD:
            raise QoedError(f"mass_range needs a least and a greater most, from 0 to the rated {RATED_LOAD:g} kg.")


class Driver(Section, frozen=True):
    """Names under the driver's namespace.

    Attributes:
        freezes: whether joint states go on with frozen values after a reflex. Otherwise they cease.
        state_timeout: seconds without a usable joint state after which the arm is stopped.
    """

    controller: RelativeName
    set_load: RelativeName
    freezes: bool
    joint_states: RelativeName = "franka/joint_states"
    robot_state: RelativeName = "franka_robot_state_broadcaster/robot_state"
    controller_manager: RelativeName = "controller_manager"
    state_timeout: Annotated[float, msgspec.Meta(ge=0.02, le=1)] = 0.05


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
    driver: Driver
    planner: ArmPlannerSettings = msgspec.field(default_factory=ArmPlannerSettings)
