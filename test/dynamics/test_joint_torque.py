import numpy as np
import pinocchio
import pytest

from qoed_core.dynamics.friction import PRESLIDING, friction_shapes
from qoed_core.dynamics.joint_signals import JointStates
from qoed_core.errors import QoedError
from qoed_core.exploration.splines import RestToRest
from qoed_core.logs.log import Log
from qoed_core.parameters.inertia import inertia_matrix, linear_form
from qoed_core.robots.loading import load_robot

# Franka's published modified Denavit-Hartenberg table: a, d and alpha. The flange is 0.107 m further along.
DH = [(0, 0.333, 0), (0, 0, -1), (0, 0.316, 1), (0.0825, 0, 1), (-0.0825, 0.384, -1), (0, 0, 1), (0.088, 0, 1)]


def pinocchio_arm(inertials):
    model, joint = pinocchio.Model(), 0
    bodies = [pinocchio.Inertia(each[0], each[1:4], inertia_matrix(each[4:])) for each in inertials]
    for (a, d, quarter_turns), body in zip(DH, bodies, strict=False):
        turn = pinocchio.utils.rotate("x", quarter_turns * np.pi / 2)
        joint = model.addJoint(joint, pinocchio.JointModelRZ(), pinocchio.SE3(turn, turn @ [a, 0, d]), f"joint{joint}")
        model.appendBodyToJoint(joint, body, pinocchio.SE3.Identity())
    model.appendBodyToJoint(joint, bodies[-1], pinocchio.SE3(np.eye(3), np.array([0, 0, 0.107])))
    return model


@pytest.mark.parametrize("name", ["panda", "fr3"])
def test_regressor_and_recursion_match_pinocchio(name):
    robot, rng = load_robot(name), np.random.default_rng(0)
    values = robot.space.prior + robot.space.prior_std * rng.uniform(0, 1, len(robot.space))
    inertials, chain = robot.dynamics.inertials(values), robot.dynamics.chain
    states = rng.uniform(-3, 3, (3, 7, 20))
    model = pinocchio_arm(inertials)
    expected = np.array([pinocchio.rnea(model, model.createData(), *state.T).copy() for state in states.T]).T
    frames, forms = chain.frames(*states), linear_form(inertials)
    np.testing.assert_allclose(chain.torques(frames, forms), expected, atol=1e-10)
    masses = [pinocchio.crba(model, model.createData(), pose).copy() for pose in states[0].T]
    np.testing.assert_allclose(np.triu(chain.mass_matrices(states[0], forms)), np.triu(masses), atol=1e-10)
    np.testing.assert_allclose(forms.ravel() @ chain.regressor(frames), expected, atol=1e-10)


def test_sensitivities_match_central_differences(panda, panda_run):
    model, space, values = panda.dynamics, panda.space, panda_run[0].belief.mean
    evidence, nudges = model.prepare(panda_run[0].log.between(8, 10)), np.diag(1e-4 * space.prior_std)
    change = model.predict(evidence, values + nudges).readings - model.predict(evidence, values - nudges).readings
    analytic = model.predict(evidence, values, sensitivities=True).jacobian * space.prior_std
    np.testing.assert_allclose(analytic, np.moveaxis(change, 0, -1) / 2e-4, atol=1e-7)


def test_simulate_foresees_the_controllers_tracking_error(panda):
    simulator, model, start = panda.simulator(seed=3), panda.dynamics, np.array(panda.profile.start)
    truth = np.array([simulator.truth.get(name, 0.0) for name in panda.space.names])
    motion = RestToRest(2.0, 6).motion(model.chain.joints, start, np.random.default_rng(0).uniform(-0.3, 0.3, (7, 6)))
    simulator.send(motion)
    log = simulator.advance(2.1)
    times = np.arange(0, 2, model.step)
    reference = JointStates.of(*motion.sample(times)[:, :, None])
    measured = np.array([np.interp(times + 0.006, log.time, column) for column in log.values.T[:7]])
    foreseen = model.track(reference, truth, model.step).position[:, 0]
    assert np.std(measured - foreseen) < 0.35 * np.std(measured - reference.position[:, 0])
    assert model.simulate(reference, truth, sensitivities=True).jacobian.shape == (1, 7, len(times), len(truth))


def test_friction_state_is_dahls_recurrence():
    position = np.cumsum(np.random.default_rng(0).normal(0, 3e-4, 300))
    expected = [0.0]
    for travel in np.diff(position):
        expected.append(np.sign(travel) + (expected[-1] - np.sign(travel)) * np.exp(-abs(travel) / PRESLIDING))
    np.testing.assert_allclose(friction_shapes(position, np.zeros(300))[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("time_scale", "scales", "message"),
    [
        (1, (180 / np.pi, 180 / np.pi, 1), "radians, not degrees"),
        (1, (1, 0, 1), "is not the rate of"),
        (1, (1, -1, 1), "is not the rate of"),
        (1, (1, 1, 0), "Log torques"),
        (1, (1, 1, np.nan), "holds no numbers"),
        (1000, (1, 1, 1), "time in seconds"),
        (0.001, (1, 1, 1), "too short"),
    ],
)
def test_a_log_that_means_something_else_is_refused(panda, panda_run, time_scale, scales, message):
    log = panda_run[0].log.between(5, 12)
    with pytest.raises(QoedError, match=message):
        panda.dynamics.check(Log(log.time * time_scale, log.names, log.values * np.repeat(scales, 7)))
