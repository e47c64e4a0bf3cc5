"""Brings a goal from the frame it was given in to the odometry frame."""

import math
from typing import NamedTuple

import numpy as np

from xnavdp.geometry import Array, Pose, flattened, rigid
from xnavdp.perception.frames import FrameTree


class Place(NamedTuple):
    frame: str
    point: tuple[float, float, float]
    heading: float | None = None  # None for any

    @property
    def position(self) -> tuple[float, float]:
        return self.point[:2]


class GoalFrames:
    def __init__(self, tree: FrameTree) -> None:
        self._tree = tree
        self._odom_frame, self._base_frame, self._base = "odom", "base_link", np.eye(4)
        self._pinned: tuple[str, Array] | None = None

    def follow(self, odom_frame: str, base_frame: str, base: Array) -> None:
        """`base` is odometry's pose of the base, which is newer than tf's."""
        self._odom_frame, self._base_frame, self._base = odom_frame, base_frame, base

    def pin(self, frame: str, robot: Pose) -> None:
        """Where the robot now is in `frame`. It counts only while tf does not know that frame."""
        x, y, yaw = flattened(self._base)
        in_frame = rigid((robot.x, robot.y, 0), yaw=robot.yaw)
        self._pinned = frame.lstrip("/"), rigid((x, y, 0), yaw=yaw) @ np.linalg.inv(in_frame)

    def unpin(self) -> None:
        self._pinned = None

    def is_on_robot(self, frame: str) -> bool:
        return self._on_base(frame) is not None

    def robot_in(self, frame: str) -> Pose | None:
        transform = self._transform(frame)
        return None if transform is None else flattened(np.linalg.inv(transform) @ self._base)

    def in_odometry(self, place: Place) -> Place | None:
        """None where nothing connects its frame."""
        if (transform := self._transform(place.frame)) is None:
            return None
        with np.errstate(invalid="ignore", over="ignore"):
            x, y, z, _ = (transform @ (*place.point, 1.0)).tolist()
        if (heading := place.heading) is not None:
            dx, dy = transform[:2, :2] @ (math.cos(heading), math.sin(heading))
            heading = math.atan2(dy, dx)
        return Place(self._odom_frame, (x, y, z), heading)

    def why_unknown(self, frame: str) -> str:
        return f"tf does not connect its frame '{frame}' to '{self._odom_frame}'"

    def _on_base(self, frame: str) -> Array | None:
        return self._tree.lookup(self._base_frame, frame, avoiding=self._odom_frame)

    def _transform(self, frame: str) -> Array | None:
        if (on_base := self._on_base(frame)) is not None:
            return self._base @ on_base
        transform = self._tree.lookup(self._odom_frame, frame)
        if transform is None and self._pinned and self._pinned[0] == frame.lstrip("/"):
            return self._pinned[1]
        return transform
