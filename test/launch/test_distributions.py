"""The ROS code keeps clear of the names that only one of Humble and Jazzy has.

The lists are the differences between the two branches of rclpy, launch and launch_ros in December 2024, less the names
too common to tell from ours. This catches a slip early. Only a run on Humble shows that the code works there.
"""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = sorted(
    path for name in ("qoed_ros", "launch", "test/ros", "test/launch") for path in (ROOT / name).rglob("*.py")
)
JAZZY_ONLY = """
    clock_type destroyable event_handler logging_service parameter_client parameter_event_handler service_introspection
    type_description_service type_hash add_post_set_parameters_callback add_pre_set_parameters_callback
    remove_post_set_parameters_callback remove_pre_set_parameters_callback configure_introspection count_clients
    count_services get_fully_qualified_node_names get_logger_level get_publisher_count list_parameters
    parameter_dict_from_yaml_file service_name topic_type_hash wait_for_node BEST_AVAILABLE qos_profile_best_available
    qos_profile_default EventsExecutor AllSubstitution AnySubstitution EqualsSubstitution NotEqualsSubstitution
    FileContent IfElseSubstitution LaunchLogDir LifecycleTransition PushROSNamespace ROSTimer SetROSLogDir
    some_entities_type
"""
HUMBLE_ONLY = "some_actions_type create_future"
JAZZY_ONLY_KEYWORDS = {
    "call": "timeout_sec",
    "create_timer": "autostart",
    "create_node": "enable_logger_service",
    "__init__": "enable_logger_service",
    "ExecuteProcess": "respawn_max_retries",
    "Node": "respawn_max_retries",
    "PythonExpression": "python_modules",
}


def unportable(source):
    names, keywords = set(), set()
    for node in ast.walk(ast.parse(source, feature_version=(3, 10))):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name) | ast.ImportFrom(module=str(name)):
                names.update(name.split("."))
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
                keywords.update({each.arg for each in node.keywords} & {JAZZY_ONLY_KEYWORDS.get(name, "")})
    return keywords | names & {*JAZZY_ONLY.split(), *HUMBLE_ONLY.split()}


def test_the_ros_code_uses_only_what_both_distributions_have():
    assert SOURCES and not {str(path): found for path in SOURCES if (found := unportable(path.read_bytes()))}


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("from rclpy.event_handler import SubscriptionEventCallbacks", "event_handler"),
        ("from launch.substitutions import IfElseSubstitution", "IfElseSubstitution"),
        ("self.states.get_publisher_count()", "get_publisher_count"),
        ("node.create_timer(1, tick, autostart=False)", "autostart"),
    ],
)
def test_a_slip_is_noticed(source, name):
    assert unportable(source) == {name}
