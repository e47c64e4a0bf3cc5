"""The teacher: shortest paths that keep their distance.

It knows what the robot has seen, and the truth within `INSIGHT`. A teacher that knew the whole map
would give answers that depend on things its pupil cannot see, and the pupil would learn to dither.
"""

import numpy as np
from scipy import ndimage

from xnavdp.geometry import Array, Pose, arc_lengths, points_along
from xnavdp.perception.grid import Grid
from xnavdp.planning.costmap import Costmap
from xnavdp.policy.paths import MAX_LENGTH, WAYPOINTS
from xnavdp.robots.description import Robot
from xnavdp.sim.interface import State
from xnavdp.sim.scene import Scene

INSIGHT = 1.5
UNREACHABLE = 45.0  # dearer ways pass through something


class Oracle:
    """For one moment. Goals and paths are in the robot's frame."""

    def __init__(self, robot: Robot, scene: Scene, state: State, grid: Grid) -> None:
        seen = state.odometry.pose.to_local(grid.blocked_points)
        obstacles = np.concatenate([seen, _true_obstacles(scene, state.pose, robot.height)])
        self._costmap = Costmap(obstacles, robot.footprint)
        self._totals = self._costmap.costs_from(np.zeros(2), UNREACHABLE)

    def reaches(self, goals: Array) -> Array:
        return self._costmap.sample(self._totals, goals) < UNREACHABLE

    def path_to(self, goal: Array) -> Array:
        """The first 3 m of the way, or all of it, as the origin and 24 even waypoints."""
        way = self._costmap.way_back(self._totals, goal)[::-1]
        way = np.concatenate([np.zeros((1, 2)), way[min(3, len(way) - 1) :]])
        length = min(arc_lengths(way)[-1], MAX_LENGTH)
        path = points_along(way, np.linspace(0, length, WAYPOINTS + 1))
        steps = ndimage.uniform_filter1d(np.diff(path, axis=0), 3, axis=0, mode="nearest")
        path[1:] = np.cumsum(steps, axis=0)
        return path


def _true_obstacles(scene: Scene, pose: Pose, height: float) -> Array:
    (row0, row1), (column0, column1) = scene.index(pose.xy + np.array([[-INSIGHT], [INSIGHT]]))
    window = np.s_[row0 : row1 + 1, column0 : column1 + 1]
    rows, columns = np.nonzero(scene.blocked(height, window))
    points = pose.to_local(scene.centres(rows + row0, columns + column0))
    return points[np.hypot(points[:, 0], points[:, 1]) < INSIGHT]
