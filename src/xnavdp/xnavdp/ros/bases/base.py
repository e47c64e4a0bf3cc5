"""A base that takes `cmd_vel`, and what every base does."""

from collections.abc import Sequence

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import qos_profile_sensor_data

from xnavdp.geometry import STILL, Velocity
from xnavdp.robots.interlock import CONTROLLER, Interlock
from xnavdp.ros import messages, readers
from xnavdp.ros.stack_node import StackNode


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
    def __init__(self, node: StackNode, stamped: bool, overrides: Sequence[str]) -> None:
        self._overrides = overrides
        self._node, self._kind = node, TwistStamped if stamped else Twist
        self._commands = node.create_publisher(self._kind, "cmd_vel", 1)

    def send(self, velocity: Velocity) -> None:
        message = messages.twist_message(velocity)
        if self._kind is TwistStamped:
            message = TwistStamped(header=self._node.header(self._node.base_frame), twist=message)
        self._commands.publish(message)

    def watch(self, interlock: Interlock) -> None:
        """A mux would hand the robot back to us as soon as the operator let go."""

        def on_override(message: Twist | TwistStamped) -> None:
            twist = getattr(message, "twist", message)
            if twist.linear.y or readers.read_twist(twist) != STILL:
                interlock.trip(CONTROLLER, self._node.now())

        for topic in self._overrides:
            self._node.create_subscription(self._kind, topic, on_override, qos_profile_sensor_data)

    def warning(self) -> str:
        if self._commands.get_subscription_count():
            return ""
        return (
            f"nothing takes {self._kind.__name__} on {self._commands.topic_name}; check `stamped`"
        )
