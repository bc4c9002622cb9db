"""Explore a Jackal or another Clearpath base. `ros2 launch qoed jackal.launch.py --show-args` lists the arguments."""

from functools import partial

from qoed_ros.launching import describe_launch

generate_launch_description = partial(describe_launch, "jackal")
