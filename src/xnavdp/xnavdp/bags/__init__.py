"""Writing, reading, scoring and replaying rosbag2 recordings, with no ROS install."""
