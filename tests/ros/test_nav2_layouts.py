"""Only Jazzy's messages are built here, so the other distros' layouts are plain classes."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest

pytest.importorskip("nav2_msgs")

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header

from xnavdp.planning.goal_frames import Place
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.planning.missions import Mission
from xnavdp.ros.nav2 import layouts

POSES = [PoseStamped(header=Header(frame_id=name)) for name in ("a", "b", "c", "d")]


@dataclass(slots=True)
class HumbleResult:
    missed_waypoints: list = field(default_factory=list)


@dataclass(slots=True)
class KiltedResult:
    waypoint_statuses: list = field(default_factory=list)
    error_code: int = 0
    error_msg: str = ""


@dataclass(slots=True)
class WaypointStatus:
    waypoint_status: int
    waypoint_index: int
    waypoint_pose: PoseStamped
    error_code: int = 0
    error_msg: str = ""


@pytest.fixture
def mission():
    """It reached the first place, could not reach the second, and went blind before the third."""
    mission = Mission([Place("map", (0, 0, 0))] * 4, skips_unreachable=True)
    mission.note(GoalStatus(1, (0, 0), Outcome.ARRIVED))
    mission.note(GoalStatus(2, (0, 0), Outcome.FAILED, "stuck", unreachable=True))
    mission.note(GoalStatus(3, (0, 0), Outcome.FAILED, "no depth"))
    return mission


def test_humble_gets_bare_indices(monkeypatch, mission):
    monkeypatch.setattr(layouts, "nav2", SimpleNamespace())
    assert layouts.fill_result(HumbleResult(), mission, POSES, 600) == HumbleResult([1])


def test_kilted_gets_each_waypoints_status(monkeypatch, mission):
    monkeypatch.setattr(layouts, "nav2", SimpleNamespace(WaypointStatus=WaypointStatus))
    result = layouts.fill_result(KiltedResult(), mission, POSES, 9100)
    assert (result.error_code, result.error_msg) == (9100, "no depth")
    assert [(one.waypoint_status, one.error_msg) for one in result.waypoint_statuses] == [
        (1, ""),
        (3, "stuck"),
        (3, "no depth"),
        (0, ""),
    ]


def test_kilteds_poses_take_their_lists_frame():
    goals = SimpleNamespace(header=Header(frame_id="map"), goals=[PoseStamped(), POSES[0]])
    poses = layouts.poses_of(SimpleNamespace(poses=goals))
    assert [pose.header.frame_id for pose in poses] == ["map", "a"]
