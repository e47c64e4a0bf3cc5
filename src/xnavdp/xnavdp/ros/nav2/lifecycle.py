"""Answers what RViz's Nav2 panel and `BasicNavigator` ask before they send a goal."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.srv import ManageLifecycleNodes
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.service import Service
from std_srvs.srv import Trigger

from xnavdp.planning.dispatcher import Dispatcher
from xnavdp.planning.goals import Outcome
from xnavdp.ros import messages, readers
from xnavdp.ros.stack_node import StackNode

_MANAGER = "lifecycle_manager_navigation"
_COMMAND = ManageLifecycleNodes.Request
_LAST_ONLY = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Lifecycle:
    def __init__(
        self, node: StackNode, dispatcher: Dispatcher, is_ready: Callable[[], bool]
    ) -> None:
        self._node, self._dispatcher, self._is_ready = node, dispatcher, is_ready
        self._amcl: Service | None = None
        self._amcl_pose = node.create_publisher(PoseWithCovarianceStamped, "amcl_pose", _LAST_ONLY)
        node.create_service(GetState, "bt_navigator/get_state", self._tell_state)
        node.create_service(Trigger, f"{_MANAGER}/is_active", self._tell_active)
        node.create_service(ManageLifecycleNodes, f"{_MANAGER}/manage_nodes", self._manage)
        node.create_subscription(PoseWithCovarianceStamped, "initialpose", self._on_initial, 1)
        node.create_timer(1.0, self._stand_in_for_amcl, clock=node.steady_clock)

    def _tell_state(self, _: Any, response: Any) -> Any:
        active = State(id=State.PRIMARY_STATE_ACTIVE, label="active")
        inactive = State(id=State.PRIMARY_STATE_INACTIVE, label="inactive")
        response.current_state = active if self._is_ready() else inactive
        return response

    def _tell_active(self, _: Any, response: Any) -> Any:
        """The panel asks only once, so a camera that is still starting must not count."""
        response.success = not self._dispatcher.is_paused
        return response

    def _manage(self, request: Any, response: Any) -> Any:
        """Scripts end with a shutdown. It stops the robot, and leaves the stack for the next."""
        if request.command in (_COMMAND.STARTUP, _COMMAND.RESUME, _COMMAND.PAUSE, _COMMAND.RESET):
            self._dispatcher.is_paused = request.command in (_COMMAND.PAUSE, _COMMAND.RESET)
            self._dispatcher.tick(self._node.now())
        else:
            self._dispatcher.end(Outcome.CANCELLED, "stopped through the lifecycle manager")
        response.success = True
        return response

    def _stand_in_for_amcl(self) -> None:
        """`BasicNavigator` waits for AMCL for ever. A real one is left to answer for itself."""
        node = self._node
        is_real = ("amcl", node.get_namespace()) in node.get_node_names_and_namespaces()
        if is_real and self._amcl:
            node.destroy_service(self._amcl)
            self._amcl = None
        elif not (is_real or self._amcl):
            self._amcl = node.create_service(GetState, "amcl/get_state", self._tell_state)

    def _on_initial(self, initial: PoseWithCovarianceStamped) -> None:
        frames, frame = self._dispatcher.frames, initial.header.frame_id
        if not (self._amcl and self._is_ready()) or (pose := readers.finite_pose(initial)) is None:
            return
        before = frames.robot_in(frame)
        frames.pin(frame, pose)
        after = frames.robot_in(frame) or pose
        if after != before:
            self._dispatcher.end(Outcome.CANCELLED, f"an initial pose has moved '{frame}'")
            self._node.get_logger().info(f"with no localiser, '{frame}' now follows odometry")
        answer = PoseWithCovarianceStamped(header=self._node.header(frame))
        answer.pose.pose = messages.pose_message(after)
        self._amcl_pose.publish(answer)
