"""Brings a goal from the frame it was given in to the odometry frame."""

from typing import NamedTuple

import numpy as np

from xnavdp.geometry import Array
from xnavdp.perception.frames import FrameTree


class PlacedGoal(NamedTuple):
    position: tuple[float, float]
    on_robot: bool  # its frame travels with the robot, so it must be placed only once


def place_goal(
    point: Array, frame: str, frames: FrameTree, odom_frame: str, base_frame: str, base: Array
) -> PlacedGoal | None:
    """`base` is odometry's pose of the base. None where tf does not connect `frame`."""
    on_base = frames.lookup(base_frame, frame, avoiding=odom_frame)
    transform = frames.lookup(odom_frame, frame) if on_base is None else base @ on_base
    if transform is None:
        return None
    with np.errstate(invalid="ignore", over="ignore"):
        x, y = (transform[:2, :3] @ point + transform[:2, 3]).tolist()
    return PlacedGoal((x, y), on_robot=on_base is not None)
