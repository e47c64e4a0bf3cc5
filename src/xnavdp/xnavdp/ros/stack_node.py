"""What the nodes around a robot share: its description, its clock, odometry and tf."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from xnavdp.perception.frames import FrameTree
from xnavdp.perception.odometry import Odometry
from xnavdp.ros import readers
from xnavdp.ros.node import LATCHED, ReportingNode
from xnavdp.settings import RobotSettings


class StackNode(ReportingNode):
    """One of the nodes around a robot."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.robot = self.declare(RobotSettings).load()
        self.hardware, self.odom_frame, self.base_frame = self.robot.name, "odom", "base_link"
        self.odometry_fault = ""
        simulated = self.get_parameter("use_sim_time").value
        # Time-outs must not stretch when the wall clock is set.
        self._timeout_clock = self.get_clock() if simulated else self.steady_clock

    def now(self) -> float:
        return self._timeout_clock.now().nanoseconds * 1e-9

    def header(self, frame: str) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame)

    def every(self, period: float, callback: Callable[[], None]) -> None:
        self.create_timer(period, callback, clock=self._timeout_clock)

    def stamp_if_unstamped(self, header: Header) -> None:
        if not (header.stamp.sec or header.stamp.nanosec):
            header.stamp = self.get_clock().now().to_msg()

    def follow_odometry(self, callback: Callable[[Odometry], None], depth: int = 1) -> None:
        """Readings that are not finite are dropped, so odometry goes stale and the robot stops."""

        def receive(message: OdometryMessage) -> None:
            self.odom_frame = message.header.frame_id or self.odom_frame
            self.base_frame = message.child_frame_id or self.base_frame
            self.stamp_if_unstamped(message.header)
            odometry = readers.read_odometry(message)
            self.odometry_fault = "" if odometry else "odometry is not a number"
            if odometry:
                callback(odometry)

        qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.create_subscription(OdometryMessage, "odom", receive, qos)

    def follow_tf(self) -> FrameTree:
        tree = FrameTree()
        receive = partial(readers.read_tf, tree=tree)
        self.create_subscription(TFMessage, "/tf", receive, 100)
        self.create_subscription(TFMessage, "/tf_static", receive, LATCHED)
        return tree

    def subscribe_as_published(
        self, kind: type, topic: str, callback: Callable[[Any], None]
    ) -> None:
        """Subscribe with the publisher's QoS, once there is one. An `Image` may be compressed.

        Best effort would match any, but loses most large images under default DDS settings.
        """
        offered: list[Any] = [None, None]  # the type and QoS in use, and their subscription

        def match() -> None:
            publishers = self.get_publishers_info_by_topic(self.resolve_topic_name(topic))
            if not any(info.topic_type.endswith(kind.__name__) for info in publishers):
                return
            qos = QoSProfile(depth=1)
            qos.reliability = max(info.qos_profile.reliability for info in publishers)
            qos.durability = max(info.qos_profile.durability for info in publishers)
            packed = all(info.topic_type.endswith("/CompressedImage") for info in publishers)
            actual = CompressedImage if packed and kind is Image else kind
            if (actual, qos) != offered[0]:
                if offered[1]:
                    self.destroy_subscription(offered[1])
                offered[:] = (actual, qos), self.create_subscription(actual, topic, callback, qos)

        self.create_timer(0.2, match, clock=self.steady_clock)
