import os
from pathlib import Path

import pytest

from qoed_core.exploration.policy import Goal
from qoed_core.robots.loading import load_robot
from qoed_core.runs.explore import explore


@pytest.fixture(scope="session")
def real_logs():
    """The folder of other people's recordings, which are not part of this repository."""
    if not os.environ.get("QOED_REAL_LOGS"):
        pytest.skip("QOED_REAL_LOGS does not name the folder of real recordings")
    return Path(os.environ["QOED_REAL_LOGS"])


@pytest.fixture(scope="session")
def panda():
    return load_robot("panda")


@pytest.fixture(scope="session")
def panda_run(panda):
    """One whole simulated run at the defaults: the outcome, and the simulator as the run left it."""
    simulator = panda.simulator(seed=0)
    return explore(panda, simulator, Goal()), simulator
