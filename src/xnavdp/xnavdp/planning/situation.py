"""All that one plan is made from."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xnavdp.geometry import Array, Pose, Velocity, points_along
from xnavdp.perception.grid import CELL, FREE, Grid
from xnavdp.perception.pictures import History
from xnavdp.planning.costmap import Costmap
from xnavdp.planning.plan import Plan
from xnavdp.robots.description import Robot

LOOK_AHEAD = 4.0  # beyond the end of any path, so that the robot never slows for it
REVERSE_BEARING = math.radians(135)

_BEHIND = np.array([(-metres, widths) for metres in (0.15, 0.4) for widths in (-0.35, 0, 0.35)])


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

    def along(self, route: Array) -> "Situation":
        """With a nearer goal on `route`, which is in the odometry frame."""
        local = self.pose.to_local(route)
        return replace(self, goal=points_along(local, np.array(LOOK_AHEAD)), route=local)

    def plan_along(self, path: Array) -> Plan:
        """Turning beats reversing, because the camera faces forward, but it needs room."""
        body = self.robot.footprint
        room = self.costmap.sample(self.costmap.clearance, np.array([(body.pivot, 0.0)]))[0]
        cramped = room < body.swing_radius + 0.06
        behind = abs(leaving_bearings(path)) > REVERSE_BEARING
        reverse = bool(
            cramped and behind and self.robot.limits.reverse_speed > 0 and self._floor_behind()
        )
        return Plan(self.grid.stamp, self.pose.to_world(path), reverse)

    def _floor_behind(self) -> bool:
        """Whether it was seen, without which the guard lets no robot reverse."""
        body = self.robot.footprint
        places = self.pose.to_world(_BEHIND * (1, body.width) - (body.length / 2, 0))
        columns, rows = ((places - self.grid.origin) / CELL).astype(int).T
        return bool((self.grid.cells[rows, columns] == FREE).all())
