"""The estimate as parameters of ros2_controllers' `diff_drive_controller`."""

from __future__ import annotations

import numpy as np

from qoed_core.dynamics.skid_steer import DriveCommands, SkidSteerModel
from qoed_core.dynamics.skid_steer_signals import POSE
from qoed_core.estimation.belief import Z95, Belief
from qoed_core.robots.skid_steer_profile import SkidSteerProfile

_TURN_SPEED = 0.25  # m/s of each wheel's rim, in a turn on the spot
_TURN_STEPS = 30


def controller_yaml(profile: SkidSteerProfile, dynamics: SkidSteerModel, belief: Belief) -> str:
    """The controller takes the yaw rate to be radius · (ω_r − ω_l) / (separation · multiplier).

    Wheels and gyro give only that ratio. So the multiplier is worked out for whichever radius is written. It is left
    out unless the data have halved its prior spread, so that merging the file cannot apply a guess.
    """
    space = dynamics.space
    need = "more straight driving" if POSE[0] in dynamics.signals else "an external pose"
    radius, radius_note = profile.wheel_radius, f"not identified: the profile's. It needs {need}"
    if "wheels.radius" not in space.names:
        radius, radius_note = space.by_name(belief.mean)["wheels.radius"], "fixed, not measured"
    elif belief.std[index := space.names.index("wheels.radius")] < space.prior_std[index] / 2:
        radius, radius_note = belief.mean[index], f"+-{Z95 * belief.std[index]:.2g} m (95%)"

    turn = np.array([[-1.0, 1.0]]) * _TURN_SPEED / profile.wheel_radius
    commands = DriveCommands(np.repeat(turn[:, None], _TURN_STEPS, axis=1), turn)
    response = dynamics.simulate(commands, belief.mean, sensitivities=True)
    (left, right, gyro), slopes = response.readings[0, :3, -1], response.jacobian[0, :3, -1]
    yaw_rate = gyro - space.by_name(belief.mean)["imu.yaw_rate_bias"]
    multiplier = "# wheel_separation_multiplier is not identified: it needs steady turns on the spot"
    if right > left and yaw_rate > 0:
        relative = (slopes[1] - slopes[0]) / (right - left) - slopes[2] / yaw_rate
        if relative @ belief.covariance @ relative < np.square(relative * space.prior_std).sum() / 4:
            value = radius * (right - left) / (profile.track * yaw_rate)
            multiplier = f"wheel_separation_multiplier: {value:.4f}  # for this radius, on the spot on this ground"
    return (
        "# Merge this into your controller's parameters, under its own name. On a Clearpath robot that is\n"
        "# platform_velocity_controller.\n"
        "diff_drive_controller:\n"
        "  ros__parameters:\n"
        f"    wheel_radius: {radius:.5f}  # {radius_note}\n"
        f"    wheel_separation: {profile.track:.5f}  # the profile's track\n"
        f"    {multiplier}\n"
    )
