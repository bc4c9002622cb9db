import pytest

from qoed_core.errors import QoedError
from qoed_core.robots.loading import load_robot


@pytest.mark.parametrize(
    ("robot", "overrides", "message"),
    [
        ("jackal", {"driving": {"max_speed": 0.2}}, "'driving.max_speed'.*speed"),
        ("jackal", {"driving": {"geofence": {"xx": [-1, 1]}}}, "'driving.geofence.xx'"),
        ("panda", {"planner": {"topspeed": 0.2}}, "top_speed"),
        ("panda", {"reflexes": {"forse": 5}}, "force"),
        ("panda", {"workspace": {"hi": [1, 1, 1]}}, "high"),
        ("panda", {"signals": {"panda_joint1/efort": "tau"}}, "panda_joint1/effort"),
        ("panda", {"limits": {"lower": [1] * 7, "upper": [-1] * 7}}, "under its upper"),
        ("panda", {"limits": {"velocity": [-2] * 7}}, "above zero"),
        ("panda", {"reflexes": {"force": -20}}, "above zero"),
        ("panda", {"payload": {"declared_mass": 730}}, "declared_mass"),
    ],
)
def test_a_slip_in_a_profile_is_refused_with_what_would_be_accepted(robot, overrides, message):
    with pytest.raises(QoedError, match=message):
        load_robot(robot, overrides=overrides)


def test_a_model_file_is_not_taken_for_a_profile(panda):
    with pytest.raises(QoedError, match="the path of a YAML profile"):
        load_robot(panda.profile.model)
