from pathlib import Path

import numpy as np
import pytest

from qoed_core.errors import QoedError
from qoed_core.parameters.inertia import linear_form
from qoed_core.robots.loading import BUILT_IN, load_robot
from qoed_core.safety.arm_load import load_beyond
from qoed_core.safety.live import live_overrides

EXAMPLE = Path(__file__).parents[2] / "config/robots/my_panda.yaml"
HAND = np.array([0.73, -0.01, 0, 0.03, 0.001, 0.0025, 0.0017, 0, 0, 0])


@pytest.mark.parametrize("robot", ["panda", str(BUILT_IN["panda"])])
def test_built_in_bounds_do_not_count(robot):
    with pytest.raises(QoedError, match=r"workspace\.low.*payload\.mass_range"):
        live_overrides(robot)


def test_a_box_does_not_inherit_its_turn(tmp_path):
    (profile := tmp_path / "mine.yaml").write_text(EXAMPLE.read_text().replace(", yaw: -0.785398", ""))
    with pytest.raises(QoedError, match=r"states payload\.box\.yaw\."):
        live_overrides(str(profile))


@pytest.mark.parametrize(("more", "speed"), [("", 0.25), ("planner: {top_speed: 0.5}", 0.5)])
def test_the_speed_is_a_quarter_until_the_user_raises_it(tmp_path, more, speed):
    (profile := tmp_path / "mine.yaml").write_text(EXAMPLE.read_text() + more)
    assert load_robot(str(profile), overrides=live_overrides(str(profile))).profile.planner.top_speed == speed


@pytest.mark.parametrize(("more", "limits"), [("", (2, 4)), ("  yaw_acceleration: 8", (2, 8))])
def test_a_base_keeps_to_the_newer_controller_s_accelerations_until_the_user_raises_them(tmp_path, more, limits):
    (profile := tmp_path / "mine.yaml").write_text(EXAMPLE.with_name("my_jackal.yaml").read_text() + more)
    driving = load_robot(str(profile), overrides=live_overrides(str(profile))).profile.driving
    assert (driving.acceleration, driving.yaw_acceleration) == limits


def test_a_profile_cannot_name_a_topic_outside_its_namespace():
    with pytest.raises(QoedError, match="controller"):
        load_robot("panda", overrides={"driver": {"controller": "/panda_arm_controller"}})


def test_the_hand_is_not_counted_twice():
    payload = np.array([1.5, 0.01, 0.02, 0.07, 0.009, 0.01, 0.005, 0.0003, -0.001, -0.001])
    assert linear_form(load_beyond(payload, HAND, 0.01)) + linear_form(HAND) == pytest.approx(linear_form(payload))
    assert not load_beyond(HAND, HAND, 0.01).any()
    with pytest.raises(QoedError, match="lighter than the end effector"):
        load_beyond(HAND, payload, 0.01)
