import mujoco
import numpy as np
import pinocchio
import pytest

from qoed_core.parameters.inertia import inertia_matrix, linear_form, linear_form_jacobian
from qoed_core.parameters.mjcf import read_inertial, with_values
from qoed_core.parameters.physical import nearest_physical


def test_linear_form_is_pinocchios():
    inertial = np.array([1.5, 0.1, -0.2, 0.3, 0.05, 0.06, 0.07, 0.01, -0.02, 0.005])
    theirs = pinocchio.Inertia(inertial[0], inertial[1:4], inertia_matrix(inertial[4:])).toDynamicParameters()
    np.testing.assert_allclose(linear_form(inertial), theirs[[0, 1, 2, 3, 4, 6, 9, 5, 7, 8]], atol=1e-14)


def test_linear_form_jacobian_matches_central_differences():
    inertial, nudges = np.random.default_rng(0).standard_normal(10), 1e-6 * np.eye(10)
    numerical = (linear_form(inertial + nudges) - linear_form(inertial - nudges)).T / 2e-6
    np.testing.assert_allclose(linear_form_jacobian(inertial), numerical, atol=1e-8)


@pytest.mark.parametrize("seed", range(12))
def test_any_values_become_ones_that_mujoco_accepts_and_reads_back(panda, seed):
    space, rng = panda.space, np.random.default_rng(seed)
    mixing = rng.standard_normal((len(space), len(space))) * 10 ** rng.uniform(-3, -1, len(space))
    covariance = (mixing @ mixing.T + 1e-6 * np.eye(len(space))) * np.outer(space.prior_std, space.prior_std)
    values = nearest_physical(space, space.prior + 3 * space.prior_std * rng.standard_normal(len(space)), covariance)
    assert (values >= space.lower).all()
    model = mujoco.MjModel.from_xml_string(with_values(panda.xml, space.by_name(values)))
    read_back = [read_inertial(model, body) for body in panda.dynamics.chain.bodies]
    np.testing.assert_allclose(read_back, panda.dynamics.inertials(values), atol=2e-6)
    assert model.numeric("panda_joint3.offset").data[0] == space.by_name(values)["panda_joint3.offset"]


def test_physical_values_are_left_alone(panda):
    assert (nearest_physical(panda.space, panda.space.prior, panda.prior().covariance) == panda.space.prior).all()


def test_the_uncertain_entry_gives_way(panda):
    space = panda.space
    xx, yy, zz = (space.names.index(f"payload.inertia_{axes}") for axes in ("xx", "yy", "zz"))
    values, variances = space.prior.copy(), np.square(space.prior_std)
    values[[xx, yy, zz]], variances[[xx, zz]] = (0.01, 0.01, 0.05), 1e-14
    np.testing.assert_allclose(
        nearest_physical(space, values, np.diag(variances))[[xx, yy, zz]], [0.01, 0.04, 0.05], 0.01
    )
