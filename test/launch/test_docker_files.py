"""What the Dockerfile and the compose file must agree on. No container is run."""

from pathlib import Path

import pytest
import yaml

DOCKER = Path(__file__).parents[2] / "docker"
pytestmark = pytest.mark.skipif(not (DOCKER / "compose.yaml").exists(), reason="needs a clone")


@pytest.fixture
def services():
    return yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"].values()


def test_a_relative_run_folder_outlives_its_container(services):
    last = dict(line.partition(" ")[::2] for line in (DOCKER / "Dockerfile").read_text().splitlines())
    assert last["WORKDIR"] == last["VOLUME"]
    assert all(f"runs:{last['WORKDIR']}" in service["volumes"] for service in services)


def test_no_live_service_names_a_built_in_robot_which_would_be_refused(services):
    live = [service["entrypoint"] for service in services if "sim:=true" not in service["entrypoint"]]
    assert live and not any("robot:=" in command for command in live)
