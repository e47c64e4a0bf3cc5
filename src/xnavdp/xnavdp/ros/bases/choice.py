"""Which kind of base a robot has."""

from xnavdp.ros.bases.base import Base, TwistBase
from xnavdp.ros.stack_node import StackNode
from xnavdp.settings import REAL, BaseSettings

CLEARPATH_TELEOP = ("joy_teleop/cmd_vel", "rc_teleop/cmd_vel", "twist_marker_server/cmd_vel")


def make_base(node: StackNode, settings: BaseSettings) -> Base:
    """Every simulator takes `cmd_vel`, whatever the robot."""
    if settings.backend == REAL and node.robot.driver == "unitree":
        # Only their owners have Unitree's message packages.
        from xnavdp.ros.bases.unitree import UnitreeBase

        return UnitreeBase(node, node.robot.unitree_settings())
    is_dingo = settings.backend == REAL and node.robot.driver == "dingo"
    return TwistBase(node, settings.stamped, CLEARPATH_TELEOP if is_dingo else ())
