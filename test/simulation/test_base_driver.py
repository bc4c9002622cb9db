import numpy as np
import pytest

from qoed_core.errors import QoedError
from qoed_core.exploration.base_settings import Scanner
from qoed_core.simulation.base_driver import ControllerLimits, DiffDriveController, Odometry, TwistMux
from qoed_core.simulation.base_sensors import scan_trees


def controller():
    return DiffDriveController(0.1, 0.5, 0.5, ControllerLimits())


def test_the_joystick_masks_our_commands_until_it_has_been_quiet_for_half_a_second():
    mux = TwistMux()
    assert mux.passes("cmd_vel", 0.0)
    assert mux.passes("joy_teleop/cmd_vel", 0.1)
    assert not mux.passes("cmd_vel", 0.59)
    assert mux.passes("cmd_vel", 0.61)
    with pytest.raises(QoedError, match="joy_teleop"):
        mux.passes("joy", 1.0)


def test_the_lock_masks_every_input_until_it_is_released():
    mux = TwistMux()
    mux.locked = True
    assert not mux.passes("rc_teleop/cmd_vel", 0.0)
    mux.locked = False
    assert mux.passes("cmd_vel", 1.0)


def test_the_controller_limits_a_command_and_holds_it_until_the_timeout():
    drive = controller()
    drive.command(np.array([5.0, 1.0]), now=1.0)
    speeds = [drive.update(1 + 0.02 * tick) for tick in range(35)]
    assert speeds[0] == pytest.approx([2.75, 5.25])  # 0.4 m/s and 0.5 rad/s
    assert speeds[24] == pytest.approx([17.5, 22.5])  # 2 m/s and 1 rad/s
    assert not speeds[-1].any()


@pytest.mark.parametrize(("twist", "stamp"), [([1, 0], 9.4), ([np.nan, 0], 0), ([0.0005, 0], 0)])
def test_old_invalid_and_tiny_commands_move_nothing(twist, stamp):
    drive = controller()
    drive.command(np.array(twist), now=10.0, stamp=stamp)
    assert not drive.update(10.0).any()


def test_odometry_follows_a_quarter_circle():
    odometry = Odometry(0.1, 0.5)
    for turned in np.linspace(0, np.pi / 2, 51)[1:]:
        odometry.update(turned * np.array([7.5, 12.5]))
    assert odometry.pose == pytest.approx([1, 1, np.pi / 2], abs=1e-3)
    assert odometry.twist == pytest.approx([np.pi / 2] * 2)


def test_a_scan_shows_the_near_side_of_the_nearest_trunk_and_nothing_behind_the_robot():
    trees = np.array([[1, 3, 0.2], [1, 5, 0.2], [1, -2, 0.2]])
    scan = scan_trees(0, np.array([1, 0, np.pi / 2]), Scanner(x=0.1), trees, np.random.default_rng(0))
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    assert scan.ranges[np.abs(angles).argmin()] == pytest.approx(2.7, abs=0.04)
    assert (scan.ranges[np.abs(angles) > 0.1] == np.inf).all()
