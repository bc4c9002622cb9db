"""Other people's recordings of real Pandas."""

import numpy as np
import pytest

from qoed_core.estimation.validation import rmse
from qoed_core.logs.csv_log import read_csv
from qoed_core.robots.loading import load_robot
from qoed_core.runs.identify import identify


@pytest.fixture(scope="module")
def moving(real_logs, panda):
    return read_csv(real_logs / "panda_gaz2019/log.csv", panda.dynamics.signals)


def test_held_out_torques_are_predicted_to_0_30(panda, moving):
    outcome = identify(panda, [moving])
    fitted, _ = outcome.held_out()
    assert len(fitted.time) > 0.29 * len(moving)
    assert np.sqrt(np.mean(np.square(rmse(fitted)))) <= 0.30
    assert not outcome.belief.changes


def test_the_two_halves_agree_within_their_error_bars(panda, moving):
    middle = moving.time[[0, -1]].mean()
    first, second = (identify(panda, [half]).belief for half in (moving.between(until=middle), moving.between(middle)))
    identified = np.maximum(first.std, second.std) < panda.space.prior_std / 2
    agree = np.abs(first.mean - second.mean) < 1.96 * np.hypot(first.std, second.std)
    assert identified.sum() >= 25
    assert agree[identified].mean() >= 0.9


def test_a_bare_flange_has_almost_no_payload(moving):
    robot = load_robot("panda", fix=["panda_link*"])
    assert robot.space.by_name(identify(robot, [moving]).belief.mean)["payload.mass"] < 0.1


@pytest.mark.parametrize("guess", [0.2, 0.73, 1.5])
def test_one_still_pose_shows_the_hands_mass_but_not_its_inertia(real_logs, panda, guess):
    robot = load_robot("panda", fix=["panda_link*"], overrides={"priors": {"payload.mass": {"value": guess}}})
    belief, space = (
        identify(robot, [read_csv(real_logs / "panda_zhaw_static/log.csv", panda.dynamics.signals)]).belief,
        robot.space,
    )
    low, high = belief.interval95(space)[space.names.index("payload.mass")]
    assert low < 0.73 < high < low + 0.5
    unseen = space.matching("payload.inertia_*", "*.friction", "*.damping")
    assert (belief.std[unseen] > 0.95 * space.prior_std[unseen]).all()
