"""The tracker's commands in; the robot's out, limited and under a watchdog and an interlock."""

import sys
import time

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistStamped
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool

from xnavdp.geometry import STILL
from xnavdp.latest import Latest
from xnavdp.robots.driver import Driver
from xnavdp.robots.interlock import EStop, Interlock
from xnavdp.ros import readers
from xnavdp.ros.bases.choice import make_base
from xnavdp.ros.node import ERROR, NEWEST, OK, WARN, Health, run
from xnavdp.ros.protocol import IDLE
from xnavdp.ros.stack_node import StackNode
from xnavdp.settings import REAL, SENSOR_TIMEOUT, DriverSettings

WATCHDOG_PERIOD = 0.04
LAST_WORDS_TIME = 0.1  # lets the final stop leave before the process does


class DriverNode(StackNode):
    def __init__(self) -> None:
        super().__init__("driver")
        settings = self.declare(DriverSettings)
        self._driver, self._interlock = Driver(self.robot, settings), Interlock()
        self._estop = EStop(self._interlock, settings.estop_timeout)
        self._expects_estop = settings.backend == REAL and self.robot.driver == "dingo"
        self._has_goal: Latest[bool] = Latest(SENSOR_TIMEOUT)
        self._base = make_base(self, settings)
        self._base.watch(self._interlock)
        self._unknown = self._base.check(has_goal=False)

        self._consent = self.create_publisher(DiagnosticStatus, "driver/consent", NEWEST)
        self.create_subscription(TwistStamped, "command", self._on_command, NEWEST)
        self.create_subscription(Bool, "planner/has_goal", self._on_heartbeat, NEWEST)
        # Clearpath publishes it best effort, which a reliable subscriber would never hear.
        self.create_subscription(Bool, "estop", self._on_estop, qos_profile_sensor_data)
        self.every(WATCHDOG_PERIOD, self._watch)

    def health(self) -> Health:
        if self._interlock.reason:
            return ERROR, f"stopped: {self._interlock.reason}"
        if not self._driver.hears_commands(self.now()):
            return ERROR, "stopped: the tracker is silent"
        if warning := self._base.warning():
            return WARN, warning
        doing = "driving" if self._driver.is_driving else IDLE
        if self._expects_estop and not self._estop.was_heard:
            return WARN, f"{doing}, but no e-stop was heard on {self.resolve_topic_name('estop')}"
        return OK, doing

    def shut_down(self) -> None:
        if self._driver.is_driving:
            self._base.send(STILL)
            time.sleep(LAST_WORDS_TIME)

    def _on_command(self, command: TwistStamped) -> None:
        self.base_frame = command.header.frame_id
        allowed = not (self._interlock.reason or self._unknown)
        velocity = readers.read_twist(command.twist) if allowed else STILL
        self._driver.add_command(velocity, self.now())
        self._send()

    def _on_heartbeat(self, has_goal: Bool) -> None:
        self._has_goal.set(has_goal.data, self.now())
        if not has_goal.data:
            self._interlock.note_no_goal(self.now())

    def _on_estop(self, pressed: Bool) -> None:
        self._estop.hear(pressed.data, self.now())

    def _watch(self) -> None:
        now = self.now()
        self._estop.check(now)
        self._unknown = self._base.check(bool(self._has_goal.get(now)))
        reason = self._interlock.reason
        level = ERROR if reason else WARN if self._unknown else OK
        self._consent.publish(DiagnosticStatus(level=level, message=reason or self._unknown))
        if not self._driver.hears_commands(now):
            self._send()

    def _send(self) -> None:
        if velocity := self._driver.output(self.now()):
            self._base.send(velocity)


def main() -> int:
    return run(DriverNode)


if __name__ == "__main__":
    sys.exit(main())
