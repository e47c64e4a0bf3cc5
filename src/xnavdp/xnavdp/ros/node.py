"""What all our nodes share: parameters, diagnostics, and a clean start and end."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from xnavdp.errors import REFUSED, Refusal
from xnavdp.files import AnyModel, validate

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
