import subprocess
from pathlib import Path

import pytest
import yaml

pytest.importorskip("qoed_msgs.msg._run_status", reason="needs the colcon install: use scripts/in-workspace")

from qoed_core.errors import QoedError
from qoed_ros.processes import executable_path
from qoed_ros.settings import DESCRIPTIONS
from qoed_ros.stack import Stack, is_simulated

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"sim": "false"}, "A live run is refused"),
        ({"sim": "maybe"}, "sim"),
        ({"robot": "kuka"}, "Unknown robot 'kuka'"),
        ({"estimator": "kalman"}, "Unknown estimator"),
        ({"objective": "best"}, "Unknown objective"),
        ({"fix": "elbow*"}, "No parameter matches"),
        ({"seed": "-1"}, "seed"),
        ({"speed": "nan"}, "speed"),
        ({"seconds": "0"}, "time budget"),
        ({"tolerances": "payload.mass"}, "NAME=NUMBER"),
        ({"prior": "no/such/run"}, "no/such/run"),
        ({"params": "no/such.yaml"}, "no/such.yaml"),
        ({"params": str(ROOT / "colcon_defaults.yaml")}, "ros__parameters"),
        ({"namespace": "left arm"}, "Bad namespace"),
        ({"load_controller": "true"}, "real arm"),
        ({"sim": "false", "stand_in": "true"}, "needs sim"),
        ({"enable_topic": "a b"}, "enable_topic"),
        ({"robot": "jackal", "sim": "false"}, "driving.geofence.x"),
        ({"robot": "jackal", "scene": "moon"}, "Unknown scene"),
        ({"robot": "jackal", "waypoints": "1,2"}, "Bad waypoints"),
        ({"robot": "jackal", "waypoints": "nan 0"}, "inside the geofence"),
        ({"waypoints": "1 2"}, "Only a mobile base"),
        ({"sede": "1"}, "Unknown parameter 'sede'"),
    ],
)
def test_a_bad_argument_is_refused_before_anything_starts(arguments, words):
    with pytest.raises(QoedError, match=words):
        Stack.of({"sim": "true", **arguments})


def test_a_taken_folder_is_refused_at_launch_and_a_free_one_is_left_free(tmp_path):
    arguments = {"sim": "true", "out": str(tmp_path)}
    Stack.of(arguments)
    assert not any(tmp_path.iterdir())
    (tmp_path / "estimate.json").touch()
    with pytest.raises(QoedError, match="is taken"):
        Stack.of(arguments)
    assert Stack.of({**arguments, "preflight": "true"}) and (tmp_path / "estimate.json").exists()


def test_arguments_win_over_the_file_and_each_simulation_has_its_own_namespace():
    arguments = {"sim": "true", "params": str(ROOT / "config/panda.yaml"), "seconds": "5", "namespace": "/cell/left"}
    first, second = Stack.of(arguments), Stack.of(arguments)
    assert (first.settings.seconds, first.settings.fix) == (5, ("*_link*",))
    assert first.namespace.startswith("/cell/left/") and is_simulated(first.namespace)
    assert first.namespace != second.namespace


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ([], "A live run is refused"),
        (["sim:=true"], "where a real driver may be"),
        ([f"robot:={ROOT}/config/robots/my_panda.yaml", "use_sim_time:=true"], "simulated time"),
    ],
)
def test_the_gateway_itself_refuses(parameters, words):
    arguments = [part for parameter in parameters for part in ("-p", parameter)]
    command = [executable_path("gateway"), "--ros-args", "-r", "__ns:=/qoed_test", *arguments]
    gateway = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert gateway.returncode == 2 and words in gateway.stderr and "Traceback" not in gateway.stderr


@pytest.mark.parametrize("name", ["panda", "fr3"])
def test_the_controller_that_a_live_stack_loads_has_the_gains_of_the_profile(name, tmp_path):
    profile = tmp_path / "mine.yaml"
    profile.write_text((ROOT / "config/robots/my_panda.yaml").read_text().replace("base: panda", f"base: {name}"))
    stack = Stack.of({"robot": str(profile), "load_controller": "true"})
    assert stack.namespace == "/" and "panda_sim" not in stack.executables
    robot, _ = stack.settings.load()
    controller = yaml.safe_load(Path(stack.spawner[-1]).read_text())["/**"][stack.spawner[0]]["ros__parameters"]
    gains = [controller["gains"][joint] for joint in robot.dynamics.chain.joints]
    assert tuple(gain["p"] for gain in gains) == robot.profile.controller.stiffness
    assert tuple(gain["d"] for gain in gains) == robot.profile.controller.damping
    assert controller["command_interfaces"] == ["effort"] and list(controller["constraints"]) == controller["joints"]


def test_a_scene_brings_its_job():
    forest, fault = (Stack.of({"sim": "true", "scene": name}, "jackal").settings for name in ("forest", "towed-load"))
    assert forest.goal().waypoints[0][0] == pytest.approx(5.6) and fault.watch and not forest.watch


def test_the_manual_lists_every_parameter():
    manual = (ROOT / "docs/ros.md").read_text()
    assert [name for name in DESCRIPTIONS if f"| `{name}` |" not in manual] == []
