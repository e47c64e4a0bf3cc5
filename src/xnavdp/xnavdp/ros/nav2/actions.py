"""`navigate_to_pose`, `navigate_through_poses` and `follow_waypoints`."""

import time
from functools import partial
from typing import Any, NamedTuple

from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import FollowWaypoints, NavigateThroughPoses, NavigateToPose
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.task import Future

from xnavdp.planning.dispatcher import Dispatcher
from xnavdp.planning.goals import Outcome
from xnavdp.planning.missions import Mission
from xnavdp.ros import messages, readers
from xnavdp.ros.nav2 import layouts
from xnavdp.ros.stack_node import StackNode

FEEDBACK_PERIOD = 0.1
LAST_WORDS_TIME = 0.2


class _Action(NamedTuple):
    kind: Any
    name: str
    unknown_error: int  # Kilted's code; Jazzy has the field, but no name for it


_ACTIONS = (
    _Action(NavigateToPose, "navigate_to_pose", 9000),
    _Action(NavigateThroughPoses, "navigate_through_poses", 9100),
    _Action(FollowWaypoints, "follow_waypoints", 600),
)


class _Running(NamedTuple):
    action: _Action
    handle: ServerGoalHandle
    poses: list[PoseStamped]
    began_at: float


class Actions:
    """Every goal is accepted, because only a result can say why one was refused."""

    def __init__(self, node: StackNode, dispatcher: Dispatcher) -> None:
        self._node, self._dispatcher = node, dispatcher
        self._running: dict[Mission, _Running] = {}
        for action in _ACTIONS:
            ActionServer(
                node,
                action.kind,
                action.name,
                partial(self._execute, action),
                cancel_callback=self._cancel,
                callback_group=ReentrantCallbackGroup(),
            )
        node.every(FEEDBACK_PERIOD, self._give_feedback)

    def flush(self) -> None:
        """Before the node ends, or a client would wait for its result for ever."""
        deadline = time.monotonic() + LAST_WORDS_TIME * bool(self._running)
        while time.monotonic() < deadline and self._node.executor:
            self._node.executor.spin_once(timeout_sec=0.02)

    async def _execute(self, action: _Action, handle: ServerGoalHandle) -> Any:
        request, ended = handle.request, Future()
        poses = layouts.poses_of(request)
        mission = Mission(
            [readers.read_place(pose) for pose in poses],
            passes_through=action.kind is NavigateThroughPoses,
            skips_unreachable=action.kind is FollowWaypoints,
            laps_left=getattr(request, "number_of_loops", 0),
            index=getattr(request, "goal_index", 0),
            on_end=lambda: ended.set_result(None),
        )
        self._running[mission] = _Running(action, handle, poses, self._node.now())
        if not handle.is_cancel_requested:
            self._dispatcher.start(mission, self._node.now())
            await ended
        del self._running[mission]
        if handle.is_cancel_requested:
            handle.canceled()
            return action.kind.Result()
        if mission.outcome is Outcome.ARRIVED:
            handle.succeed()
        else:
            handle.abort()
        return layouts.fill_result(action.kind.Result(), mission, poses, action.unknown_error)

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        mission = self._dispatcher.mission
        if mission in self._running and self._running[mission].handle is handle:
            self._dispatcher.end(Outcome.CANCELLED, "cancelled by its client")
        return CancelResponse.ACCEPT

    def _give_feedback(self) -> None:
        mission, node = self._dispatcher.mission, self._node
        if mission not in self._running:
            return
        action, handle, poses, began_at = self._running[mission]
        frame = mission.places[mission.index].frame
        if (pose := self._dispatcher.frames.robot_in(frame)) is None:
            return
        distance = self._dispatcher.distance_left(mission)
        feedback = layouts.fill(
            action.kind.Feedback(),
            current_pose=PoseStamped(header=node.header(frame), pose=messages.pose_message(pose)),
            navigation_time=_duration(node.now() - began_at),
            estimated_time_remaining=_duration(distance / node.robot.limits.speed),
            distance_remaining=distance if distance < 1e9 else 0.0,
            number_of_poses_remaining=len(poses) - mission.index,
            current_waypoint=mission.index,
            waypoint_statuses=layouts.statuses(mission, poses, action.unknown_error),
        )
        handle.publish_feedback(feedback)


def _duration(seconds: float) -> Any:
    return Duration(seconds=seconds if 0 <= seconds < 1e9 else 0).to_msg()
