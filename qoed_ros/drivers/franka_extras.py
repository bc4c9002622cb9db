"""What needs `franka_msgs`, `control_msgs` or `controller_manager_msgs`, any of which may be absent."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.task import Future

from qoed_core.arrays import Array
from qoed_core.exploration.stop import Stop
from qoed_core.parameters.inertia import COLUMNS, ROWS
from qoed_ros.drivers.optional import optional

_MODES = {
    3: Stop("takeover", "The arm is being guided by hand. Let go of it."),
    4: Stop("reflex", "The arm is in a reflex. Remove its cause, and recover the driver."),
    5: Stop("emergency_stop", "The arm's stop button is pressed. Release it, and recover the driver."),
    6: Stop("reflex", "The arm is recovering from an error. Wait for it."),
}


def robot_state_type() -> Any:
    """The official driver and the Panda's forks both call their package `franka_msgs`."""
    return optional("franka_msgs.msg", "FrankaRobotState", "FrankaState")


@dataclass(frozen=True)
class RobotState:
    """`end_effector` and `load` are as configured: ten inertial parameters each, in the flange's frame."""

    alarm: Stop | None
    end_effector: Array
    load: Array

    @classmethod
    def of(cls, message: Any) -> RobotState:
        flags = message.current_errors
        errors = [name for name in flags.get_fields_and_field_types() if getattr(flags, name)]
        alarm = _MODES.get(message.robot_mode, _MODES[4] if errors else None)
        if alarm and errors:
            alarm = Stop(alarm.reason, f"{alarm.detail} It reports {', '.join(errors)}.")
        if hasattr(message, "inertia_ee"):
            return cls(alarm, _stamped(message.inertia_ee.inertia), _stamped(message.inertia_load.inertia))
        end_effector = _flat(message.m_ee, message.f_x_cee, message.i_ee)
        return cls(alarm, end_effector, _flat(message.m_load, message.f_x_cload, message.i_load))


def _stamped(body: Any) -> Array:
    centre = body.com.x, body.com.y, body.com.z
    return np.array([body.m, *centre, body.ixx, body.iyy, body.izz, body.ixy, body.ixz, body.iyz])


def _flat(mass: float, centre: Array, inertia: Array) -> Array:
    return np.array([mass, *centre, *np.reshape(inertia, (3, 3))[ROWS, COLUMNS]])


class ControllerManager:
    """Calls to ros2_control's services. Each gives a future."""

    def __init__(self, node: Node, name: str) -> None:
        self._list, self._switch = (
            node.create_client(optional("controller_manager_msgs.srv", kind), f"{name}/{service}")
            for kind, service in (("ListControllers", "list_controllers"), ("SwitchController", "switch_controller"))
        )

    @classmethod
    def if_installed(cls, node: Node, name: str) -> ControllerManager | None:
        return cls(node, name) if optional("controller_manager_msgs.srv", "ListControllers") else None

    @property
    def present(self) -> bool:
        return bool(self._list.service_is_ready() and self._switch.service_is_ready())

    def controllers(self) -> Future:
        return self._list.call_async(self._list.srv_type.Request())

    def switch(self, *, activate: tuple[str, ...] = (), deactivate: tuple[str, ...] = ()) -> Future:
        request = self._switch.srv_type.Request(activate_controllers=activate, deactivate_controllers=deactivate)
        request.strictness = request.STRICT
        return self._switch.call_async(request)
