from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
import yaml

from qoed_core.dynamics.skid_steer import POSITION, DriveCommands
from qoed_core.errors import QoedError
from qoed_core.estimation.validation import further_rmse, rmse
from qoed_core.exploration.policy import Goal
from qoed_core.logs.log import Log
from qoed_core.robots.loading import load_robot
from qoed_core.runs.explore import explore
from qoed_core.runs.identify import identify
from qoed_core.studies.base_environment import random_twists

HUSKY = str(Path(__file__).parents[2] / "config/robots/husky.yaml")
KINDS = {"jackal": ("jackal", {}), "husky": (HUSKY, {}), "two wheels": (HUSKY, {"wheelbase": 0})}


@pytest.fixture(scope="module")
def jackal():
    return load_robot("jackal")


@pytest.fixture(scope="module")
def drive(jackal):
    simulator = jackal.simulator(1003, "flat")
    log = simulator.noise_free(random_twists(simulator.platform.driving, 24, np.random.default_rng(0)))
    noise = np.where([name.endswith("command") for name in log.names], 0, 0.003)
    noisy = replace(log, values=log.values + noise * np.random.default_rng(1).normal(size=log.values.shape))
    return noisy, np.array([simulator.truth[name] for name in jackal.space.names])


def steps(*speeds, count=12):
    speeds = np.array(speeds, dtype=float)
    return DriveCommands(np.repeat(speeds[:, None], count, axis=1), 0 * speeds)


def fitted(robot, log):
    estimator = robot.estimator(robot.prior())
    estimator.add(log)
    return estimator.update()


def identified(robot, belief):
    return {robot.space.names[index] for index in np.flatnonzero(belief.std < robot.space.prior_std / 2)}


def test_the_jackal_has_31_parameters(jackal):
    assert len(jackal.space) == 31


@pytest.mark.parametrize("kind", KINDS)
def test_every_parameter_changes_the_readings(kind):
    name, overrides = KINDS[kind]
    robot = load_robot(name, overrides=overrides)
    commands = steps([40, 38], [-30, 30], [2, 7])
    before = robot.dynamics.simulate(commands, robot.space.prior).readings
    for name, shift in zip(robot.space.names, np.diag(robot.space.prior_std), strict=True):
        assert np.abs(robot.dynamics.simulate(commands, robot.space.prior + shift).readings - before).max() > 1e-4, name


@pytest.mark.parametrize("kind", KINDS)
def test_steady_motion_is_that_of_the_geometry(kind):
    name, overrides = KINDS[kind]
    robot = load_robot(name, overrides=overrides).for_signals(["pose/x", "pose/y", "pose/yaw"])
    profile = robot.profile
    straight, turn = robot.dynamics.simulate(steps([3, 3], [-3, 3], count=30), robot.space.prior).readings[..., -1]
    assert straight[3] == pytest.approx(3 * profile.wheel_radius, rel=0.02)
    # Four patches under Coulomb friction slide as if the track were 1 + (wheelbase / track)² times as wide.
    width = profile.track + profile.wheelbase**2 / profile.track
    assert turn[2] == pytest.approx(6 * profile.wheel_radius / width, rel=0.04)


def test_sensitivities_while_skidding_match_wide_central_differences(jackal):
    model, space, commands = jackal.dynamics, jackal.space, steps([-6, 6], [2, 9])
    slopes = model.simulate(commands, space.prior, sensitivities=True).jacobian * space.prior_std
    for index, shift in enumerate(np.diag(0.1 * space.prior_std)):
        above, below = (model.simulate(commands, space.prior + sign * shift).readings for sign in (1, -1))
        wide = (above - below) / 0.2
        assert np.linalg.norm(slopes[..., index] - wide) <= 0.1 * np.linalg.norm(wide) + 0.003, space.names[index]


def test_the_common_scale_of_masses_and_torques_changes_nothing(jackal):
    model, values, commands = jackal.dynamics, jackal.space.prior, steps([2, 9])
    scaled = model.simulate(commands, values + 0.5 * model.symmetries(values)[0]).readings
    assert scaled == pytest.approx(model.simulate(commands, values).readings, abs=1e-3)
    assert not len(load_robot("jackal", fix=["*.mass"]).dynamics.symmetries(values[2:]))


def test_the_calibrated_model_is_the_one_that_was_fitted(jackal):
    values = jackal.space.prior + 0.5 * jackal.space.prior_std
    written = mujoco.MjModel.from_xml_string(jackal.calibrated_xml(values))
    model = jackal.dynamics
    used = model.simulations.start(model.named(values[None]), written.qpos0[None], np.zeros((1, written.nv))).get_model(
        0
    )
    for field in ("body_mass", "body_inertia", "body_ipos", "geom_size", "dof_damping", "actuator_gear", "pair_solref"):
        assert getattr(written, field) == pytest.approx(getattr(used, field)), field


def test_a_messy_log_with_every_sensor_gives_the_radius_but_not_the_mass(jackal, drive):
    log, truth = drive
    values, pose = log.values.copy(), [log.names.index(f"pose/{name}") for name in ("x", "y", "yaw")]
    values[300:, pose[0]] += 3
    values[:, pose[2]] %= 2 * np.pi
    values[1::2, pose] = values[:-1:2, pose]
    values[400:480, pose] = np.nan
    values[[111, 333], log.names.index("imu/yaw_rate")] = 50
    belief = fitted(jackal, replace(log, values=values))
    known = identified(jackal, belief)
    assert {"wheels.radius", "ground.friction"} <= known
    assert not known & {"payload.mass", "chassis.mass", "left_motor.torque_constant", "right_motor.torque_constant"}
    assert (np.abs(belief.mean - truth) < 3 * belief.std).all() and not belief.changes
    exported = yaml.safe_load(jackal.exports(belief)["diff_drive_controller.yaml"])
    radius = exported["diff_drive_controller"]["ros__parameters"]["wheel_radius"]
    assert radius == pytest.approx(truth[jackal.space.names.index("wheels.radius")], rel=0.01)


def test_wheels_and_gyro_give_the_turning_ratio_but_not_the_radius(jackal, drive):
    log, truth = drive
    robot = jackal.for_signals([])
    belief = fitted(robot, log)
    assert "wheels.radius" not in identified(robot, belief)
    text = robot.exports(belief)["diff_drive_controller.yaml"]
    radius, track, multiplier = yaml.safe_load(text)["diff_drive_controller"]["ros__parameters"].values()
    assert radius == 0.098 and text.count("not identified") == 1
    left, right, yaw_rate = robot.dynamics.simulate(steps([-3, 3], count=30), truth).readings[0, :, -1]
    assert radius * (right - left) / (track * multiplier) == pytest.approx(yaw_rate, rel=0.03)


def test_open_loop_comparison_uses_raw_samples(jackal, drive):
    log, truth = drive
    comparison = jackal.dynamics.compare(log, truth)
    speeds = comparison.measured[0]
    assert np.array_equal(speeds[np.isfinite(speeds)], log.columns(["left_wheel/velocity"])[:, 0])
    assert further_rmse(comparison)[POSITION] < 0.1


@pytest.mark.parametrize("signal", ["imu/yaw_rate", "left_wheel/velocity"])
def test_a_reversed_signal_is_refused(jackal, drive, signal):
    log, _ = drive
    jackal.dynamics.check(log)
    with pytest.raises(QoedError, match=f"{signal} runs against"):
        jackal.dynamics.check(replace(log, values=log.values * np.where(np.array(log.names) == signal, -1, 1)))


def test_a_log_in_milliseconds_is_refused(jackal, drive):
    with pytest.raises(QoedError, match="in seconds"):
        jackal.dynamics.check(replace(drive[0], time=1000 * drive[0].time))


def test_the_real_husky_is_predicted_as_well_as_by_a_tuned_kinematic_model(real_logs):
    table = np.genfromtxt(real_logs / "husky_drive/log.csv", delimiter=",", names=True, deletechars="")
    names = table.dtype.names[1:]
    log = Log(table["time"], names, np.stack([table[name] for name in names], axis=1))
    held_out, _ = identify(load_robot(HUSKY).for_signals(names), [log]).held_out()
    errors = rmse(held_out)
    assert errors[:2].max() < 0.87 and errors[2] < 0.156 and further_rmse(held_out)[POSITION] < 0.30


def test_a_speed_limit_far_under_its_prior_is_not_taken_for_a_gain(tmp_path):
    profile = tmp_path / "small.yaml"
    profile.write_text("{kind: skid-steer, name: small, wheel_radius: 0.033, track: 0.16, wheelbase: 0, mass: 1.0}")
    robot = load_robot(str(profile), fix=["encoders.delay", "ground.drag"])
    simulator = robot.simulator(seed=0)
    assert simulator.truth["command.speed_limit"] < 0.2 * robot.space.by_name(robot.space.prior)["command.speed_limit"]
    belief, gain = explore(robot, simulator, Goal(seconds=10)).belief, robot.space.names.index("command.forward_gain")
    assert belief.mean[gain] == pytest.approx(simulator.truth["command.forward_gain"], abs=3 * belief.std[gain])
