"""The ROS 2 graph: thin nodes around the other packages."""
