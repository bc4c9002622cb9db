"""Explore a Panda or an FR3. `ros2 launch qoed panda.launch.py --show-args` lists the arguments."""

from qoed_ros.launching import describe_launch

generate_launch_description = describe_launch
