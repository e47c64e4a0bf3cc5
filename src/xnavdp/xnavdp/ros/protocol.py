"""Words and frame names that processes of the graph recognise each other by."""

READY = "ready for a goal"
IDLE = "idle"

# The simulator's frames.
MAP, ODOM, BASE, CAMERA = "map", "odom", "base_link", "camera_optical_frame"
