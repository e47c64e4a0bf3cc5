"""What the planner hands to the tracker."""

from typing import NamedTuple

from xnavdp.geometry import Array


class Plan(NamedTuple):
    stamp: float  # when the depth frame behind it was captured
    points: Array  # [n, 2] in the odometry frame
    reverse: bool = False
    heading: float | None = None  # to turn to on the spot; there is then a single point
