"""Goals and the memory in; plans and each goal's outcome out."""

import os
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.util import find_spec

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from std_msgs.msg import Bool
from visualization_msgs.msg import MarkerArray

from xnavdp.errors import Refusal
from xnavdp.files import validate
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.dispatcher import Dispatcher, Objection
from xnavdp.planning.goal_frames import GoalFrames
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.planning.missions import Mission
from xnavdp.planning.planner import Planner
from xnavdp.planning.requests import Decision, Request
from xnavdp.policy.interface import Policy
from xnavdp.policy.loading import load_policy
from xnavdp.ros import markers, messages, readers
from xnavdp.ros.node import ERROR, LATCHED, NEWEST, OK, Health, run
from xnavdp.ros.protocol import READY
from xnavdp.ros.rgbd import RgbdFeed
from xnavdp.ros.stack_node import StackNode
from xnavdp.settings import PlannerSettings

WRITABLE = ("policy", "goal_tolerance", "heading_tolerance", "patience")
ATLAS_PERIOD = 2.0


class PlannerNode(StackNode):
    def __init__(self) -> None:
        super().__init__("planner")
        settings, tree = self.declare(PlannerSettings, WRITABLE), self.follow_tf()
        policy, camera = _load(settings), RgbdFeed(self, tree)
        self._planner = Planner(policy, self.robot, settings, self._announce, camera=camera)
        self._dispatcher = Dispatcher(self._planner, GoalFrames(tree))
        # A plan may take seconds, during which a stop must be heard and the heartbeat go on.
        self._worker = ThreadPoolExecutor(1)
        self._worker.submit(self._planner.warm_up).result()
        self._decided = self.create_guard_condition(self._on_decided)
        self._underway: tuple[Request, Future[Decision]] | None = None

        self._plan = self.create_publisher(Path, "plan", NEWEST)
        self._candidates = self.create_publisher(MarkerArray, "candidates", NEWEST)
        self._route = self.create_publisher(Path, "route", NEWEST)
        self._atlas = self.create_publisher(OccupancyGrid, "route_memory", NEWEST)
        self._status = self.create_publisher(DiagnosticStatus, "navigation_status", LATCHED)
        self._heartbeat = self.create_publisher(Bool, "planner/has_goal", NEWEST)
        self.follow_odometry(self._on_odometry)
        self.create_subscription(OccupancyGrid, "memory", self._on_memory, NEWEST)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 5)
        self.create_subscription(Bool, "explore", self._on_explore, 5)
        self.create_subscription(Bool, "stop", self._on_stop, 5)
        self.create_subscription(DiagnosticStatus, "driver/consent", self._on_consent, NEWEST)
        self.every(0.1, self._tick)
        self.every(ATLAS_PERIOD, self._publish_atlas)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._last_end, self._flush_actions = "", lambda: None
        if settings.nav2:
            self._serve_nav2()

    def health(self) -> Health:
        if missing := self._planner.missing_input(self.now()):
            return ERROR, missing
        if (objection := self._dispatcher.objection(self.now())).is_final:
            return ERROR, objection.reason
        if (goal := self._planner.goal) is None:
            return OK, f"{READY}; {self._last_end}" if self._last_end else READY
        exploring = self._dispatcher.mission and self._dispatcher.mission.explores
        return OK, "exploring" if exploring else f"driving to goal {goal.number}"

    def shut_down(self) -> None:
        self._dispatcher.end(Outcome.CANCELLED, "the planner was shut down")
        self._dispatcher.is_paused = True
        self._flush_actions()
        self._worker.shutdown()

    def _serve_nav2(self) -> None:
        if not find_spec("nav2_msgs"):
            self.get_logger().info("nav2_msgs is not installed, so Nav2's actions are not served")
            return
        from xnavdp.ros.nav2.actions import Actions
        from xnavdp.ros.nav2.lifecycle import Lifecycle

        Lifecycle(self, self._dispatcher, lambda: self.health()[0] == OK)
        self._flush_actions = Actions(self, self._dispatcher).flush

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        """Setting `policy`, even to the value it has, loads that file anew."""
        changes = {one.name: one.value for one in parameters if one.name in WRITABLE}
        try:
            settings = validate(PlannerSettings, dict(self._planner.settings) | changes, "planner")
            if "policy" in changes:
                self._planner.replace_policy(_load(settings))
                self.get_logger().info(f"now planning with {settings.policy}")
        except Refusal as refusal:
            self.get_logger().error(f"keeping the old settings: {refusal}")
            return SetParametersResult(successful=False, reason=str(refusal))
        self._planner.retune(settings)
        return SetParametersResult(successful=True)

    def _on_odometry(self, odometry: Odometry) -> None:
        base = odometry.base_transform(self.robot.base_height)
        self._dispatcher.frames.follow(self.odom_frame, self.base_frame, base)
        self._dispatcher.add_odometry(odometry, self.now())

    def _on_goal(self, goal: PoseStamped) -> None:
        self._dispatcher.start(Mission([readers.read_place(goal)]), self.now())

    def _on_explore(self, wanted: Bool) -> None:
        if wanted.data:
            self._dispatcher.start(Mission([], explores=True), self.now())
        elif self._dispatcher.mission and self._dispatcher.mission.explores:
            self._on_stop(Bool(data=True))

    def _on_stop(self, stop: Bool) -> None:
        if stop.data:
            self._dispatcher.end(Outcome.CANCELLED, "stopped by the operator")

    def _on_consent(self, consent: DiagnosticStatus) -> None:
        self._dispatcher.hear_driver(Objection(consent.message, consent.level == ERROR), self.now())

    def _on_memory(self, memory: OccupancyGrid) -> None:
        if request := self._planner.request(readers.read_grid(memory), self.now()):
            future = self._worker.submit(request.decide)
            self._underway = request, future
            future.add_done_callback(lambda _: self._decided.trigger())

    def _on_decided(self) -> None:
        if self._underway is None:
            return
        (request, future), self._underway = self._underway, None
        if (decision := self._planner.accept(request, future.result())) is None:
            return
        path = messages.plan_message(decision.plan, self.odom_frame)
        self._plan.publish(path)
        if self._candidates.get_subscription_count():
            lines = markers.candidate_markers(path.header, decision.candidates, decision.scores)
            self._candidates.publish(lines if lines.markers else markers.no_markers())
        if self._route.get_subscription_count():
            self._route.publish(messages.route_message(path.header, decision.route))

    def _publish_atlas(self) -> None:
        if self._planner.routes and self._atlas.get_subscription_count():
            stamp = readers.seconds(self.header("").stamp)
            if overview := self._planner.routes.atlas.overview(stamp):
                self._atlas.publish(messages.grid_message(overview, self.odom_frame))

    def _tick(self) -> None:
        self._dispatcher.tick(self.now())
        self._beat()

    def _beat(self) -> None:
        self._heartbeat.publish(Bool(data=bool(self._dispatcher.mission)))

    def _announce(self, status: GoalStatus) -> None:
        self._dispatcher.note(status)
        self._beat()
        drives_on = status.passing and status.outcome is Outcome.ARRIVED
        header = self.header(self.odom_frame)
        if status.outcome is not Outcome.ACTIVE and not drives_on:
            self._plan.publish(Path(header=header))
            self._route.publish(Path(header=header))
            self._candidates.publish(markers.no_markers())
        message = messages.status_message(status, self.odom_frame, readers.seconds(header.stamp))
        self._status.publish(message)
        went_well = status.outcome in (Outcome.ACTIVE, Outcome.ARRIVED)
        self._last_end = "" if went_well else f"{message.name} {message.message}"
        self.get_logger().info(f"{message.name} {message.message}")


def _load(settings: PlannerSettings) -> Policy:
    spare_cores = len(os.sched_getaffinity(0)) - 1  # the other nodes need about one
    return load_policy(settings.policy, settings, threads=max(spare_cores, 1))


def main() -> int:
    return run(PlannerNode)


if __name__ == "__main__":
    sys.exit(main())
