"""Plans, odometry and the memory in; guarded velocity commands out."""

import sys

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import OccupancyGrid, Path
from std_msgs.msg import Bool

from xnavdp.control.guard import Command
from xnavdp.control.tracker import INPUT_FAULTS, NO_PLAN, Tracker
from xnavdp.geometry import STILL
from xnavdp.latest import Latest
from xnavdp.robots.driver import OwedStops
from xnavdp.robots.interlock import DRIVER_SILENT
from xnavdp.ros import messages, readers
from xnavdp.ros.bases.choice import make_base
from xnavdp.ros.node import ERROR, NEWEST, OK, WARN, Health, run
from xnavdp.ros.protocol import IDLE
from xnavdp.ros.stack_node import StackNode
from xnavdp.settings import SENSOR_TIMEOUT, TrackerNodeSettings

PLANNER_SILENT = "the planner is silent"
DRIVER_TIMEOUT = 0.3


class TrackerNode(StackNode):
    def __init__(self) -> None:
        super().__init__("tracker")
        settings = self.declare(TrackerNodeSettings)
        self._tracker = Tracker(self.robot, settings)
        self._tracker.warm_up()
        self._has_goal: Latest[bool] = Latest(SENSOR_TIMEOUT)
        self._command, self._plan_fault = Command(STILL, PLANNER_SILENT), ""
        self._driver_lives: Latest[bool] = Latest(DRIVER_TIMEOUT)
        self._base, self._stops = make_base(self, settings), OwedStops()

        self._commands = self.create_publisher(TwistStamped, "command", NEWEST)
        self.follow_odometry(lambda reading: self._tracker.add_odometry(reading, self.now()))
        self.create_subscription(OccupancyGrid, "memory", self._on_memory, NEWEST)
        self.create_subscription(Path, "plan", self._on_plan, NEWEST)
        self.create_subscription(Bool, "planner/has_goal", self._on_heartbeat, NEWEST)
        self.create_subscription(Bool, "stop", self._on_stop, 5)
        self.create_subscription(DiagnosticStatus, "driver/consent", self._on_driver, NEWEST)
        self.every(1 / settings.rate, self._step)

    def health(self) -> Health:
        reason = self._command.reason
        if reason in (PLANNER_SILENT, DRIVER_SILENT, *INPUT_FAULTS):
            return ERROR, f"stopped: {reason}"
        if reason == NO_PLAN:
            unusable = self._plan_fault if self._has_goal.get(self.now()) else ""
            return (WARN, f"stopped: {unusable}") if unusable else (OK, IDLE)
        if self._tracker.is_ignored:
            return WARN, "the base does not move as commanded"
        if reason and self._command.velocity == STILL:
            return WARN, f"stopped: {reason}"
        return OK, f"slowed: {reason}" if reason else "following the plan"

    def shut_down(self) -> None:
        self._send(Command())

    def _on_memory(self, memory: OccupancyGrid) -> None:
        self._tracker.add_grid(readers.read_grid(memory), self.now())

    def _on_plan(self, path: Path) -> None:
        """Nav2 also publishes `plan`, but in the map's frame; that is not ours to drive."""
        ours = path.header.frame_id == self.odom_frame
        plan = readers.read_plan(path) if ours else None
        fault = "is not finite" if ours else f"is in the frame '{path.header.frame_id}'"
        self._plan_fault = "" if plan else f"the plan {fault if path.poses else 'is empty'}"
        self._tracker.set_plan(plan, self.now())

    def _on_heartbeat(self, has_goal: Bool) -> None:
        self._has_goal.set(has_goal.data, self.now())
        if not has_goal.data:
            self._plan_fault = ""

    def _on_driver(self, _: DiagnosticStatus) -> None:
        self._driver_lives.set(True, self.now())
        if self._command.velocity == STILL:
            self._stops.pay()  # a living driver passes it on

    def _on_stop(self, stop: Bool) -> None:
        if stop.data:
            self._tracker.set_plan(None, self.now())

    def _step(self) -> None:
        now = self.now()
        has_goal = self._has_goal.get(now)
        if not has_goal:
            self._tracker.set_plan(None, now)
        if not self._driver_lives.get(now):
            self._stop_for_the_driver(now)
        elif has_goal is None:
            self._send(Command(STILL, PLANNER_SILENT))
        else:
            self._send(self._tracker.step(now))

    def _stop_for_the_driver(self, now: float) -> None:
        """Some robots keep their last command for ever. One that was idle is left alone."""
        self._tracker.set_plan(None, now)
        self._send(Command(STILL, DRIVER_SILENT))
        if self._stops.pay():
            self._base.send(STILL)

    def _send(self, command: Command) -> None:
        self._command = command
        self._stops.note(command.velocity)
        twist = messages.twist_message(command.velocity)
        self._commands.publish(TwistStamped(header=self.header(self.base_frame), twist=twist))


def main() -> int:
    return run(TrackerNode)


if __name__ == "__main__":
    sys.exit(main())
