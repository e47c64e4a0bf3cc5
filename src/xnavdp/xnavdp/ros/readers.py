"""ROS messages as the stack's plain values. It needs no ROS, so it reads bags too."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from xnavdp.errors import Refusal
from xnavdp.geometry import Array, Pose, Velocity, rigid
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.frames import FrameTree
from xnavdp.perception.grid import Grid
from xnavdp.perception.images import RawImage
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.goal_frames import Place
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.planning.plan import Plan

if TYPE_CHECKING:
    from builtin_interfaces.msg import Time
    from diagnostic_msgs.msg import DiagnosticStatus
    from geometry_msgs.msg import Pose as PoseMessage
    from geometry_msgs.msg import (
        PoseStamped,
        PoseWithCovarianceStamped,
        Quaternion,
        TransformStamped,
        Twist,
    )
    from nav_msgs.msg import OccupancyGrid, Path
    from nav_msgs.msg import Odometry as OdometryMessage
    from sensor_msgs.msg import CameraInfo
    from tf2_msgs.msg import TFMessage


def seconds(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def angles(quaternion: Quaternion) -> tuple[float, float, float]:
    """Roll, pitch and yaw; NaN unless it is a rotation. SciPy is too slow for every odometry."""
    x, y, z, w = quaternion.x, quaternion.y, quaternion.z, quaternion.w
    norm = x * x + y * y + z * z + w * w
    if not 0.5 < norm < 2:
        return math.nan, math.nan, math.nan
    return (
        math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z),
        math.asin(min(max(2 * (w * y - z * x) / norm, -1.0), 1.0)),
        math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z),
    )


def read_pose(message: PoseMessage) -> Pose:
    return Pose(message.position.x, message.position.y, angles(message.orientation)[2])


def finite_pose(message: PoseWithCovarianceStamped) -> Pose | None:
    pose = read_pose(message.pose.pose)
    return pose if all(abs(value) < 1e9 for value in pose) else None


def read_place(goal: PoseStamped) -> Place:
    """Its stamp is ignored: RViz may give wall time, or zero. A zero quaternion is any heading."""
    at, turn = goal.pose.position, goal.pose.orientation
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    heading = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    return Place(goal.header.frame_id, (at.x, at.y, at.z), heading if any((x, y, z, w)) else None)


def read_transform(message: TransformStamped) -> Array | None:
    """None if it is no rigid motion."""
    shift, turn = message.transform.translation, message.transform.rotation
    position, quaternion = (shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w)
    if not (all(map(math.isfinite, position)) and 0.5 < math.hypot(*quaternion) < 2):
        return None
    transform = rigid(position)
    transform[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    return transform


def read_tf(message: TFMessage, tree: FrameTree) -> None:
    for link in message.transforms:
        if (transform := read_transform(link)) is not None:
            tree.set(link.header.frame_id, link.child_frame_id, transform)


def read_twist(message: Twist) -> Velocity:
    return Velocity(message.linear.x, message.angular.z)


def read_odometry(message: OdometryMessage) -> Odometry | None:
    """None if any part of it is not a number."""
    position, velocity = message.pose.pose.position, read_twist(message.twist.twist)
    roll, pitch, yaw = angles(message.pose.pose.orientation)
    pose = Pose(position.x, position.y, yaw)
    if not all(abs(value) < 1e9 for value in (*pose, *velocity)):
        return None
    return Odometry(seconds(message.header.stamp), pose, velocity, roll, pitch)


def read_intrinsics(info: CameraInfo, image: RawImage) -> Intrinsics:
    if (info.width, info.height) != (image.width, image.height):
        raise Refusal(
            f"camera_info is for {info.width}x{info.height} but the depth image is "
            f"{image.width}x{image.height}; it must be the depth camera's"
        )
    return Intrinsics.from_matrix(info.k, info.width, info.height, "camera_info's K")


def read_grid(message: OccupancyGrid) -> Grid:
    info, corner = message.info, message.info.origin.position
    cells = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
    return Grid(
        cells, (corner.x, corner.y), seconds(message.header.stamp), round(info.resolution, 6)
    )


def read_plan(message: Path) -> Plan | None:
    """None, which means stop, for an empty path or one that is not finite."""
    poses = np.array([read_pose(stamped.pose) for stamped in message.poses])
    if not (len(poses) and np.isfinite(poses).all()):
        return None
    if len(poses) == 1:
        return Plan(seconds(message.header.stamp), poses[:, :2].copy(), heading=float(poses[0, 2]))
    dx, dy = np.diff(poses[:, :2], axis=0).T
    ahead = dx @ np.cos(poses[:-1, 2]) + dy @ np.sin(poses[:-1, 2])
    return Plan(seconds(message.header.stamp), poses[:, :2].copy(), reverse=bool(ahead < 0))


def read_status(message: DiagnosticStatus) -> GoalStatus:
    values = {pair.key: pair.value for pair in message.values}
    position = (float(values["x"]), float(values["y"]))
    return GoalStatus(int(values["goal"]), position, Outcome(values["outcome"]), values["reason"])
