"""`python -m qoed_ros.apply_load RUN`: tell a Franka arm of the load that a run identified, and read it back."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future

from qoed_core.arrays import Array
from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Z95
from qoed_core.parameters.inertia import QUANTITIES, inertia_matrix, linear_form
from qoed_core.results.estimate import read_estimate
from qoed_core.results.recordings import holds_simulation
from qoed_core.robots.arm import PAYLOAD, Arm
from qoed_core.robots.arm_profile import RATED_LOAD
from qoed_core.robots.loading import load_robot
from qoed_core.safety.arm_load import load_beyond
from qoed_ros.drivers.franka import command_topic
from qoed_ros.drivers.franka_extras import ControllerManager, RobotState, robot_state_type
from qoed_ros.drivers.optional import optional
from qoed_ros.inlets import Inlet

_PATIENCE = 10.0  # s


def identified_payload(run: Path) -> tuple[Array, float]:
    """Its ten inertial parameters, and the half-width of its mass."""
    estimate = read_estimate(run)
    if estimate.truth or holds_simulation(estimate.logs):
        raise QoedError(f"{run} is a simulated run, or rests on one. Give one that measured only the real arm.")
    mass = estimate.parameters.get(f"{PAYLOAD}.mass")
    if not (mass and mass.identified and mass.value <= RATED_LOAD):
        raise QoedError(f"{run} did not identify a payload of up to {RATED_LOAD:g} kg. Give a run that did.")
    values = {name: each.value for name, each in estimate.parameters.items()} | estimate.fixed
    return np.array([values[f"{PAYLOAD}.{quantity}"] for quantity in QUANTITIES]), Z95 * mass.std


class LoadSetter:
    def __init__(self, executor: SingleThreadedExecutor, node: rclpy.node.Node, arm: Arm) -> None:
        names, service = arm.profile.driver, optional("franka_msgs.srv", "SetLoad")
        manager = ControllerManager.if_installed(node, names.controller_manager)
        if not (service and robot_state_type() and manager):
            raise QoedError("This needs franka_msgs and controller_manager_msgs. Source the driver's workspace.")
        self._executor, self._node, self._manager = executor, node, manager
        self._commands = node.resolve_topic_name(command_topic(arm))
        self._client = node.create_client(service, names.set_load)
        self._states: list[RobotState] = []
        self._inlet = Inlet(node, robot_state_type(), names.robot_state, self._on_state)

    def apply(self, payload: Array, mass_doubt: float) -> RobotState:
        """The arm refuses a load while a controller commands it, so those are deactivated meanwhile."""
        self._until(lambda: self._states, f"Nothing arrives on {self._inlet.name}.")
        self._until(lambda: self._manager.present, "No controller manager answers.")
        self._until(self._client.service_is_ready, f"No {self._client.srv_name} answers. Check driver.set_load.")
        if alarm := self._states[-1].alarm:
            raise QoedError(alarm.detail)
        if self._node.count_publishers(self._commands):
            raise QoedError(f"A node publishes on {self._commands}, and may be moving the arm. Shut it down first.")
        load = load_beyond(payload, self._states[-1].end_effector, mass_doubt)
        controllers = self._reply(self._manager.controllers()).controller
        active = tuple(each.name for each in controllers if each.state == "active" and each.claimed_interfaces)
        if active and not self._reply(self._manager.switch(deactivate=active)).ok:
            raise QoedError(f"{', '.join(active)} could not be deactivated, so the load is unchanged.")
        try:
            inertia = inertia_matrix(load[4:]).ravel(order="F")
            request = self._client.srv_type.Request(mass=float(load[0]), center_of_mass=load[1:4], load_inertia=inertia)
            if not (reply := self._reply(self._client.call_async(request))).success:
                raise QoedError(f"The arm refused the load: {reply.error}")
            self._until(lambda: np.allclose(self._states[-1].load, load, atol=1e-5), "The arm reports another load.")
        except QoedError as error:
            raise QoedError(f"{error} Left inactive: {', '.join(active) or 'nothing'}.") from error
        if active and not self._reply(self._manager.switch(activate=active)).ok:
            raise QoedError(f"The load is set, but {', '.join(active)} could not be activated again.")
        return self._states[-1]

    def _on_state(self, message: Any) -> None:
        self._states = [RobotState.of(message)]

    def _reply(self, future: Future) -> Any:
        self._until(future.done, "The driver did not answer.")
        return future.result()

    def _until(self, condition: Callable[[], object], failure: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise QoedError(failure)
            self._executor.spin_once(timeout_sec=0.02)
            self._inlet.drain()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m qoed_ros.apply_load", description=__doc__)
    parser.add_argument("run", type=Path, help="a run's folder")
    parser.add_argument("--robot", help="the profile; the default is the run's built-in robot")
    parser.add_argument("--namespace", default="", help="the driver's")
    options = parser.parse_args()
    try:
        payload, doubt = identified_payload(options.run)
        arm = load_robot(options.robot or read_estimate(options.run).robot)
        if not isinstance(arm, Arm):
            raise QoedError(f"{arm.profile.name} is not an arm.")
        rclpy.init(args=[])
        node, executor = rclpy.create_node("qoed_apply_load", namespace=options.namespace), SingleThreadedExecutor()
        executor.add_node(node)
        state = LoadSetter(executor, node, arm).apply(payload, doubt)
    except QoedError as error:
        print(f"qoed: {error}", file=sys.stderr)
        return 2
    total = linear_form(state.end_effector) + linear_form(state.load)
    print(
        f"The arm now has a load of {state.load[0]:.3f} kg, beside its end effector of {state.end_effector[0]:.3f} kg."
    )
    centre = (total[1:4] / (total[0] or 1)).round(4).tolist()
    print(f"In your profile, under payload, set declared_mass: {total[0]:.3f} and declared_com: {centre}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
