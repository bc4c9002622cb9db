"""The ROS 2 side: nodes, driver adapters, sim bridges and message conversion. The algorithms are in qoed_core."""
