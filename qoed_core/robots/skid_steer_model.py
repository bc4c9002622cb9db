"""A skid-steer robot's parameters, and its mesh-free MJCF model.

The frame of `chassis` is midway between the wheels at axle height, with x forward. It carries `payload` at its own
centre of mass, which is thus that of both, and the
bodies `front_left_wheel` and so on, each with a geom of that name and a joint `..._joint`. A belt ties each rear
wheel to the front one, whose joint has the whole side's motor, losses and rotor inertia. A two-wheeled robot has the
front wheels only. `qoed_core.dynamics.skid_steer` says what the drive's parameters mean.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree import ElementTree

import numpy as np

from qoed_core.dynamics.mujoco_batch import Binding
from qoed_core.dynamics.skid_steer_signals import SIDES
from qoed_core.parameters.space import Parameter
from qoed_core.robots.skid_steer_profile import SkidSteerProfile

TIMESTEP = 0.004  # s
GRAVITY = 9.81  # m/s^2
WHEEL_SHARE = 0.029  # a wheel's mass over the chassis's, as on the Jackal
_TOP_SPEED = 2.6  # m/s, at full duty with no load
_STALL_PULL = 1.6  # of both motors, in weights of the robot

Values = Mapping[str, Any]


def wheels(profile: SkidSteerProfile) -> list[tuple[str, float, float]]:
    """Each wheel's name, and its place in wheelbases and tracks."""
    axles = (("front", 0.5), ("rear", -0.5)) if profile.wheelbase else (("front", 0.0),)
    return [(f"{axle}_{side}_wheel", x, y) for axle, x in axles for side, y in zip(SIDES, (0.5, -0.5), strict=True)]


def chassis_size(profile: SkidSteerProfile) -> tuple[float, float, float]:
    """Length, width and height of the box that stands for the body."""
    return (
        max(profile.wheelbase + 1.6 * profile.wheel_radius, profile.track),
        0.82 * profile.track,
        0.49 * profile.track,
    )


def parameters(profile: SkidSteerProfile) -> Iterator[Parameter]:
    """Priors that scale from the profile's four sizes."""
    radius, track, mass = profile.wheel_radius, profile.track, profile.mass
    length, width, height = chassis_size(profile)
    chassis = mass / (1 + WHEEL_SHARE * len(wheels(profile)))
    torque = 0.5 * mass * GRAVITY * radius
    free_speed = _TOP_SPEED / radius
    back_emf = profile.voltage / free_speed

    def positive(name: str, unit: str, kind: str, value: float, share: float) -> Parameter:
        return Parameter(name, unit, kind, value, share * value, lower=0.1 * value)

    yield positive("chassis.mass", "kg", "mass", chassis, 0.04)
    yield Parameter("payload.mass", "kg", "mass", 0.15 * mass, 0.19 * mass, lower=1e-4)
    yield Parameter("chassis.com_x", "m", "centre of mass", 0, 0.04 * length)
    yield Parameter("chassis.com_y", "m", "centre of mass", 0, 0.03 * width)
    yield positive("chassis.com_z", "m", "centre of mass", 0.35 * height, 0.3)
    inertia = 1.2 * chassis * (length**2 + width**2) / 12
    yield Parameter("chassis.inertia_zz", "kg m^2", "inertia", inertia, 0.2 * inertia, lower=0.4 * inertia)
    yield positive("wheels.inertia", "kg m^2", "inertia", 0.1 * mass * radius**2, 0.3)
    yield positive("ground.friction", "1", "friction", 0.65, 0.25)
    yield Parameter("ground.drag", "N s/m", "friction", 0, 0.15 * mass * GRAVITY, lower=0)
    yield positive("wheels.radius", "m", "geometry", radius, 0.03)
    if profile.wheelbase:
        yield positive("wheels.wheelbase", "m", "geometry", profile.wheelbase, 0.1)
    else:
        yield positive("wheels.track", "m", "geometry", track, 0.08)
    yield Parameter("wheels.tyre_stiffness", "1", "friction", 1, 0.15, lower=0.3, upper=2)  # beyond, it is unstable
    for side in SIDES:
        yield Parameter(f"{side}_wheel.friction", "N m", "losses", 0.05 * torque, 0.02 * torque, lower=0)
        viscous = 0.04 * torque / free_speed
        yield Parameter(f"{side}_wheel.damping", "N m s/rad", "losses", viscous, 0.5 * viscous, lower=0)
        yield positive(f"{side}_motor.torque_constant", "N m/A", "motor", 0.8 * back_emf, 0.2)
    resistance = 0.8 * back_emf * profile.voltage / (_STALL_PULL * torque)
    yield positive("motors.resistance", "ohm", "motor", resistance, 0.15)
    yield positive("motors.back_emf", "V s/rad", "motor", back_emf, 0.1)
    yield positive("speed_loop.proportional", "s/rad", "speed loop", 2.5 / free_speed, 0.25)
    yield positive("speed_loop.integral", "1/rad", "speed loop", 20 / free_speed, 0.25)
    yield Parameter("command.delay", "s", "command", 0.05, 0.05, lower=0)
    yield Parameter("command.lag", "s", "command", 0.05, 0.05, lower=0)
    yield positive("command.forward_gain", "1", "command", 1, 0.3)
    yield positive("command.turn_gain", "1", "command", 1, 0.3)
    # Limits start low: the data push up one that is too low, but say nothing of one that is never reached.
    yield positive("command.speed_limit", "rad/s", "command", 1.2 / radius, 0.4)
    yield positive("command.turn_limit", "rad/s", "command", 1.5 * track / radius, 0.4)
    yield positive("command.acceleration_limit", "rad/s^2", "command", 3 / radius, 0.6)
    yield Parameter("external.force_x", "N", "external force", 0, 0.06 * mass * GRAVITY)
    yield Parameter("external.force_y", "N", "external force", 0, 0.03 * mass * GRAVITY)
    yield Parameter("encoders.delay", "s", "sensor", 0, 0.05, lower=0)
    yield Parameter("imu.yaw_rate_bias", "rad/s", "sensor", 0, 0.01)


def _fields(profile: SkidSteerProfile, values: Values) -> dict[tuple[str, str], list[Any]]:
    """The leading columns of each model field that depends on the parameters. Values are numbers or arrays."""
    length, width, height = chassis_size(profile)
    chassis, payload, radius = values["chassis.mass"], values["payload.mass"], values["wheels.radius"]
    yaw_inertia, wheel = values["chassis.inertia_zz"], WHEEL_SHARE * chassis
    roll, pitch = ((side**2 + height**2) / (length**2 + width**2) for side in (width, length))
    fields = {
        ("body_mass", "chassis"): [chassis],
        ("body_ipos", "chassis"): [values[f"chassis.com_{axis}"] for axis in "xyz"],
        ("body_inertia", "chassis"): [roll * yaw_inertia, pitch * yaw_inertia, yaw_inertia],
        ("body_mass", "payload"): [payload],
        ("body_pos", "payload"): [values[f"chassis.com_{axis}"] for axis in "xyz"],
        ("body_inertia", "payload"): [payload * width**2 / 12] * 3,
    }
    for name, x, y in wheels(profile):
        fields["body_pos", name] = [
            x * values.get("wheels.wheelbase", 0),
            y * values.get("wheels.track", profile.track),
            0,
        ]
        fields["body_mass", name] = [wheel]
        fields["body_inertia", name] = [0.5 * wheel * profile.wheel_radius**2] * 3
        fields["pair_friction", name] = [values["ground.friction"]] * 2
    stiffness = values["wheels.tyre_stiffness"]
    for name in (*(name for name, _, _ in wheels(profile)), *_casters(profile)):
        fields["geom_size", name] = fields["geom_rbound", name] = [radius]
        # Tyres are soft in the normal direction and stiff along the ground. With MuJoCo's defaults a sliding wheel
        # hops, and finite differences through the hops are noise. The margin takes up the sag.
        fields["pair_solref", name] = [-1200 * stiffness, -20 * stiffness]
        fields["pair_solreffriction", name] = [0, -4 * stiffness]
        fields["pair_margin", name] = [0.0044 / stiffness]
    for side in SIDES:
        joint, per_volt = f"front_{side}_wheel_joint", values[f"{side}_motor.torque_constant"]
        per_volt = per_volt / values["motors.resistance"]
        stall = per_volt * profile.voltage
        fields["dof_armature", joint] = [values["wheels.inertia"]]
        fields["dof_frictionloss", joint] = [values[f"{side}_wheel.friction"]]
        fields["dof_damping", joint] = [values[f"{side}_wheel.damping"] + per_volt * values["motors.back_emf"]]
        fields["actuator_gear", f"{side}_motor"] = [stall]
    fields["actuator_biasprm", "force_x"] = [values["external.force_x"], 0, -values["ground.drag"]]
    fields["actuator_biasprm", "force_y"] = [values["external.force_y"]]
    return fields


def _casters(profile: SkidSteerProfile) -> dict[str, float]:
    return {} if profile.wheelbase else {"front_caster": 0.4 * profile.track, "rear_caster": -0.4 * profile.track}


def model_fields(profile: SkidSteerProfile, values: Values) -> dict[Binding, Any]:
    """Each number in the model that depends on the parameters, under a binding to its own name."""
    return {
        Binding(field, name, f"{field}/{name}/{column}", column): value
        for (field, name), columns in _fields(profile, values).items()
        for column, value in enumerate(columns)
    }


def model_xml(profile: SkidSteerProfile, values: Mapping[str, float]) -> str:
    """MJCF with these values in it. All of them are kept by name under `<custom>` too.

    A motor's control is its duty cycle, and its joint's damping includes the back EMF. The actuators `force_x` and
    `force_y` are the constant external force and the ground's drag, and take no control.
    """
    fields = _fields(profile, values)
    length, width, height = chassis_size(profile)
    root = ElementTree.Element("mujoco", model=profile.name)
    option = _add(root, "option", timestep=TIMESTEP, integrator="implicitfast", cone="elliptic", impratio=15)
    _add(option, "flag", island="disable", autoreset="disable")
    _add(root, "size", memory="256K")
    _add(_add(root, "default"), "geom", contype=0, conaffinity=0)
    world, contact, equality, actuator, custom = (
        _add(root, tag) for tag in ("worldbody", "contact", "equality", "actuator", "custom")
    )
    _add(world, "geom", name="ground", type="plane", size=[0, 0, 1])

    def add_body(parent: ElementTree.Element, name: str, place: list[float]) -> ElementTree.Element:
        body = _add(parent, "body", name=name, pos=place)
        centre, inertia = fields.get(("body_ipos", name), [0, 0, 0]), fields["body_inertia", name]
        _add(body, "inertial", pos=centre, mass=fields["body_mass", name], diaginertia=inertia)
        return body

    def add_tyre(name: str, **attributes: Any) -> None:
        attributes |= {key: fields[f"pair_{key}", name] for key in ("solref", "solreffriction", "margin")}
        _add(contact, "pair", name=name, geom1="ground", geom2=name, solimp="0.2 0.2 0.001", **attributes)

    chassis = add_body(world, "chassis", [0, 0, values["wheels.radius"]])
    _add(chassis, "freejoint", name="chassis")
    _add(chassis, "geom", name="chassis", type="box", size=[length / 2, width / 2, height / 2], pos=[0, 0, height / 3])
    _add(chassis, "site", name="base")
    add_body(chassis, "payload", fields["body_pos", "payload"])
    for name, _, _ in wheels(profile):
        body, joint = add_body(chassis, name, fields["body_pos", name]), f"{name}_joint"
        losses = {key: fields.get((f"dof_{key}", joint), 0) for key in ("armature", "frictionloss", "damping")}
        _add(body, "joint", name=joint, axis=[0, 1, 0], **losses)
        _add(body, "geom", name=name, size=fields["geom_size", name])
        add_tyre(name, friction=fields["pair_friction", name])
        if name.startswith("rear"):
            _add(equality, "joint", joint1=joint, joint2=joint.replace("rear", "front"), solimp="0.99 0.99 0.001")
    for name, x in _casters(profile).items():
        _add(chassis, "geom", name=name, size=fields["geom_size", name], pos=[x, 0, 0])
        add_tyre(name, condim=1)
    for side in SIDES:
        name = f"{side}_motor"
        joint, gear = f"front_{side}_wheel_joint", fields["actuator_gear", name]
        _add(actuator, "motor", name=name, joint=joint, gear=gear, ctrlrange=[-1, 1])
    for name, gear in (("force_x", [1, 0, 0]), ("force_y", [0, 1, 0])):
        force = fields["actuator_biasprm", name]
        _add(actuator, "general", name=name, site="base", gear=gear, gainprm=0, biastype="affine", biasprm=force)
    for name, value in values.items():
        _add(custom, "numeric", name=name, data=value)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _add(parent: ElementTree.Element, tag: str, **attributes: Any) -> ElementTree.Element:
    text = {key: " ".join(map(str, np.atleast_1d(value).tolist())) for key, value in attributes.items()}
    return ElementTree.SubElement(parent, tag, text)
