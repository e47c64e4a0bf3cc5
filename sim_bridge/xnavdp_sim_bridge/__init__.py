"""A batched simulator behind ROS topics, and the trainer that learns from it."""
