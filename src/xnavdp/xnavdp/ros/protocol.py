"""Words and frame names that processes of the graph recognise each other by."""

READY = "ready for a goal"
IDLE = "idle"

# The frames of the simulator, and of the odometry that we make for a Unitree robot.
MAP, ODOM, BASE, CAMERA = "map", "odom", "base_link", "camera_optical_frame"
