"""A `launch_testing` test of one launch file: a whole run, then a shutdown in the middle of a second.

launch_test test/launch/explore_scenario.py file:=panda.launch.py runs:=EMPTY_FOLDER
"""

import json
import os
import time
import unittest
from pathlib import Path

import launch_testing.actions
import launch_testing.asserts
import rclpy
from action_msgs.msg import GoalStatus
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.substitutions import FindPackageShare
from rclpy.action import ActionClient

from qoed_msgs.action import Explore
from qoed_ros.stack import GATEWAY, PACKAGE, confine
from qoed_ros.topics import EXPLORE

NAMESPACE = f"/launch_test_{os.getpid()}"
PATIENCE = 240.0  # s, far more than anything takes: the computer may be busy


def generate_test_description():
    file = PathJoinSubstitution([FindPackageShare(PACKAGE), "launch", LaunchConfiguration("file")])
    out = PathJoinSubstitution([LaunchConfiguration("runs"), "run"])
    arguments = {"sim": "true", "autostart": "false", "speed": "4", "namespace": NAMESPACE, "out": out}
    return LaunchDescription(
        [
            DeclareLaunchArgument("file"),
            DeclareLaunchArgument("runs"),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(file), launch_arguments=arguments.items()),
            launch_testing.actions.ReadyToTest(),
        ]
    )


class TestRunning(unittest.TestCase):
    def setUp(self):
        confine()
        rclpy.init(args=[])
        self.addCleanup(rclpy.shutdown)
        self.node = rclpy.create_node("client", namespace=NAMESPACE)
        self.addCleanup(self.node.destroy_node)

    def until(self, look):
        deadline = time.monotonic() + PATIENCE
        while not (found := look()):
            self.assertLess(time.monotonic(), deadline)
            rclpy.spin_once(self.node, timeout_sec=0.1)
        return found

    def gateways(self):
        nodes = self.node.get_node_names_and_namespaces()
        return [namespace for name, namespace in nodes if name == GATEWAY and namespace.startswith(f"{NAMESPACE}/")]

    def test_a_goal_succeeds_and_a_second_sets_the_robot_moving(self):
        (namespace,) = self.until(self.gateways)
        action = ActionClient(self.node, Explore, f"{namespace}/{EXPLORE}")
        self.addCleanup(action.destroy)
        self.until(action.server_is_ready)
        handle = self.until(action.send_goal_async(Explore.Goal(seconds=8.0)).result)
        answer = self.until(handle.get_result_async().result)
        self.assertEqual(answer.status, GoalStatus.STATUS_SUCCEEDED, answer.result)

        feedback = []
        action.send_goal_async(Explore.Goal(), feedback.append)
        self.until(lambda: any(each.feedback.motions for each in feedback))


@launch_testing.post_shutdown_test()
class TestAfterShutdown(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)

    def test_both_runs_leave_their_results(self, test_args):
        folders = sorted(Path(test_args["runs"]).iterdir())
        whole, cut_short = (json.loads((folder / "estimate.json").read_text()) for folder in folders)
        self.assertIn(whole["stop_reason"], ("time_budget", "converged"))
        self.assertEqual(cut_short["stop_reason"], "interrupted")
        self.assertTrue(all((folder / "report.html").is_file() for folder in folders))
