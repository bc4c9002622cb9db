import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from qoed_core.dynamics.joint_signals import JointStates
from qoed_core.errors import QoedError
from qoed_core.logs.csv_log import read_csv
from qoed_core.results.plausibility import refuse_nonsense
from qoed_core.robots.loading import load_robot
from qoed_core.runs.identify import identify

ROBOT = load_robot("panda")


@pytest.fixture(scope="module", params=["simulated", "panda_gaz2019", "panda_zhaw_static"])
def log(request):
    if request.param == "simulated":
        return request.getfixturevalue("outcome").log.complete_rows(ROBOT.dynamics.signals)
    if "QOED_REAL_LOGS" not in os.environ:
        pytest.skip("QOED_REAL_LOGS is not set")
    log = read_csv(Path(os.environ["QOED_REAL_LOGS"], request.param, "log.csv"), ROBOT.dynamics.signals)
    return log.rows(slice(None, None, 5 if len(log) > 10_000 else 1))


def with_torques(log, change):
    return replace(log, values=np.hstack([log.values[:, :14], change(log.values[:, 14:])]))


def fit(*logs):
    outcome = identify(ROBOT, logs)
    refuse_nonsense(outcome, logs)
    return ROBOT.space.by_name(outcome.belief.mean)


@pytest.mark.parametrize(
    ("factor", "message"),
    [(-1, "sign"), ([1, 1, 1, -1, 1, 1, 1], "In panda_joint4/effort it has the opposite sign"), (1000, "unit")],
)
def test_a_wrong_sign_or_unit_is_refused(log, factor, message):
    with pytest.raises(QoedError, match=message):
        fit(with_torques(log, lambda torques: torques * factor))


def test_swapped_columns_are_named(outcome):
    log = outcome.log.complete_rows(ROBOT.dynamics.signals)
    with pytest.raises(QoedError, match=r"panda_joint2/effort, panda_joint4/effort.*swapped"):
        fit(with_torques(log, lambda torques: torques[:, [0, 3, 2, 1, 4, 5, 6]]))


def test_torques_without_gravity_are_refused(log):
    pose = log.values[:, :7].T
    gravity = ROBOT.dynamics.torques(JointStates.of(pose, 0 * pose, 0 * pose), ROBOT.space.prior).T
    with pytest.raises(QoedError, match="gravity"):
        fit(with_torques(log, lambda torques: torques - gravity))


@pytest.mark.parametrize("extra", [0, 3, 8])
def test_a_heavy_payload_is_accepted(log, extra):
    heavy, model = ROBOT.space.prior.copy(), ROBOT.dynamics
    heavy[ROBOT.space.names.index("payload.mass")] += extra
    light, loaded = model.compare(log, ROBOT.space.prior), model.compare(log, heavy)
    added = np.transpose([np.interp(log.time, light.time, each) for each in loaded.predicted - light.predicted])
    fitted = fit(with_torques(log, lambda torques: torques + added))
    assert extra - 0.5 < fitted["payload.mass"] < extra + 2


def test_one_flipped_log_among_sound_ones_is_named(outcome):
    log = outcome.log.complete_rows(ROBOT.dynamics.signals)
    flipped = replace(with_torques(log.between(after=8), np.negative), source="second.csv")
    with pytest.raises(QoedError, match=r"second\.csv.*sign"):
        fit(log.between(until=8), flipped)
