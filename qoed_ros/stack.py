"""Which nodes make a stack, and how each is started. The launch files and the demo both go by this."""

from __future__ import annotations

import json
import os
import re
import secrets
import signal
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
import yaml
from ament_index_python.packages import get_package_share_path

from qoed_core.errors import QoedError
from qoed_core.results.run_folder import claim_run_folder
from qoed_core.robots.arm import Arm
from qoed_core.robots.robot import Robot
from qoed_ros.settings import DESCRIPTIONS, Settings

PACKAGE = "qoed"
GATEWAY, RECORDER, ESTIMATOR, POLICY = "gateway", "recorder", "parameter_estimator", "exploration_policy"
WORKERS = (RECORDER, ESTIMATOR, "dynamics_updater", POLICY)
BRIDGES = {"arm": "panda_sim", "skid-steer": "jackal_sim"}  # by the profile's kind
EXIT_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
EXIT_SECONDS = 30  # that an interrupted stack may take to brake and write its results
ARGUMENTS = {
    "namespace": "The driver's namespace. A simulated stack makes one of its own under it.",
    "params": "A ROS parameter file, like config/panda.yaml. The other arguments win over it.",
    **DESCRIPTIONS,
}
_PAST_LOOPBACK = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)


@dataclass(frozen=True)
class Stack:
    """Executables of `PACKAGE`. When any of them exits, the rest are to be interrupted.

    Attributes:
        spawner: the arguments of ros2_control's spawner, if a controller is to be loaded.
    """

    settings: Settings
    namespace: str
    executables: tuple[str, ...]
    spawner: tuple[str, ...] = ()

    @classmethod
    def of(cls, arguments: Mapping[str, str], default_robot: str = Settings().robot) -> Stack:
        """From any of `ARGUMENTS`. Whatever the nodes would refuse is refused here, once."""
        given = {name: value for name, value in arguments.items() if value}
        parent, params = given.pop("namespace", "").strip("/"), given.pop("params", None)
        if not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", parent, re.ASCII):
            raise QoedError(f"Bad namespace {parent!r}. Give names of letters, digits and _, with / between them.")
        filed = read_parameters(Path(params).expanduser()) if params else {}
        settings = Settings.of({"robot": default_robot, **filed, **given})
        robot, _ = settings.load()
        if settings.scene:
            task = robot.simulator(settings.seed, settings.scene).task(settings.goal())
            waypoints = tuple(f"{x} {y}" for x, y in task.waypoints)
            settings = msgspec.structs.replace(settings, waypoints=waypoints, watch=task.watch)
        nodes = () if settings.stand_in else (GATEWAY,) if settings.preflight else (GATEWAY, *WORKERS)
        if settings.out and RECORDER in nodes:  # The recorder claims it only when a goal comes.
            for claim in claim_run_folder(Path(settings.out).expanduser(), robot.profile.name).iterdir():
                claim.unlink()
        if not settings.sim:
            return cls(settings, f"/{parent}", nodes, _controller(robot) if settings.load_controller else ())
        namespace = "/" + f"{parent}/sim_{secrets.token_hex(4)}".lstrip("/")
        return cls(settings, namespace, (BRIDGES[str(robot.profile.__struct_config__.tag)], *nodes))

    @property
    def ros_arguments(self) -> list[str]:
        arguments = ["-r", f"__ns:={self.namespace}"]
        for name, value in msgspec.structs.asdict(self.settings).items():
            if value != getattr(Settings(), name):
                arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        return arguments


def _controller(robot: Robot) -> tuple[str, ...]:
    files = {path.stem: path for path in (get_package_share_path(PACKAGE) / "config/controllers").glob("*.yaml")}
    if not (isinstance(robot, Arm) and (names := robot.profile.driver).controller in files):
        raise QoedError(f"load_controller:=true needs a profile whose driver.controller is one of: {', '.join(files)}.")
    return names.controller, "-c", names.controller_manager, "--param-file", str(files[names.controller])


def is_simulated(namespace: str) -> bool:
    return re.search(r"/sim_[0-9a-f]{8}$", namespace) is not None


def confine() -> None:
    """Keep this process, and those that it starts, on loopback and on one BLAS thread. Call it before `rclpy.init`."""
    for name in _PAST_LOOPBACK:
        os.environ.pop(name, None)
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", OPENBLAS_NUM_THREADS="1")
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def read_parameters(path: Path) -> dict[str, object]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise QoedError(f"Cannot read the parameter file {path}: {error}") from error
    match content:
        case {"/**": {"ros__parameters": dict(values), **misplaced}, **others} if not misplaced and not others:
            return values
    raise QoedError(f"{path} must hold only `/**:`, with `ros__parameters:` under it, since all nodes share them.")
