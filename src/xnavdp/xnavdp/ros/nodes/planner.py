"""Goals and the memory in; plans and each goal's outcome out."""

import os
import sys
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from std_msgs.msg import Bool
from visualization_msgs.msg import MarkerArray

from xnavdp.errors import Refusal
from xnavdp.latest import Latest
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.goal_frames import PlacedGoal, place_goal
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.planning.planner import Decision, Planner, Request
from xnavdp.policy.interface import Policy
from xnavdp.policy.loading import load_policy
from xnavdp.robots.interlock import OPERATOR_STOPS
from xnavdp.ros import markers, messages
from xnavdp.ros.node import ERROR, LATCHED, NEWEST, OK, Health, StackNode, run
from xnavdp.ros.protocol import DRIVER_SILENT, READY
from xnavdp.ros.rgbd import RgbdFeed
from xnavdp.settings import SENSOR_TIMEOUT, PlannerSettings

DRIVER_PATIENCE = 1.0  # the tracker has stopped the robot long before
GOAL_PATIENCE = 2.0  # tf and odometry may be a moment behind a goal sent at start-up


class PlannerNode(StackNode):
    def __init__(self) -> None:
        super().__init__("planner")
        self._settings = settings = self.declare(PlannerSettings, writable="policy")
        self._frames = self.follow_tf()
        policy, camera = self._load(settings.policy), RgbdFeed(self, self._frames)
        self._planner = Planner(policy, self.robot, settings, self._announce, camera=camera)
        # A plan may take seconds, during which a stop must be heard and the heartbeat go on.
        self._worker = ThreadPoolExecutor(1)
        self._worker.submit(self._planner.warm_up).result()
        self._decided = self.create_guard_condition(self._on_decided)
        self._underway: tuple[Request, Future[Decision]] | None = None
        self._odometry: Latest[Odometry] = Latest(SENSOR_TIMEOUT)
        self._unplaced: tuple[PoseStamped, float] | None = None
        self._followed: PoseStamped | None = None
        self._consent: Latest[DiagnosticStatus] = Latest(DRIVER_PATIENCE)

        self._plan = self.create_publisher(Path, "plan", NEWEST)
        self._candidates = self.create_publisher(MarkerArray, "candidates", NEWEST)
        self._status = self.create_publisher(DiagnosticStatus, "navigation_status", LATCHED)
        self._heartbeat = self.create_publisher(Bool, "planner/has_goal", NEWEST)
        self.follow_odometry(self._on_odometry)
        self.create_subscription(OccupancyGrid, "memory", self._on_memory, NEWEST)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 5)
        self.create_subscription(Bool, "stop", self._on_stop, 5)
        self.create_subscription(DiagnosticStatus, "driver/consent", self._on_consent, NEWEST)
        self.every(0.1, self._tick)
        self.add_on_set_parameters_callback(self._on_parameters)

    def health(self) -> Health:
        if missing := self._planner.missing_input(self.now()):
            return ERROR, missing
        level, objection = self._objection()
        if level == ERROR:
            return ERROR, objection
        goal = self._planner.goal
        return OK, f"driving to goal {goal.number}" if goal else READY

    def shut_down(self) -> None:
        self._planner.end_goal(Outcome.CANCELLED, "the planner was shut down")
        self._worker.shutdown()

    def _load(self, policy: str) -> Policy:
        spare_cores = len(os.sched_getaffinity(0)) - 1  # the other nodes need about one
        return load_policy(policy, self._settings, threads=max(spare_cores, 1))

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        """Setting `policy`, even to the value it has, loads that file anew."""
        try:
            for name in (str(one.value) for one in parameters if one.name == "policy"):
                self._planner.replace_policy(self._load(name))
                self.get_logger().info(f"now planning with {name}")
        except Refusal as refusal:
            self.get_logger().error(f"keeping the old policy: {refusal}")
            return SetParametersResult(successful=False, reason=str(refusal))
        return SetParametersResult(successful=True)

    def _on_odometry(self, odometry: Odometry) -> None:
        self._odometry.set(odometry, self.now())
        self._planner.add_odometry(odometry, self.now())

    def _on_goal(self, goal: PoseStamped) -> None:
        self._planner.end_goal(Outcome.CANCELLED, "replaced by a new goal")
        self._unplaced = goal, self.now()
        self._try_goal(*self._unplaced)

    def _on_stop(self, stop: Bool) -> None:
        if stop.data:
            self._unplaced = None
            self._planner.end_goal(Outcome.CANCELLED, "stopped by the operator")

    def _on_consent(self, consent: DiagnosticStatus) -> None:
        self._consent.set(consent, self.now())
        self._heed_driver()

    def _objection(self) -> Health:
        """The driver's: OK for none, WARN while it is finding out, or ERROR."""
        consent = self._consent.get(self.now())
        return (consent.level, consent.message) if consent else (ERROR, DRIVER_SILENT)

    def _heed_driver(self) -> None:
        level, objection = self._objection()
        if level == ERROR:
            outcome = Outcome.CANCELLED if objection in OPERATOR_STOPS else Outcome.FAILED
            self._planner.end_goal(outcome, objection)

    def _on_memory(self, memory: OccupancyGrid) -> None:
        if request := self._planner.request(messages.read_grid(memory), self.now()):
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
            self._candidates.publish(lines)

    def _tick(self) -> None:
        self._beat()
        self._heed_driver()
        if self._unplaced:
            self._try_goal(*self._unplaced)
        elif self._followed and (placed := self._place(self._followed)):
            self._planner.move_goal(placed.position)
        self._planner.check_goal(self.now())

    def _beat(self) -> None:
        self._heartbeat.publish(Bool(data=bool(self._planner.goal or self._unplaced)))

    def _try_goal(self, goal: PoseStamped, received: float) -> None:
        level, objection = self._objection()
        overdue = abs(self.now() - received) > GOAL_PATIENCE
        if level != OK:
            # A goal must not lie in wait for an e-stop to be released.
            if overdue or (level == ERROR and objection != DRIVER_SILENT):
                self._unplaced = None
                self._planner.refuse_goal(objection)
        elif placed := self._place(goal):
            self._unplaced, self._followed = None, None if placed.on_robot else goal
            self._planner.set_goal(placed.position, self.now())
        elif overdue:
            self._unplaced = None
            unknown = (
                f"tf does not connect its frame '{goal.header.frame_id}' to '{self.odom_frame}'"
            )
            self._planner.refuse_goal(unknown if self._odometry.get(self.now()) else "no odometry")

    def _place(self, goal: PoseStamped) -> PlacedGoal | None:
        """A goal's stamp is ignored: RViz may stamp it with wall time, or with zero."""
        odometry, at = self._odometry.get(self.now()), goal.pose.position
        if odometry is None:
            return None
        base = odometry.base_transform(self.robot.base_height)
        frames = (goal.header.frame_id, self._frames, self.odom_frame, self.base_frame)
        return place_goal(np.array([at.x, at.y, at.z]), *frames, base)

    def _announce(self, status: GoalStatus) -> None:
        stamp = self.get_clock().now().nanoseconds * 1e-9
        self._beat()
        if status.outcome is not Outcome.ACTIVE:
            self._followed = None
            self._plan.publish(Path(header=messages.header(stamp, self.odom_frame)))
            self._candidates.publish(markers.no_markers())
        message = messages.status_message(status, self.odom_frame, stamp)
        self._status.publish(message)
        self.get_logger().info(f"{message.name} {message.message}")


def main() -> int:
    return run(PlannerNode)


if __name__ == "__main__":
    sys.exit(main())
