from dataclasses import replace

import pytest

pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")

from geometry_msgs.msg import Pose, Quaternion
from scipy.spatial.transform import Rotation

from qoed_core.robots.loading import load_robot
from qoed_ros.conversion import belief_message, belief_of
from qoed_ros.drivers.clearpath import planar


def test_a_belief_keeps_the_allowance_for_the_models_error():
    robot = load_robot("jackal")
    prior = robot.prior()
    belief = replace(prior, covariance=prior.covariance / 100, least_std=prior.std / 2)
    assert belief_of(belief_message(belief, robot, []), robot).std == pytest.approx(prior.std / 2)


def test_the_heading_of_a_tilted_pose():
    x, y, z, w = Rotation.from_euler("ZYX", [2.5, 0.2, -0.3]).as_quat().tolist()
    assert planar(Pose(orientation=Quaternion(x=x, y=y, z=z, w=w)))[2] == pytest.approx(2.5)
