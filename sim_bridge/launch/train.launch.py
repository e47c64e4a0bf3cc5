"""Post-train a policy through the simulator bridge. `--show-args` lists the arguments."""

from launch import LaunchDescription
from xnavdp.ros.launching import launch_description
from xnavdp_sim_bridge.arguments import ARGUMENTS


def generate_launch_description() -> LaunchDescription:
    return launch_description("train", ARGUMENTS)
