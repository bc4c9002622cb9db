import pytest

from qoed_core.exploration.policy import Goal
from qoed_core.results.run_folder import claim_run_folder, write_results
from qoed_core.robots.loading import load_robot
from qoed_core.runs.explore import explore


@pytest.fixture(scope="session")
def outcome():
    robot = load_robot("panda", fix=["panda_link*"])
    return explore(robot, robot.simulator(0), Goal(seconds=10, tolerances={"payload.mass": 1e-6, "payload.com_x": 1}))


@pytest.fixture(scope="session")
def run(outcome, tmp_path_factory):
    folder = claim_run_folder(tmp_path_factory.mktemp("run"), "panda")
    write_results(outcome, folder, {"seed": 0, "out": folder}, ["a digest"])
    return folder
