"""The bindings against the real message packages, with stand-ins for the driver's servers on loopback."""

import secrets
import threading
import time

import numpy as np
import pytest

pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")
for package in ("franka_msgs", "control_msgs", "controller_manager_msgs"):
    pytest.importorskip(package, reason=f"needs {package}, which has no wheel: source a Franka driver's workspace")

import rclpy
from control_msgs.msg import JointTrajectoryControllerState
from controller_manager_msgs.msg import ControllerState
from controller_manager_msgs.srv import ListControllers, SwitchController
from franka_msgs.srv import SetLoad
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from qoed_core.errors import QoedError
from qoed_core.parameters.inertia import linear_form
from qoed_core.robots.loading import load_robot
from qoed_ros.apply_load import LoadSetter
from qoed_ros.drivers.driver import Link
from qoed_ros.drivers.franka import FrankaDriver, command_topic
from qoed_ros.drivers.franka_extras import robot_state_type
from qoed_ros.stack import confine

OFFICIAL = robot_state_type().__name__ == "FrankaRobotState"
ARM = load_robot("fr3" if OFFICIAL else "panda")
NAMES, JOINTS = ARM.profile.driver, ARM.dynamics.chain.joints
PAYLOAD = np.array([1.5, 0.01, 0.02, 0.07, 0.009, 0.01, 0.005, 0.0003, -0.001, -0.001])


class Servers:
    def __init__(self, node):
        self.state, self.forgetful = robot_state_type()(), False
        self.configure("ee", 0.73, [-0.01, 0.0, 0.03], np.diag([0.001, 0.0025, 0.0017]).ravel())
        self.state.robot_mode = self.state.ROBOT_MODE_MOVE
        kind = "joint_trajectory_controller/JointTrajectoryController"
        claimed = [f"{joint}/effort" for joint in JOINTS]
        self.controller = ControllerState(name=NAMES.controller, state="active", type=kind, claimed_interfaces=claimed)
        self.tracking = JointTrajectoryControllerState(joint_names=JOINTS)
        self.tracking.reference.positions = [0.0] * 7
        joints = JointState(name=JOINTS, position=[0.0] * 7, velocity=[0.0] * 7, effort=[0.0] * 7)
        topics = NAMES.robot_state, f"{NAMES.controller}/controller_state", NAMES.joint_states
        for topic, message in zip(topics, (self.state, self.tracking, joints), strict=True):
            publisher = node.create_publisher(type(message), topic, 10)
            node.create_timer(0.03, lambda publisher=publisher, message=message: publisher.publish(message))
        node.create_subscription(JointTrajectory, command_topic(ARM), lambda _: None, 10)
        node.create_service(ListControllers, "controller_manager/list_controllers", self.on_list)
        node.create_service(SwitchController, "controller_manager/switch_controller", self.on_switch)
        node.create_service(SetLoad, NAMES.set_load, self.on_load)

    def configure(self, part, mass, centre, inertia):
        if OFFICIAL:
            body = getattr(self.state, f"inertia_{part}").inertia
            body.m, (body.com.x, body.com.y, body.com.z) = mass, map(float, centre)
            body.ixx, body.ixy, body.ixz, body.iyy, body.iyz, body.izz = map(float, inertia[[0, 1, 2, 4, 5, 8]])
        else:
            for field, value in (("m_", mass), ("f_x_c", centre), ("i_", inertia)):
                setattr(self.state, field + part, value)

    def on_list(self, _, reply):
        reply.controller = [self.controller, ControllerState(name="joint_state_broadcaster", state="active")]
        return reply

    def on_switch(self, request, reply):
        reply.ok = [*request.activate_controllers, *request.deactivate_controllers] == [NAMES.controller]
        self.controller.state = "active" if request.activate_controllers else "inactive"
        return reply

    def on_load(self, request, reply):
        reply.success = self.controller.state != "active"
        if reply.success and not self.forgetful:
            self.configure("load", request.mass, request.center_of_mass, request.load_inertia)
        return reply


@pytest.fixture
def cell():
    confine()
    rclpy.init(args=[], context=(context := rclpy.Context()))
    namespace = f"sim_{secrets.token_hex(4)}"
    nodes = [rclpy.create_node(name, namespace=namespace, context=context) for name in ("driver", "ours")]
    theirs, ours = executors = [SingleThreadedExecutor(context=context) for _ in nodes]
    servers, over = Servers(nodes[0]), threading.Event()
    for executor, node in zip(executors, nodes, strict=True):
        executor.add_node(node)

    def serve():
        while not over.is_set():
            theirs.spin_once(timeout_sec=0.05)

    (thread := threading.Thread(target=serve)).start()
    yield servers, nodes[1], ours
    over.set()
    thread.join()
    for node in nodes:
        node.destroy_node()
    context.shutdown()


def test_the_driver_reads_the_mode_the_controller_and_its_reference(cell):
    servers, node, executor = cell
    driver = FrankaDriver(Link(node, time.monotonic_ns, simulated=False, commanding=True), ARM)

    def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, driver.findings()
            executor.spin_once(timeout_sec=0.02)
            driver.drain()
            driver.survey()

    def finds(words):
        until(lambda: any(words in finding.cause for finding in driver.findings()))

    until(lambda: not driver.findings() and not driver.unchecked())
    servers.controller.claimed_interfaces = [f"{joint}/velocity" for joint in JOINTS]
    finds("joint1/velocity")
    servers.configure("load", 0.5, [0.0] * 3, np.zeros(9))
    finds("configured with 1.23 kg")
    servers.tracking.reference.positions = [0.3] * 7
    finds("reference is 0.30 rad")
    assert not driver.monitor.alarms and not driver.secure(at_rest=True)

    servers.state.robot_mode = servers.state.ROBOT_MODE_USER_STOPPED
    until(lambda: driver.monitor.alarms)
    assert driver.monitor.fault(0).reason == "emergency_stop"
    servers.state.robot_mode, servers.state.current_errors.cartesian_reflex = servers.state.ROBOT_MODE_REFLEX, True
    until(lambda: "cartesian_reflex" in driver.monitor.alarms["mode"].detail)
    assert "being deactivated" in driver.secure(at_rest=False)
    finds("is inactive")


def test_the_load_is_set_beside_the_hand_and_read_back(cell):
    servers, node, executor = cell
    state = LoadSetter(executor, node, ARM).apply(PAYLOAD, 0.01)
    assert state.load[0] == pytest.approx(0.77) and servers.controller.state == "active"
    assert linear_form(state.load) + linear_form(state.end_effector) == pytest.approx(linear_form(PAYLOAD))


def test_a_load_that_does_not_read_back_is_reported(cell):
    servers, node, executor = cell
    servers.forgetful = True
    with pytest.raises(QoedError, match="reports another load"):
        LoadSetter(executor, node, ARM).apply(PAYLOAD, 0.01)
    assert servers.controller.state == "inactive"
