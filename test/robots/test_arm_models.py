"""The Panda and FR3 models against Franka's published figures."""

from importlib.resources import files
from itertools import combinations

import mujoco
import numpy as np
import pytest

READY = np.array([0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785])

# Franka's modified Denavit-Hartenberg table, the same for both arms: a, d and alpha of joints 1-7 and the flange.
DH_TABLE = [
    (0.0, 0.333, 0.0),
    (0.0, 0.0, -np.pi / 2),
    (0.0, 0.316, np.pi / 2),
    (0.0825, 0.0, np.pi / 2),
    (-0.0825, 0.384, -np.pi / 2),
    (0.0, 0.0, np.pi / 2),
    (0.088, 0.0, np.pi / 2),
    (0.0, 0.107, 0.0),
]
LINK_MASSES = {
    "panda": [4.971, 0.647, 3.229, 3.588, 1.226, 1.667, 0.736],
    "fr3": [2.927, 2.936, 2.245, 2.616, 2.327, 1.817, 0.627],
}
LOWER_LIMITS = {
    "panda": [-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973],
    "fr3": [-2.7437, -1.7837, -2.9007, -3.0421, -2.8065, 0.5445, -3.0159],
}
UPPER_LIMITS = {
    "panda": [2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973],
    "fr3": [2.7437, 1.7837, 2.9007, -0.1518, 2.8065, 4.5169, 3.0159],
}


@pytest.fixture(params=["panda", "fr3"])
def arm(request):
    return request.param


@pytest.fixture
def model(arm):
    return mujoco.MjModel.from_xml_string((files("qoed_core") / "robots" / arm / "model.xml").read_text())


def posed(model, q):
    data = mujoco.MjData(model)
    data.qpos[:] = q
    mujoco.mj_kinematics(model, data)
    return data


def dh_frames(q):
    """Yield the pose of links 1-7 and the flange: T_i = T_(i-1) Rx(alpha) Tx(a) Rz(theta) Tz(d)."""
    pose = np.eye(4)
    for (a, d, alpha), theta in zip(DH_TABLE, [*q, 0.0], strict=True):
        ca, sa, ct, st = np.cos(alpha), np.sin(alpha), np.cos(theta), np.sin(theta)
        pose = pose @ [[ct, -st, 0, a], [st * ca, ct * ca, -sa, -d * sa], [st * sa, ct * sa, ca, d * ca], [0, 0, 0, 1]]
        yield pose


def is_checked(model, body1, body2):
    low, high = sorted((int(body1), int(body2)))
    return low != high and (low << 16) + high not in model.exclude_signature


def clearance(model, q):
    data = posed(model, q)
    return min(
        mujoco.mj_geomDistance(model, data, first, second, 1.0, None)
        for first, second in combinations(range(model.ngeom), 2)
        if is_checked(model, model.geom_bodyid[first], model.geom_bodyid[second])
    )


def test_frames_match_the_denavit_hartenberg_table(arm, model):
    bodies = [f"{arm}_link{i}" for i in range(1, 8)] + ["payload"]
    for q in np.random.default_rng(0).uniform(*model.jnt_range.T, size=(25, 7)):
        data = posed(model, q)
        frames = list(dh_frames(q))
        for name, frame in zip(bodies, frames, strict=True):
            np.testing.assert_allclose(data.body(name).xpos, frame[:3, 3], rtol=0, atol=1e-12)
            np.testing.assert_allclose(data.body(name).xmat, frame[:3, :3].ravel(), rtol=0, atol=1e-12)
        np.testing.assert_allclose(data.site("flange").xpos, frames[-1][:3, 3], rtol=0, atol=1e-12)
        np.testing.assert_allclose(data.site("flange").xmat, frames[-1][:3, :3].ravel(), rtol=0, atol=1e-12)


def test_joints_have_the_documented_names_and_ranges(arm, model):
    assert [model.joint(i).name for i in range(model.njnt)] == [f"{arm}_joint{i}" for i in range(1, 8)]
    np.testing.assert_allclose(model.jnt_range.T, [LOWER_LIMITS[arm], UPPER_LIMITS[arm]])


def test_link_masses_are_the_published_ones(arm, model):
    masses = [model.body(f"{arm}_link{i}").mass[0] for i in range(1, 8)]
    np.testing.assert_allclose(masses, LINK_MASSES[arm], rtol=0, atol=5e-4)


def test_payload_is_the_hand_as_the_arm_reports_it(model):
    payload = model.body("payload")
    axes = posed(model, READY).body("payload")
    rotation = axes.xmat.reshape(3, 3).T @ axes.ximat.reshape(3, 3)
    assert payload.mass[0] == pytest.approx(0.73)
    np.testing.assert_allclose(payload.ipos, [-0.01, 0.0, 0.03])
    np.testing.assert_allclose(rotation * payload.inertia @ rotation.T, np.diag([0.001, 0.0025, 0.0017]), atol=1e-9)


def test_inertias_are_strictly_physical(model):
    smallest, middle, largest = np.sort(model.body_inertia[1:]).T
    assert np.all(smallest > 0)
    assert np.all(smallest + middle > largest)


def test_model_is_rigid_bodies_and_capsules_only(model):
    assert model.nmesh == model.nu == model.nkey == 0
    assert not np.any([model.dof_damping, model.dof_frictionloss, model.dof_armature])
    assert np.all(model.geom_type == mujoco.mjtGeom.mjGEOM_CAPSULE)


def test_every_link_has_a_shape_and_the_payload_has_none(arm, model):
    assert {model.body(body).name for body in model.geom_bodyid} == {f"{arm}_link{i}" for i in range(8)}


def test_bodies_that_can_meet_are_checked(arm, model):
    links = [model.body(f"{arm}_link{i}").id for i in range(8)]
    assert all(is_checked(model, base, wrist) for base in links[:3] for wrist in links[5:])
    assert all(is_checked(model, link, model.body("payload").id) for link in links[:6])


def test_ready_pose_is_clear(model):
    assert clearance(model, READY) > 0.03


def test_arm_folded_onto_its_base_collides(model):
    assert clearance(model, [0.0, 1.0, 0.0, -3.0, 0.0, 1.571, 0.0]) < 0
