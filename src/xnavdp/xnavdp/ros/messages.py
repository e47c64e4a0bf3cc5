"""The stack's plain values as standard ROS messages."""

import array
import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import (
    Point,
    PoseStamped,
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

from xnavdp.geometry import Array, Pose, Velocity
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.grid import Grid
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.planning.plan import Plan


def header(stamp: float, frame: str) -> Header:
    sec, nanosec = divmod(round(stamp * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame)


def point(x: float, y: float, z: float = 0.0) -> Point:
    return Point(x=float(x), y=float(y), z=float(z))


def pose_message(pose: Pose) -> PoseMessage:
    turn = Quaternion(z=math.sin(pose.yaw / 2), w=math.cos(pose.yaw / 2))
    return PoseMessage(position=point(pose.x, pose.y), orientation=turn)


def goal_message(stamped: Header, x: float, y: float) -> PoseStamped:
    """For any heading."""
    return PoseStamped(
        header=stamped, pose=PoseMessage(position=point(x, y), orientation=Quaternion(w=0.0))
    )


def transform_message(parent: Header, child: str, transform: Array) -> TransformStamped:
    message = TransformStamped(header=parent, child_frame_id=child)
    x, y, z = transform[:3, 3].tolist()
    message.transform.translation = Vector3(x=x, y=y, z=z)
    x, y, z, w = Rotation.from_matrix(transform[:3, :3]).as_quat().tolist()
    message.transform.rotation = Quaternion(x=x, y=y, z=z, w=w)
    return message


def twist_message(velocity: Velocity) -> Twist:
    return Twist(linear=Vector3(x=float(velocity.forward)), angular=Vector3(z=float(velocity.turn)))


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


def grid_message(grid: Grid, frame: str) -> OccupancyGrid:
    message = OccupancyGrid(header=header(grid.stamp, frame))
    message.data = array.array("b", grid.cells.tobytes())
    message.info.height, message.info.width = grid.cells.shape
    message.info.resolution = grid.cell
    message.info.origin = pose_message(Pose(*grid.origin))
    return message


def route_message(stamped: Header, route: Array | None) -> Path:
    """Thinned, as it is only for showing."""
    points = () if route is None else [*route[: -1 : max(len(route) // 100, 3)], route[-1]]
    return Path(
        header=stamped,
        poses=[PoseStamped(header=stamped, pose=pose_message(Pose(*place))) for place in points],
    )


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
