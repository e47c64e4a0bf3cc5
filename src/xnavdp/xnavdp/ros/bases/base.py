"""A base that takes `cmd_vel`, and the choice of another kind."""

from geometry_msgs.msg import Twist, TwistStamped

from xnavdp.geometry import Velocity
from xnavdp.robots.interlock import Interlock
from xnavdp.ros import messages
from xnavdp.ros.node import StackNode
from xnavdp.settings import REAL, BaseSettings


class Base:
    def send(self, velocity: Velocity) -> None:
        raise NotImplementedError

    def warning(self) -> str:
        return ""

    def watch(self, interlock: Interlock) -> None:
        """Begin to follow the robot's own reports."""

    def check(self, has_goal: bool) -> str:
        """Trip the interlock if need be. Returns what must still be learnt before it may move."""
        return ""


class TwistBase(Base):
    def __init__(self, node: StackNode, stamped: bool) -> None:
        self._node, self._kind = node, TwistStamped if stamped else Twist
        self._commands = node.create_publisher(self._kind, "cmd_vel", 1)

    def send(self, velocity: Velocity) -> None:
        message = messages.twist_message(velocity)
        if self._kind is TwistStamped:
            message = TwistStamped(twist=message)
            message.header.stamp = self._node.get_clock().now().to_msg()
            message.header.frame_id = self._node.base_frame
        self._commands.publish(message)

    def warning(self) -> str:
        if self._commands.get_subscription_count():
            return ""
        return (
            f"nothing takes {self._kind.__name__} on {self._commands.topic_name}; check `stamped`"
        )


def make_base(node: StackNode, settings: BaseSettings) -> Base:
    """Every simulator takes `cmd_vel`, whatever the robot."""
    if settings.backend == REAL and node.robot.driver == "unitree":
        # Only their owners have Unitree's message packages.
        from xnavdp.ros.bases.unitree import UnitreeBase

        return UnitreeBase(node, node.robot.unitree_settings())
    return TwistBase(node, settings.stamped)
