"""Explore a Panda or an FR3. `ros2 launch qoed panda.launch.py --show-args` lists the arguments."""

from functools import partial

from qoed_ros.launching import describe_launch

generate_launch_description = partial(describe_launch, "panda")
