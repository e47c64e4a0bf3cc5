"""The stack's plain values as standard ROS messages, and back."""

import array
import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import (
    Point,
    PoseStamped,
    PoseWithCovarianceStamped,
    Quaternion,
    TransformStamped,
    Twist,
    Vector3,
)
from geometry_msgs.msg import Pose as PoseMessage
from nav_msgs.msg import OccupancyGrid, Path
from nav_msgs.msg import Odometry as OdometryMessage
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from xnavdp.errors import Refusal
from xnavdp.geometry import Array, Pose, Velocity, rigid
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.grid import CELL, Grid
from xnavdp.perception.images import RawImage
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.goal_frames import Place
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.planning.plan import Plan


def seconds(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def header(stamp: float, frame: str) -> Header:
    sec, nanosec = divmod(round(stamp * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame)


def point(x: float, y: float, z: float = 0.0) -> Point:
    return Point(x=float(x), y=float(y), z=float(z))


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


def pose_message(pose: Pose) -> PoseMessage:
    turn = Quaternion(z=math.sin(pose.yaw / 2), w=math.cos(pose.yaw / 2))
    return PoseMessage(position=point(pose.x, pose.y), orientation=turn)


def read_pose(message: PoseMessage) -> Pose:
    return Pose(message.position.x, message.position.y, angles(message.orientation)[2])


def finite_pose(message: PoseWithCovarianceStamped) -> Pose | None:
    pose = read_pose(message.pose.pose)
    return pose if all(abs(value) < 1e9 for value in pose) else None


def goal_message(stamped: Header, x: float, y: float) -> PoseStamped:
    """For any heading."""
    return PoseStamped(
        header=stamped, pose=PoseMessage(position=point(x, y), orientation=Quaternion(w=0.0))
    )


def read_place(goal: PoseStamped) -> Place:
    """Its stamp is ignored: RViz may give wall time, or zero. A zero quaternion is any heading."""
    at, turn = goal.pose.position, goal.pose.orientation
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    heading = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    return Place(goal.header.frame_id, (at.x, at.y, at.z), heading if any((x, y, z, w)) else None)


def transform_message(parent: Header, child: str, transform: Array) -> TransformStamped:
    message = TransformStamped(header=parent, child_frame_id=child)
    x, y, z = transform[:3, 3].tolist()
    message.transform.translation = Vector3(x=x, y=y, z=z)
    x, y, z, w = Rotation.from_matrix(transform[:3, :3]).as_quat().tolist()
    message.transform.rotation = Quaternion(x=x, y=y, z=z, w=w)
    return message


def read_transform(message: TransformStamped) -> Array | None:
    """None if it is no rigid motion."""
    shift, turn = message.transform.translation, message.transform.rotation
    position, quaternion = (shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w)
    if not (all(map(math.isfinite, position)) and 0.5 < math.hypot(*quaternion) < 2):
        return None
    transform = rigid(position)
    transform[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    return transform


def twist_message(velocity: Velocity) -> Twist:
    return Twist(linear=Vector3(x=float(velocity.forward)), angular=Vector3(z=float(velocity.turn)))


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


def odometry_messages(
    odometry: Odometry, base_height: float, frame: str, child: str
) -> tuple[OdometryMessage, TransformStamped]:
    stamped, base = header(odometry.stamp, frame), odometry.base_transform(base_height)
    link = transform_message(stamped, child, base)
    message = OdometryMessage(header=stamped, child_frame_id=child)
    message.pose.pose.position = point(*base[:3, 3])
    message.pose.pose.orientation = link.transform.rotation
    message.twist.twist = twist_message(odometry.velocity)
    return message, link


def image_message(stamped: Header, pixels: Array, encoding: str) -> Image:
    height, width = pixels.shape[:2]
    # An array.array is taken as it is; bytes would be checked one by one.
    data = array.array("B", pixels.tobytes())
    step = len(data) // height
    return Image(
        header=stamped, height=height, width=width, encoding=encoding, step=step, data=data
    )


def camera_info_message(stamped: Header, lens: Intrinsics) -> CameraInfo:
    matrix = np.array([[lens.fx, 0, lens.cx, 0], [0, lens.fy, lens.cy, 0], [0, 0, 1, 0]], float)
    return CameraInfo(
        header=stamped,
        width=lens.width,
        height=lens.height,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=matrix[:, :3].ravel(),
        r=np.eye(3).ravel(),
        p=matrix.ravel(),
    )


def read_intrinsics(info: CameraInfo, image: RawImage) -> Intrinsics:
    if (info.width, info.height) != (image.width, image.height):
        raise Refusal(
            f"camera_info is for {info.width}x{info.height} but the depth image is "
            f"{image.width}x{image.height}; it must be the depth camera's"
        )
    return Intrinsics.from_matrix(info.k, info.width, info.height, "camera_info's K")


def grid_message(grid: Grid, frame: str) -> OccupancyGrid:
    message = OccupancyGrid(header=header(grid.stamp, frame))
    message.data = array.array("b", grid.cells.tobytes())
    message.info.height, message.info.width = grid.cells.shape
    message.info.resolution = CELL
    message.info.origin = pose_message(Pose(*grid.origin))
    return message


def read_grid(message: OccupancyGrid) -> Grid:
    info, corner = message.info, message.info.origin.position
    cells = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
    return Grid(cells, (corner.x, corner.y), seconds(message.header.stamp))


def plan_message(plan: Plan, frame: str) -> Path:
    """As in Nav2, poses that face against the path's direction mean reversing."""
    stamped = header(plan.stamp, frame)
    if plan.heading is None:
        dx, dy = (np.gradient(plan.points, axis=0) * (-1 if plan.reverse else 1)).T
        poses = np.column_stack([plan.points, np.arctan2(dy, dx)])
    else:
        poses = np.column_stack([plan.points, [plan.heading]])
    return Path(
        header=stamped,
        poses=[PoseStamped(header=stamped, pose=pose_message(Pose(*pose))) for pose in poses],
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


def key_values(**values: Any) -> list[KeyValue]:
    return [KeyValue(key=key, value=str(value)) for key, value in values.items()]


def status_message(status: GoalStatus, frame: str, stamp: float) -> DiagnosticStatus:
    went_wrong = status.outcome in (Outcome.FAILED, Outcome.REFUSED)
    x, y = (f"{value:.3f}" for value in status.position)
    return DiagnosticStatus(
        level=DiagnosticStatus.ERROR if went_wrong else DiagnosticStatus.OK,
        name=f"goal {status.number}",
        message=f"{status.outcome.value}: {status.reason}",
        values=key_values(
            goal=status.number,
            outcome=status.outcome.value,
            reason=status.reason,
            frame=frame,
            x=x,
            y=y,
            stamp=f"{stamp:.3f}",
        ),
    )


def read_status(message: DiagnosticStatus) -> GoalStatus:
    values = {pair.key: pair.value for pair in message.values}
    position = (float(values["x"]), float(values["y"]))
    return GoalStatus(int(values["goal"]), position, Outcome(values["outcome"]), values["reason"])
