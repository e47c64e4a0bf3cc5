"""Records what scoring and replay need, with the camera compressed and at the planning rate."""

import array
import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Bool, UInt32
from tf2_msgs.msg import TFMessage

from xnavdp.bags.writing import BagWriter
from xnavdp.errors import Refusal
from xnavdp.perception.compressed import packed_color, packed_depth
from xnavdp.perception.images import decode_color, decode_depth
from xnavdp.ros.node import ERROR, LATCHED, OK, WARN, Health, run
from xnavdp.ros.stack_node import StackNode
from xnavdp.settings import RecorderSettings

FLUSH_PERIOD = 0.5

_RELIABLE = QoSProfile(depth=100)
_ANY = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
_TOPICS = (
    (Odometry, "odom", _ANY),
    (TFMessage, "/tf", _RELIABLE),
    (TFMessage, "/tf_static", LATCHED),
    (PoseStamped, "goal_pose", _RELIABLE),
    (Bool, "stop", _RELIABLE),
    (DiagnosticStatus, "navigation_status", LATCHED),
    (PathMessage, "plan", _RELIABLE),
    (TwistStamped, "command", _RELIABLE),
    (DiagnosticArray, "/diagnostics", _RELIABLE),
    (OccupancyGrid, "map", LATCHED),
    (PoseStamped, "truth/pose", _RELIABLE),
    (UInt32, "truth/contacts", LATCHED),
    (OccupancyGrid, "truth/map", LATCHED),
)


class RecorderNode(StackNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        settings = self.declare(RecorderSettings)
        self._folder, self._period = Path(settings.record).expanduser(), 1 / settings.frame_rate
        self._due_at = {"depth": -math.inf, "color": -math.inf}
        self._info: CameraInfo | None = None
        self._failure = self._image_fault = ""
        self._early: list[tuple[str, type, bytes, bool]] = []
        topics = {"depth": self._packed_topic("depth")}
        self._bag = BagWriter(self._folder, robot=self.robot.model_dump(mode="json"), topics=topics)
        for kind, topic, qos in _TOPICS:
            latched = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
            write = partial(self._write, self.resolve_topic_name(topic), kind, latched=latched)
            self.create_subscription(kind, topic, write, qos, raw=True)
        self.subscribe_as_published(CameraInfo, "camera_info", partial(setattr, self, "_info"))
        for role in self._due_at:
            self.subscribe_as_published(Image, role, partial(self._on_image, role))
        self.create_timer(FLUSH_PERIOD, lambda: self._try(self._bag.flush), clock=self.steady_clock)

    def health(self) -> Health:
        if self._failure:
            return ERROR, f"recording has stopped: {self._failure}"
        return (
            (WARN, self._image_fault) if self._image_fault else (OK, f"recording to {self._folder}")
        )

    def shut_down(self) -> None:
        self._try(self._bag.close)

    def _packed_topic(self, role: str) -> str:
        topic = self.resolve_topic_name(role)
        suffix = "/compressedDepth" if role == "depth" else "/compressed"
        return topic.removesuffix(suffix) + suffix

    def _on_image(self, role: str, image: Any) -> None:
        now = self.now()
        if -2 * self._period < now - self._due_at[role] < -0.1 * self._period:
            return
        self._due_at[role] = (
            min(max(self._due_at[role], now - self._period / 2), now) + self._period
        )
        try:
            if isinstance(image, Image):
                is_depth = role == "depth"
                text, data = (
                    packed_depth(decode_depth(image))
                    if is_depth
                    else packed_color(decode_color(image))
                )
                image = CompressedImage(
                    header=image.header, format=text, data=array.array("B", data)
                )
        except Refusal as refusal:
            self._image_fault = f"{role} is not recorded: {refusal}"
            return
        if role == "depth" and self._info:
            info = serialize_message(self._info)
            self._write(self.resolve_topic_name("camera_info"), CameraInfo, info)
        self._write(self._packed_topic(role), CompressedImage, serialize_message(image))

    def _write(self, topic: str, kind: type, data: bytes, latched: bool = False) -> None:
        """Until a simulator's clock is heard the time is zero, which would stretch the bag."""
        time = self.get_clock().now().nanoseconds
        if time or latched:
            self._early.append((topic, kind, data, latched))
        while time and self._early:
            topic, kind, data, latched = self._early.pop(0)
            name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
            self._try(partial(self._bag.write, topic, name, time, data, latched))

    def _try(self, action: Callable[[], None]) -> None:
        """After a failed write, anything more would only follow a torn record."""
        try:
            if not self._failure:
                action()
        except (OSError, Refusal) as error:
            self._failure = str(error)


def main() -> int:
    return run(RecorderNode)


if __name__ == "__main__":
    sys.exit(main())
