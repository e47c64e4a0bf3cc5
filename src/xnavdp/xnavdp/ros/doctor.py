"""Listens to a live robot for `xnavdp doctor`. It publishes no command and no request."""

import os
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Bool

from xnavdp.doctor import camera, timing
from xnavdp.doctor.findings import Finding, as_text, fault, ok, warning
from xnavdp.errors import Refusal
from xnavdp.geometry import Pose
from xnavdp.perception.compressed import as_raw
from xnavdp.perception.coverage import check_optical
from xnavdp.perception.images import decode_depth
from xnavdp.perception.odometry import Odometry
from xnavdp.perception.pipeline import DepthFrame
from xnavdp.ros import readers
from xnavdp.ros.graph import Graph
from xnavdp.ros.node import OK, Health, run
from xnavdp.ros.processes import ros_arguments
from xnavdp.ros.stack_node import StackNode
from xnavdp.settings import REAL, DriverSettings

LISTENING_TIME = 4.0
DEPTH_RATE, ODOMETRY_RATE = 5.0, 10.0

_INPUTS = {"depth": Image, "camera_info": CameraInfo, "odom": OdometryMessage, "estop": Bool}


def doctor(graph: Graph) -> int:
    """Prints the findings. The status is 1 if any is a fault."""
    os.environ.update(graph.environment)
    return run(DoctorNode, arguments=ros_arguments(graph, graph.nodes["driver"]))


class DoctorNode(StackNode):
    def __init__(self) -> None:
        super().__init__("doctor")
        self._settings = self.declare(DriverSettings)
        self._is_real = self._settings.backend == REAL
        self._frames = self.follow_tf()
        self._newest: dict[str, Any] = {}
        self._arrivals: dict[str, list[timing.Arrival]] = {role: [] for role in _INPUTS}
        for role, kind in _INPUTS.items():
            self.subscribe_as_published(kind, role, partial(self._receive, role))
        self._began_at = time.monotonic()
        self.create_timer(0.1, self._conclude, clock=self.steady_clock)

    def health(self) -> Health:
        return OK, "listening"

    def _receive(self, role: str, message: Any) -> None:
        stamp = readers.seconds(message.header.stamp) if role != "estop" else 0.0
        self._arrivals[role].append(timing.Arrival(stamp, readers.seconds(self.header("").stamp)))
        self._newest[role] = message

    def _conclude(self) -> None:
        if self.exit_status is None and time.monotonic() - self._began_at > LISTENING_TIME:
            findings = list(self._examine())
            print(as_text(findings))
            self.exit_status = int(any(finding.level == "FAULT" for finding in findings))

    def _examine(self) -> Iterator[Finding]:
        is_unitree = self._is_real and self.robot.driver == "unitree"
        yield self._examine_input("depth", DEPTH_RATE)
        yield self._examine_input("camera_info")
        if not is_unitree or "odom" in self._newest:
            yield self._examine_input("odom", ODOMETRY_RATE)
        yield from self._examine_unitree() if is_unitree else self._examine_base()
        yield from self._examine_tf_qos()
        odometry = Odometry(0.0, Pose())
        if message := self._newest.get("odom"):
            self.base_frame = message.child_frame_id or self.base_frame
            if (reading := readers.read_odometry(message)) is None:
                remedy = "its pose needs finite numbers and a unit quaternion"
                yield fault("odom", "is not a number", remedy)
            odometry = reading or odometry
        if self._arrivals["depth"] and self._arrivals["odom"]:
            stamps = self._settings.stamped and not is_unitree
            yield from timing.examine_clocks(
                self._arrivals["depth"], self._arrivals["odom"], stamps
            )
        if "depth" in self._newest:
            try:
                yield from self._examine_camera(self._newest["depth"], odometry)
            except Refusal as refusal:
                yield fault("depth", str(refusal))

    def _examine_input(self, role: str, least_rate: float = 0.0) -> Finding:
        topic, wanted = self.resolve_topic_name(role), _INPUTS[role].__name__
        if self._arrivals[role] and least_rate:
            return timing.examine_rate(role, topic, self._arrivals[role], least_rate)
        if self._arrivals[role]:
            return ok(role, topic)
        offered = {_short(one.topic_type) for one in self.get_publishers_info_by_topic(topic)}
        if not offered:
            return fault(role, f"nothing publishes {topic}", self._suggest(role, wanted))
        if not offered & {wanted, f"Compressed{wanted}"}:
            text = f"{topic} is {', '.join(sorted(offered))}, not {wanted}"
            return fault(role, text, self._suggest(role, wanted))
        remedy = "restart its driver; if it is on another computer, check the firewall"
        return fault(role, f"{topic} is advertised, but nothing arrives", remedy)

    def _suggest(self, role: str, *kinds: str) -> str:
        in_use = self.count_subscribers if role == "cmd_vel" else self.count_publishers
        others = [
            name
            for name, types in self.get_topic_names_and_types()
            if set(map(_short, types)) & set(kinds) and in_use(name)
            if name != self.resolve_topic_name(role)
        ]
        if others:
            return f"set {role}:= to one of {', '.join(sorted(others)[:8])}"
        return "start its driver; check namespace:=, ROS_DOMAIN_ID and RMW_IMPLEMENTATION"

    def _examine_base(self) -> Iterator[Finding]:
        topic = self.resolve_topic_name("cmd_vel")
        sent = "TwistStamped" if self._settings.stamped else "Twist"
        listeners = self.get_subscriptions_info_by_topic(topic)
        matching = [one for one in listeners if _short(one.topic_type) == sent]
        if not listeners:
            remedy = self._suggest("cmd_vel", "Twist", "TwistStamped")
            yield fault("cmd_vel", f"nothing listens on {topic}", remedy)
        elif not matching:
            text = f"{topic} takes {_short(listeners[0].topic_type)}, but {sent} would be sent"
            yield fault("cmd_vel", text, f"set stamped:={str(not self._settings.stamped).lower()}")
        elif all(one.qos_profile.durability != DurabilityPolicy.VOLATILE for one in matching):
            text = f"QoS mismatch: {topic} is taken as transient local, but commands are volatile"
            yield fault("cmd_vel", text, "make the base's subscription volatile")
        else:
            yield ok("cmd_vel", f"{topic} takes {sent}")
        if (estop := self._newest.get("estop")) and estop.data:
            yield fault("estop", "is pressed", "release it")
        elif estop or (self._is_real and self.robot.driver == "dingo"):
            finding = self._examine_input("estop")
            yield finding if estop else finding._replace(level="warning")

    def _examine_unitree(self) -> Iterator[Finding]:
        unitree = self.robot.unitree_settings()
        remedy = "set up Cyclone DDS as unitree_ros2 says; check `unitree` in the robot's file"
        for subject, topic, count in (
            ("requests", f"/api/{unitree.service}/request", self.count_subscribers),
            ("state", unitree.state_topic, self.count_publishers),
            ("controller", unitree.controller_topic, self.count_publishers),
        ):
            if count(topic):
                yield ok(subject, topic)
            elif not (subject == "state" and unitree.model == "g1" and "odom" in self._newest):
                yield fault(subject, f"the robot is not on {topic}", remedy)

    def _examine_tf_qos(self) -> Iterator[Finding]:
        for topic in map(self.resolve_topic_name, ("/tf", "/tf_static")):
            for one in self.get_publishers_info_by_topic(topic):
                qos, static = one.qos_profile, topic.endswith("static")
                fleeting = static and qos.durability == DurabilityPolicy.VOLATILE
                if fleeting or qos.reliability == ReliabilityPolicy.BEST_EFFORT:
                    text = f"QoS mismatch: no listener hears {one.node_name} on {topic}"
                    yield fault("tf", text, f"publish it reliable{', transient local' * static}")

    def _examine_camera(self, image: Image, odometry: Odometry) -> Iterator[Finding]:
        raw, frame = as_raw(image), image.header.frame_id
        yield (readings := camera.examine_readings(raw))
        if (mount := self._frames.lookup(self.base_frame, frame)) is None:
            yield warning(
                "tf",
                f"does not connect '{self.base_frame}' to '{frame}', so the file's mount is used",
                f"publish that transform on {self.resolve_topic_name('/tf_static')}",
            )
            mount = self.robot.camera.mount
        else:
            yield ok("tf", f"places '{frame}' on '{self.base_frame}'")
            check_optical(mount, frame)
        if readings.level != "FAULT" and "camera_info" in self._newest:
            lens = readers.read_intrinsics(self._newest["camera_info"], raw)
            seen = DepthFrame(0.0, decode_depth(raw), lens, mount)
            yield from camera.examine_mount(seen, self.robot, odometry)


def _short(type_name: str) -> str:
    return type_name.rpartition("/")[2]
