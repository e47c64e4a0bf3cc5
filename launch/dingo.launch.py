"""Navigate a Clearpath Dingo. `--show-args` lists the arguments."""

from launch import LaunchDescription
from xnavdp.ros.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("dingo")
