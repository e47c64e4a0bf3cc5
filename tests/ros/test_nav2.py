"""The calls of RViz's Nav2 panel and of `BasicNavigator`, replayed against the real graph."""

import math

import numpy as np
import pytest

pytest.importorskip("nav2_msgs")

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import FollowWaypoints, NavigateThroughPoses, NavigateToPose
from nav2_msgs.srv import ManageLifecycleNodes
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from staged import playing
from worlds import ahead, hall
from xnavdp.geometry import STILL, wrap
from xnavdp.ros.node import LATCHED

SUCCEEDED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED
NAMES = {
    NavigateToPose: "navigate_to_pose",
    NavigateThroughPoses: "navigate_through_poses",
    FollowWaypoints: "follow_waypoints",
}


class Client:
    def __init__(self, play):
        self.play, self.node, self.stage = play, play.operator, play.stage
        self.actions = {kind: ActionClient(self.node, kind, name) for kind, name in NAMES.items()}

    def answer(self, future, seconds=60):
        self.play.until(future.done, seconds)
        return future.result()

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, name)
        self.play.until(client.service_is_ready)
        return self.answer(client.call_async(kind.Request(**fields)))

    def tune(self, **values):
        changes = [Parameter(name, value=one).to_parameter_msg() for name, one in values.items()]
        return self.call(SetParameters, "planner/set_parameters", parameters=changes).results

    def manage(self, command):
        name = "lifecycle_manager_navigation/manage_nodes"
        assert self.call(ManageLifecycleNodes, name, command=command).success

    def is_active(self):
        return self.call(Trigger, "lifecycle_manager_navigation/is_active").success

    def start(self, kind, **fields):
        self.feedback = heard = []
        self.play.until(self.actions[kind].server_is_ready)
        sent = self.actions[kind].send_goal_async(
            kind.Goal(**fields), lambda message: heard.append(message.feedback)
        )
        handle = self.answer(sent)
        assert handle.accepted
        return handle

    def finish(self, handle, seconds=60):
        ended = self.answer(handle.get_result_async(), seconds)
        assert not self.stage.touched
        return ended.status, ended.result

    def pose(self, x, y, yaw=0.0, frame="odom"):
        """Stamped zero, as the panel does. In `odom`, it counts from the start."""
        goal = PoseStamped()
        goal.header.frame_id = frame
        position = self.stage.in_odometry(x, y) if frame == "odom" else (float(x), float(y))
        goal.pose.position.x, goal.pose.position.y = position
        goal.pose.orientation.z, goal.pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        return goal

    def is_at(self, x, y, yaw):
        near = math.dist(self.stage.position, (x, y)) < 0.27
        return near and abs(wrap(self.stage.state.pose.yaw - yaw)) < 0.27


@pytest.fixture(scope="module")
def connected():
    with playing() as play:
        yield Client(play)


@pytest.fixture
def client(connected):
    connected.play.begin(hall())
    connected.tune(patience=120.0, goal_tolerance=0.25, heading_tolerance=0.25)
    return connected


def test_basic_navigator_waits_sets_its_initial_pose_and_drives_in_map(client):
    answers, initial = [], PoseWithCovarianceStamped()
    client.node.create_subscription(PoseWithCovarianceStamped, "amcl_pose", answers.append, LATCHED)
    initial.header.frame_id = "map"
    initial.pose.pose = client.pose(3, 2, math.pi / 2, "map").pose
    setter = client.node.create_publisher(PoseWithCovarianceStamped, "initialpose", 10)
    assert client.call(GetState, "amcl/get_state").current_state.label == "active"
    client.play.until(setter.get_subscription_count)
    setter.publish(initial)
    client.play.until(lambda: answers)
    assert client.call(GetState, "bt_navigator/get_state").current_state.label == "active"

    status, result = client.finish(
        client.start(NavigateToPose, pose=client.pose(2, 4, -1.5, "map"))
    )
    assert (status, result.error_code, result.error_msg) == (SUCCEEDED, 0, "")
    assert client.is_at(2, 1, -1.5 - math.pi / 2)
    first, last = client.feedback[0], client.feedback[-1]
    assert first.current_pose.header.frame_id == "map"
    assert first.current_pose.pose.position.x == pytest.approx(3, abs=0.05)
    assert first.distance_remaining == pytest.approx(math.sqrt(5), abs=0.1)
    assert first.estimated_time_remaining.sec == 4
    assert last.distance_remaining < 0.3 and last.navigation_time.sec > 4
    client.manage(ManageLifecycleNodes.Request.SHUTDOWN)
    assert client.is_active(), "for the next script"


def test_a_real_amcl_is_left_to_answer_for_itself(client):
    def offered():
        return "/amcl/get_state" in dict(
            client.node.get_service_names_and_types_by_node("planner", "/")
        )

    client.node.until(offered)
    amcl = Node("amcl")
    client.node.until(lambda: not offered())
    amcl.destroy_node()


def test_the_panel_cancels_preempts_and_pauses(client):
    def under_way():
        handle = client.start(NavigateToPose, pose=client.pose(11, 0))
        client.play.until(lambda: client.stage.command.forward > 0.1)
        return handle

    def stops():
        client.play.until(lambda: client.stage.command == STILL, 0.5)

    assert client.is_active()
    handle = under_way()
    handle.cancel_goal_async()
    stops()
    assert client.finish(handle)[0] == GoalStatus.STATUS_CANCELED
    assert client.node.statuses[-1]["reason"] == "cancelled by its client"

    first, second = under_way(), under_way()
    status, result = client.finish(first)
    assert (status, result.error_msg) == (ABORTED, "replaced by a new goal")
    client.node.stops.publish(Bool(data=True))
    assert client.finish(second)[1].error_msg == "stopped by the operator"

    stops()
    handle = under_way()
    client.manage(ManageLifecycleNodes.Request.PAUSE)
    stops()
    assert not client.is_active()
    for ended in (handle, client.start(NavigateToPose, pose=client.pose(11, 0))):
        assert client.finish(ended)[1].error_msg == "navigation is paused"
    client.manage(ManageLifecycleNodes.Request.RESUME)
    client.play.wait(1.0)
    assert client.is_active() and client.stage.command == STILL


def test_it_passes_through_poses_without_stopping(client):
    poses = [client.pose(2, 0, 3.0), client.pose(3.5, 1, 3.0), client.pose(5, 1, 1.0)]
    assert client.finish(client.start(NavigateThroughPoses, poses=poses))[0] == SUCCEEDED
    assert client.is_at(5, 1, 1.0)
    assert list(dict.fromkeys(one.number_of_poses_remaining for one in client.feedback)) == [
        3,
        2,
        1,
    ]
    trail = np.array(client.stage.trail)
    strides = np.linalg.norm(
        np.diff(trail[(trail[:, 0] > 1.4) & (trail[:, 0] < 4)], axis=0), axis=1
    )
    assert strides.min() > 0.1 * 0.04


def test_waypoints_are_visited_in_laps_and_an_unreachable_one_is_named(client):
    poses = [client.pose(0.6, 0), client.pose(1.2, 0)]
    handle = client.start(FollowWaypoints, poses=poses, goal_index=1, number_of_loops=1)
    assert client.finish(handle)[0] == SUCCEEDED and client.is_at(1.2, 0, 0)
    visited = [one.current_waypoint for one in client.feedback]
    assert [a for a, b in zip(visited, [None, *visited], strict=False) if a != b] == [1, 0, 1]

    scene = hall()
    scene.add_slab(ahead(3.0), 2.0, 10.0)
    client.play.begin(scene)
    client.tune(patience=8.0)
    poses = [client.pose(3, 0), client.pose(1, 0)]
    status, result = client.finish(client.start(FollowWaypoints, poses=poses))
    assert status == SUCCEEDED and [one.index for one in result.missed_waypoints] == [0]
    assert result.error_msg == "waypoint 0: no way found: got no closer in 8 s"
    client.tune(patience=3.0)
    status, result = client.finish(client.start(NavigateToPose, pose=poses[0]), 20)
    assert (status, result.error_code) == (ABORTED, 9000) and "no way found" in result.error_msg


def test_tolerances_can_be_set_while_it_runs(client):
    (refused,) = client.tune(goal_tolerance=-1.0)
    assert not refused.successful and "goal_tolerance" in refused.reason
    client.tune(goal_tolerance=1.5, heading_tolerance=3.2)
    assert client.finish(client.start(NavigateToPose, pose=client.pose(3, 0, 3.0)))[0] == SUCCEEDED
    assert 1.5 < client.stage.position[0] < 2.5 and abs(client.stage.state.pose.yaw) < 0.5


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        ((math.nan, 0), "pose 1: the goal's position or heading is not a finite number"),
        ((1, 0, math.nan), "pose 1: the goal's position or heading is not a finite number"),
        ((1e30, 0), "pose 1: the goal is 1e+30 m away; the limit is 500 m"),
        ((1, 0, 0, "moon"), "tf does not connect its frame 'moon' to 'odom'"),
        (None, "there must be 1 to 1000 poses (got 0)"),
    ],
)
def test_one_bad_pose_refuses_them_all_before_anything_moves(client, pose, cause):
    poses = [client.pose(2, 0), client.pose(*pose)] if pose else []
    status, result = client.finish(client.start(FollowWaypoints, poses=poses))
    assert (status, result.error_msg) == (ABORTED, cause)
    assert not np.any(client.stage.trail)
