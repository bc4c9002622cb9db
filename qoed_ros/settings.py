"""The parameters, which every node of a stack shares."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from qoed_core.errors import QoedError, UnknownName
from qoed_core.estimation.belief import Belief
from qoed_core.estimation.methods import METHODS
from qoed_core.exploration.base_route import Route
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import resolve_tolerances
from qoed_core.results.run_folder import load_robot_with_prior, read_prior
from qoed_core.robots.robot import Robot
from qoed_core.robots.skid_steer import SkidSteer
from qoed_core.safety.live import live_overrides
from qoed_ros.drivers.optional import clearpath_type


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    robot: Annotated[str, Meta(description="A built-in robot's name, or the path of a profile.")] = "panda"
    sim: Annotated[bool, Meta(description="Explore a simulated robot, in a namespace of its own.")] = False
    autostart: Annotated[
        bool, Meta(description="A simulated run starts by itself, and the stack then exits. If false, send goals.")
    ] = True
    out: Annotated[
        str, Meta(description="A new or empty run folder; later runs add -2, -3... Empty is runs/<robot>-<time>.")
    ] = ""
    fix: Annotated[tuple[str, ...], Meta(description="Globs of parameters to hold at their prior.")] = ()
    prior: Annotated[str, Meta(description="An earlier run's folder, whose belief each run starts from.")] = ""
    estimator: Annotated[str, Meta(description=f"One of {', '.join(METHODS)}.")] = "auto"
    objective: Annotated[str, Meta(description="What motions are chosen for, unless the goal says.")] = Goal.objective
    seconds: Annotated[float, Meta(description="The budget of robot time, unless the goal says.")] = Goal.seconds
    tolerances: Annotated[
        tuple[str, ...], Meta(description="Half-widths wanted, as payload.mass=0.01, unless the goal gives some.")
    ] = ()
    waypoints: Annotated[
        tuple[str, ...], Meta(max_length=100, description="Where a base drives, as 3 1,0 -2, unless the goal says.")
    ] = ()
    watch: Annotated[bool, Meta(description="Go on to the end of the budget, moving so that a fault would show.")] = (
        False
    )
    scene: Annotated[str, Meta(description="Where a simulated robot is. Empty is the first that it has.")] = ""
    unstamped: Annotated[
        bool, Meta(description="A simulated base takes Twist, as on Humble, and not TwistStamped.")
    ] = False
    seed: Annotated[
        int, Meta(ge=0, lt=2**32, description="Of the simulated robot and, unless the goal says, of the planner.")
    ] = 0
    speed: Annotated[
        float, Meta(ge=0.05, le=100, description="The most simulated seconds a real one. A busy computer gives fewer.")
    ] = 1.0
    preflight: Annotated[
        bool, Meta(description="Only check the robot and its driver, say what is wrong, and exit.")
    ] = False
    dry_run: Annotated[bool, Meta(description="Plan, check and show the motions, but command none.")] = False
    enable_topic: Annotated[
        str,
        Meta(
            pattern=r"^(/?[A-Za-z]\w*(/[A-Za-z]\w*)*)?$",
            description="A std_msgs/Bool topic that must keep saying true for the robot to move.",
        ),
    ] = ""
    enable_timeout: Annotated[
        float, Meta(ge=0.02, le=5, description="The seconds for which the enabling topic may be silent.")
    ] = 0.25
    load_controller: Annotated[
        bool, Meta(description="Have the driver load and activate this package's trajectory controller.")
    ] = False
    stand_in: Annotated[
        bool, Meta(description="Start only the simulated driver, on the wall clock, to rehearse a live run against.")
    ] = False

    @classmethod
    def of(cls, values: Mapping[str, object]) -> Settings:
        """From parameters or from text, in which a list has commas between its items."""
        converted = dict(values)
        for name, value in values.items():
            if name not in DESCRIPTIONS:
                raise UnknownName("parameter", name, DESCRIPTIONS)
            if isinstance(value, str) and isinstance(getattr(cls(), name), tuple):
                converted[name] = [item.strip() for item in value.split(",") if item.strip()]
        try:
            return msgspec.convert(converted, cls, strict=False)
        except msgspec.ValidationError as error:
            raise QoedError(f"Bad parameter: {str(error).replace('$.', '')}.") from error

    def goal(self) -> Goal:
        """What an empty goal stands for."""
        tolerances = {}
        for text in self.tolerances:
            pattern, _, half_width = text.partition("=")
            try:
                tolerances[pattern.strip()] = float(half_width)
            except ValueError as error:
                raise QoedError(f"Bad tolerance {text!r}. Give NAME=NUMBER, as payload.mass=0.01.") from error
        try:
            waypoints = tuple((float(x), float(y)) for x, y in map(str.split, self.waypoints))
        except ValueError as error:
            raise QoedError("Bad waypoints. Give x and y with a space between them, as in '3 1,0 -2'.") from error
        return Goal(self.objective, self.seconds, tolerances, self.seed, waypoints, self.watch)

    def load(self) -> tuple[Robot, Belief]:
        """The robot and its prior. Settings that no run could be made with are refused."""
        for name in ("stand_in", "scene", "unstamped"):
            if getattr(self, name) and not self.sim:
                raise QoedError(f"The parameter {name} needs sim:=true.")
        if self.load_controller and (self.sim or self.dry_run or self.preflight):
            raise QoedError("load_controller:=true puts a real arm under control. Drop sim, dry_run and preflight.")
        if self.estimator not in METHODS:
            raise UnknownName("estimator", self.estimator, METHODS)
        earlier = Path(self.prior).expanduser() if self.prior else None
        overrides = None if self.sim else live_overrides(self.robot)
        robot = load_robot_with_prior(self.robot, earlier, fix=self.fix, overrides=overrides)
        if isinstance(robot, SkidSteer) and robot.profile.sensors.motor_feedback and not clearpath_type("Feedback"):
            if not self.sim:
                raise QoedError("Motor feedback needs clearpath_platform_msgs. Source it, or turn that sensor off.")
            robot = SkidSteer(replace(robot.profile, sensors=replace(robot.profile.sensors, motor_feedback=False)))
        check_goal(robot, self.goal())
        return robot, read_prior(earlier, robot) if earlier else robot.prior()


def check_goal(robot: Robot, goal: Goal) -> None:
    """Refuse tolerances and waypoints that this robot cannot be given."""
    resolve_tolerances(robot.space, goal.tolerances)
    if isinstance(robot, SkidSteer):
        Route(robot.limits(), goal.waypoints)
    elif goal.waypoints:
        robot.planner(goal.seed).go_to(goal.waypoints)


DESCRIPTIONS: dict[str, str] = {
    field.name: field.type.__metadata__[0].description for field in msgspec.structs.fields(Settings)
}
