"""Reads and fills Nav2's action messages, whose fields differ by distro under one name."""

from typing import Any

from geometry_msgs.msg import PoseStamped
from nav2_msgs import msg as nav2

from xnavdp.planning.goals import Outcome
from xnavdp.planning.missions import MAX_PLACES, Mission

PENDING, COMPLETED, FAILED = 0, 1, 3  # of Kilted's `WaypointStatus`


def fill(message: Any, **values: Any) -> Any:
    """Sets those of the fields that this distro has."""
    for name, value in values.items():
        if hasattr(message, name):
            setattr(message, name, value)
    return message


def poses_of(goal: Any) -> list[PoseStamped]:
    """One more than the limit at most, which is enough to refuse it."""
    if hasattr(goal, "pose"):
        return [goal.pose]
    poses = getattr(goal.poses, "goals", goal.poses)[: MAX_PLACES + 1]
    if hasattr(goal.poses, "header"):
        for pose in poses:
            pose.header.frame_id = pose.header.frame_id or goal.poses.header.frame_id
    return poses


def fill_result(result: Any, mission: Mission, poses: list[PoseStamped], code: int) -> Any:
    """`code` is the action's error code for "unknown"; the text says what happened."""
    text = "; ".join(f"waypoint {index}: {why}" for index, why in mission.missed.items())
    if mission.outcome is not Outcome.ARRIVED:
        fill(result, error_code=code, error_msg=mission.reason)
    elif text:
        fill(result, error_msg=text)
    missed = [_missed(mission, index, poses[index], code) for index in mission.missed]
    return fill(result, missed_waypoints=missed, waypoint_statuses=statuses(mission, poses, code))


def statuses(mission: Mission, poses: list[PoseStamped], code: int) -> list[Any]:
    """Empty before Kilted."""
    if not hasattr(nav2, "WaypointStatus"):
        return []
    return [_status(mission, index, pose, code) for index, pose in enumerate(poses)]


def _missed(mission: Mission, index: int, pose: PoseStamped, code: int) -> Any:
    if hasattr(nav2, "WaypointStatus"):
        return _status(mission, index, pose, code)
    if hasattr(nav2, "MissedWaypoint"):
        return nav2.MissedWaypoint(index=index, goal=pose, error_code=code)
    return index


def _status(mission: Mission, index: int, pose: PoseStamped, code: int) -> Any:
    status = nav2.WaypointStatus(waypoint_status=PENDING, waypoint_index=index, waypoint_pose=pose)
    if index in mission.missed or (index == mission.index and mission.outcome is Outcome.FAILED):
        reason = mission.missed.get(index, mission.reason)
        return fill(status, waypoint_status=FAILED, error_code=code, error_msg=reason)
    if index < mission.index or mission.outcome is Outcome.ARRIVED:
        status.waypoint_status = COMPLETED
    return status
