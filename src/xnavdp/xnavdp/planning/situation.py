"""All that one plan is made from."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xnavdp.geometry import Array, Pose, Velocity
from xnavdp.perception.grid import Grid
from xnavdp.perception.pictures import History
from xnavdp.planning.costmap import Costmap
from xnavdp.planning.plan import Plan
from xnavdp.robots.description import Robot

REVERSE_BEARING = math.radians(135)


def leaving_bearings(paths: Array) -> Array:
    """Which way each path [..., 25, 2] sets off."""
    return np.arctan2(paths[..., 3, 1], paths[..., 3, 0])


@dataclass(frozen=True)
class Situation:
    robot: Robot
    grid: Grid
    pose: Pose
    velocity: Velocity
    goal: Array  # in the frame of `pose`, as are all paths here
    history: History = ()  # only for a policy that sees pictures
    route: Array | None = None  # from route memory; `goal` is then a place along it

    @cached_property
    def costmap(self) -> Costmap:
        return Costmap(self.pose.to_local(self.grid.blocked_points), self.robot.footprint)

    def plan_along(self, path: Array) -> Plan:
        """Turning beats reversing, because the camera faces forward, but it needs room."""
        body = self.robot.footprint
        room = self.costmap.sample(self.costmap.clearance, np.array([(body.pivot, 0.0)]))[0]
        cramped = room < body.swing_radius + 0.06
        behind = abs(leaving_bearings(path)) > REVERSE_BEARING
        reverse = bool(cramped and behind and self.robot.limits.reverse_speed > 0)
        return Plan(self.grid.stamp, self.pose.to_world(path), reverse)
