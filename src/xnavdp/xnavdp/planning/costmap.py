"""What it costs a body to pass each place near it. The unseen counts as passable."""

import numpy as np
from numba import njit
from scipy import ndimage

from xnavdp.geometry import Array
from xnavdp.planning.marching import descend, march
from xnavdp.robots.description import Footprint

STEP = 0.1
REACH = 9.5
GOAL_HORIZON = 8.5  # farther goals are brought in to this distance
TOUCHING = 150.0  # finite, so that a robot or goal inside an obstacle's margin still has a way

_HALF = round(REACH / STEP)
_FAR = 1.0


def within_horizon(goals: Array) -> Array:
    """Goals [..., 2] relative to the robot, shortened to `GOAL_HORIZON`."""
    distance = np.linalg.norm(goals, axis=-1, keepdims=True)
    return goals * GOAL_HORIZON / np.maximum(distance, GOAL_HORIZON)


def passing_cost(clearance: Array, footprint: Footprint) -> Array:
    """A cost of 1 is a metre of open floor."""
    half_width = footprint.width / 2
    comfortable = max(footprint.turning_radius, half_width + 0.12) + 0.3
    return np.interp(
        clearance,
        [half_width, half_width + 0.05, half_width + 0.12, comfortable - 0.2, comfortable],
        [TOUCHING, 12.0, 3.5, 1.6, 1.0],
    )


class Costmap:
    """In the robot's frame."""

    def __init__(self, obstacles: Array, footprint: Footprint) -> None:
        self.clearance = _clearance(self._cells(obstacles))
        self.cost = passing_cost(self.clearance, footprint)

    def costs_from(self, source: Array, limit: float = np.inf) -> Array:
        """The cost of the best way between `source` and each cell."""
        x, y = self._cells(source)
        return march(self.cost * STEP, x, y, limit)

    def way_back(self, totals: Array, point: Array) -> Array:
        """The best path [n, 2] from `point` to the source of `totals`."""
        x, y = self._cells(point)
        return (descend(totals, x, y) - _HALF) * STEP

    def sample(self, layer: Array, points: Array) -> Array:
        """A layer's values at points [..., 2], interpolated."""
        cells = np.moveaxis(self._cells(points)[..., ::-1], -1, 0)
        return ndimage.map_coordinates(layer, cells, order=1, mode="nearest")

    @staticmethod
    def _cells(points: Array) -> Array:
        return points / STEP + _HALF


@njit(cache=True, fastmath=True, nogil=True)
def _clearance(obstacles: Array) -> Array:
    """Metres to the nearest obstacle, up to `_FAR`; exact, though the grid is coarse."""
    size, reach = 2 * _HALF + 1, round(_FAR / STEP)
    squared = np.full((size, size), float(reach**2))
    for x, y in obstacles:
        first, last = max(round(x) - reach, 0), max(round(x) + reach + 1, 0)
        for i in range(max(round(y) - reach, 0), min(round(y) + reach + 1, size)):
            row = squared[i, first:last]
            for j in range(len(row)):
                row[j] = min(row[j], (first + j - x) ** 2 + (i - y) ** 2)
    return np.sqrt(squared) * STEP
