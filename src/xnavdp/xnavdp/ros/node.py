"""What all our nodes share: parameters, time, diagnostics, and a clean start and end."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import Odometry as OdometryMessage
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from xnavdp.errors import REFUSED, Refusal
from xnavdp.files import AnyModel, validate
from xnavdp.perception.frames import FrameTree
from xnavdp.perception.odometry import Odometry
from xnavdp.ros import readers
from xnavdp.settings import RobotSettings

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Health = tuple[bytes, str]
AnyNode = TypeVar("AnyNode", bound="ReportingNode")

NEWEST = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# A fault reaches the log once it has lasted this long; at start-up the others are still loading.
_LOG_DELAY, _STARTUP_LOG_DELAY = 1.0, 20.0


class ReportingNode(Node):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.hardware = ""
        self.exit_status: int | None = None  # setting it ends the process
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._reported: Health | None = None
        self._logged, self._log_delay = "", _STARTUP_LOG_DELAY
        self._reported_at = self._changed_at = 0.0
        self.create_timer(0.1, self._report_health, clock=self.steady_clock)

    def health(self) -> Health:
        raise NotImplementedError

    def shut_down(self) -> None:
        """Runs while messages can still be sent."""

    def declare(self, settings: type[AnyModel], writable: Sequence[str] = ()) -> AnyModel:
        """Declare a model's fields as parameters, read-only but for some, and validate them."""
        values, defaults = {}, settings().model_dump(mode="json")
        for name, field in settings.model_fields.items():
            descriptor = ParameterDescriptor(
                description=field.description,
                additional_constraints=", ".join(map(repr, field.metadata)),
                read_only=name not in writable,
                dynamic_typing=True,  # so that `1` will do for `1.0`; the model checks the type
            )
            values[name] = self.declare_parameter(name, defaults[name], descriptor).value
        return validate(settings, values, f"parameters of {self.get_fully_qualified_name()}")

    def _report_health(self) -> None:
        health, now = self.health(), time.monotonic()
        level, text = health
        if health != self._reported:
            self._changed_at = now
        elif now - self._reported_at < 1.0:
            return
        if level == OK:
            self._logged, self._log_delay = "", _LOG_DELAY
        elif text != self._logged and now - self._changed_at >= self._log_delay:
            self.get_logger().warning(text)
            self._logged = text
        self._reported, self._reported_at = health, now
        self.report(level, text)

    def report(self, level: bytes, text: str) -> None:
        name = self.get_fully_qualified_name()
        status = DiagnosticStatus(level=level, name=name, message=text, hardware_id=self.hardware)
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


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

        self.create_timer(0.5, match, clock=self.steady_clock)


def run(
    make_node: Callable[[], AnyNode],
    work: Callable[[AnyNode], None] | None = None,
    arguments: list[str] | None = None,
) -> int:
    """Spin until Ctrl-C; with `work`, spin in a thread until that returns or is interrupted.

    rclpy's own signal handler would close the context before a stop can be sent.
    """
    ending = threading.Event()
    _on_ending_signal(lambda *_: ending.set())
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        with ExitStack() as at_end:
            at_end.callback(rclpy.shutdown)
            node = make_node()
            at_end.callback(node.destroy_node)
            at_end.callback(node.shut_down)
            at_end.callback(node.report, DiagnosticStatus.STALE, "shut down")
            if work is None:
                _spin(node, ending)
            elif not ending.is_set():
                spinner = threading.Thread(target=_spin, args=(node, ending))
                spinner.start()
                at_end.callback(spinner.join)
                at_end.callback(ending.set)
                _on_ending_signal(_interrupt_once)
                with suppress(KeyboardInterrupt):
                    work(node)
    except Refusal as refusal:
        print(f"xnavdp: {refusal}", file=sys.stderr)
        return REFUSED
    return node.exit_status or 0


def _spin(node: ReportingNode, ending: threading.Event) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not ending.is_set() and node.exit_status is None:
        executor.spin_once(timeout_sec=0.1)


def _on_ending_signal(handler: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, handler)


def _interrupt_once(*_: object) -> None:
    """Ctrl-C reaches a node twice, from the terminal and from whatever launched it."""
    _on_ending_signal(signal.SIG_IGN)
    raise KeyboardInterrupt
