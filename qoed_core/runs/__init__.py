"""Whole runs with no ROS: the steps that the nodes take, called in turn."""
