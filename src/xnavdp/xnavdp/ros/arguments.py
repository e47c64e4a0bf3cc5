"""The launch arguments. An empty value takes the default that is described."""

ARGUMENTS = {
    "robot": "A shipped robot's name, or a robot file",
    "backend": "builtin (default), mujoco, isaac, or real for a real robot",
    "locomotion": "For mujoco and isaac: the folder of walking policies",
    "scene": "demo (default), generated, or a map_server YAML file",
    "seed": "Picks the generated scene and the start (0)",
    "policy": "compact (default), compact-imitation, a path, or hf://OWNER/REPOSITORY/FILE",
    "namespace": "Default: sim when simulated, else none",
    "params_file": "A ROS parameter file for the nodes",
    "rviz": "Start RViz (default: if it is installed and there is a display)",
    "web": "Serve the browser view (default: when simulated without RViz)",
    "record": "Record a bag to this new folder",
    "max_speed": "Speed limit in m/s (0.5)",
    "any_mount": "true accepts a camera that the policy is not made for (false)",
    "color": "Colour image topic (default: the robot file's)",
    "depth": "Depth image topic (default: the robot file's)",
    "camera_info": "The depth camera's CameraInfo topic (default: the robot file's)",
    "odom": "Odometry topic (default: the robot file's)",
    "cmd_vel": "Velocity command topic (default: the robot file's)",
    "estop": "A Bool topic that is true while the e-stop is pressed (default: the robot file's)",
    "stamped": "true for TwistStamped, false for Twist (default: true, except on Humble)",
}
