"""The tracker's commands in; `cmd_vel` out, limited and under a watchdog."""

import sys
import time

from geometry_msgs.msg import Twist, TwistStamped

from xnavdp.geometry import STILL, Velocity
from xnavdp.robots.driver import Driver
from xnavdp.ros import messages
from xnavdp.ros.node import ERROR, NEWEST, OK, WARN, Health, StackNode, run
from xnavdp.ros.protocol import IDLE
from xnavdp.settings import DriverSettings

WATCHDOG_PERIOD = 0.04
LAST_WORDS_TIME = 0.1  # lets the final stop leave before the process does


class DriverNode(StackNode):
    def __init__(self) -> None:
        super().__init__("driver")
        settings = self.declare(DriverSettings)
        self._driver, self._stamped = Driver(self.robot, settings), settings.stamped
        self._base = self.create_publisher(TwistStamped if self._stamped else Twist, "cmd_vel", 1)
        self.create_subscription(TwistStamped, "command", self._on_command, NEWEST)
        self.every(WATCHDOG_PERIOD, self._watch)

    def health(self) -> Health:
        if not self._driver.hears_commands(self.now()):
            return ERROR, "stopped: the tracker is silent"
        if not self._base.get_subscription_count():
            kind = "TwistStamped" if self._stamped else "Twist"
            return WARN, f"nothing takes {kind} on {self._base.topic_name}; check `stamped`"
        return OK, "driving" if self._driver.output(self.now()) else IDLE

    def shut_down(self) -> None:
        if self._driver.output(self.now()):
            self._send(STILL)
            time.sleep(LAST_WORDS_TIME)

    def _on_command(self, command: TwistStamped) -> None:
        self.base_frame = command.header.frame_id
        self._driver.add_command(messages.read_twist(command.twist), self.now())
        self._send(self._driver.output(self.now()))

    def _watch(self) -> None:
        if not self._driver.hears_commands(self.now()):
            self._send(self._driver.output(self.now()))

    def _send(self, velocity: Velocity | None) -> None:
        if velocity is None:
            return
        message = messages.twist_message(velocity)
        if self._stamped:
            message = TwistStamped(twist=message)
            message.header.stamp = self.get_clock().now().to_msg()
            message.header.frame_id = self.base_frame
        self._base.publish(message)


def main() -> int:
    return run(DriverNode)


if __name__ == "__main__":
    sys.exit(main())
