"""Route memory: the best way through all that has been seen, and through the unseen."""

import math
from collections import deque

import numpy as np
from scipy import ndimage

from xnavdp.geometry import Array, Pose, arc_lengths, distance_along, points_along
from xnavdp.perception.grid import CELL, Grid
from xnavdp.planning import atlas
from xnavdp.planning.atlas import POOL, Atlas
from xnavdp.planning.costmap import passing_cost
from xnavdp.planning.marching import descend, march
from xnavdp.planning.situation import LOOK_AHEAD
from xnavdp.robots.description import Footprint

PERIOD = 0.4
CELLS_PER_SECOND = 400_000  # a large building is searched less often, so the load stays bounded
DOUBT_INTERVAL = 20.0
LOYALTY = 0.85  # the last route is this much cheaper, or two equal ones would take turns
HIDDEN_COST = 1.6
BENEFIT = 0.03  # of the doubt: a gap seen from afar looks narrower than it is
STALL_RADIUS, STALL_TIME, REFUSAL_COST = 1.2, 14.0, 4.0

_STEP = POOL * CELL
_SQUEEZE = 30.0  # out of, or into, a place that the robot does not fit
_SQUARE_CELLS = 4
_REFUSED_STRETCH = np.array([0.8, 1.4, 2.0])


class RouteMemory:
    def __init__(self, footprint: Footprint) -> None:
        clearances = np.linspace(0, atlas.FAR, 256)
        fits = clearances >= footprint.width / 2
        self._costs = np.where(fits, passing_cost(clearances + BENEFIT, footprint), np.inf)
        self.atlas, self._body_cells = Atlas(), math.ceil(footprint.width / 2 / _STEP) + 1
        self._route: Array | None = None
        self._goal = self._anchor = np.full(2, np.inf)
        self._refused: deque[Array] = deque(maxlen=60)
        self._anchored_at = 0.0
        self._added_at = self._search_at = self._doubted_at = -math.inf

    def route(self, grid: Grid, pose: Pose, goal: Array | None, now: float) -> Array | None:
        """From `pose` to `goal` [n, 2], in the odometry frame; None if no way is known."""
        is_new = goal is not None and math.dist(goal, self._goal) > 0.5
        if not is_new and 0 <= now - self._added_at < 0.9 * PERIOD:
            return self._remainder(pose, goal)
        self.atlas.add(grid, pose)
        self._added_at = now
        if is_new:
            self._route, self._search_at, self._doubted_at = None, -math.inf, -math.inf
            self._refused.clear()
        self._note_progress(pose, now)
        if goal is not None and now >= self._search_at:
            self._goal, self._route = goal, self._search(pose, goal)
            if self._route is None and abs(now - self._doubted_at) > DOUBT_INTERVAL:
                # A door may have opened, or drift may have drawn a wall across one.
                self.atlas.doubt_everything()
                self.atlas.add(grid, pose)
                self._doubted_at, self._route = now, self._search(pose, goal)
            searched = self.atlas.clearance[self.atlas.explored].size
            self._search_at = now + searched / CELLS_PER_SECOND
        return self._remainder(pose, goal)

    def _note_progress(self, pose: Pose, now: float) -> None:
        """A way that the robot will not take, for whatever reason, gets dearer each time."""
        if self._route is None or math.dist(pose.xy, self._anchor) > STALL_RADIUS:
            self._anchor, self._anchored_at = pose.xy, now
        elif abs(now - self._anchored_at) > STALL_TIME:
            self._refused.extend(points_along(self._route, _REFUSED_STRETCH))
            self._anchored_at = now

    def _remainder(self, pose: Pose, goal: Array | None) -> Array | None:
        if self._route is None or goal is None:
            return None
        done = distance_along(self._route[: round(2 * LOOK_AHEAD / _STEP)], pose.xy)
        passed = np.searchsorted(arc_lengths(self._route), done)
        self._route = self._route[min(passed, len(self._route) - 2) :]
        return np.vstack([pose.xy, self._route[1:-1], goal])

    def _search(self, pose: Pose, goal: Array) -> Array | None:
        rows, columns = window = self.atlas.explored
        corner = self.atlas.origin + (np.array([columns.start, rows.start]) + 0.5) * _STEP
        cost = self._costs[(self.atlas.clearance[window] * (255 / atlas.FAR)).astype(np.uint8)]
        hidden = self.atlas.cells[::POOL, ::POOL][window] == atlas.HIDDEN
        cost[ndimage.maximum_filter(hidden, 2 * self._body_cells + 1)] *= HIDDEN_COST
        if self._route is not None:
            cost[_near(cost.shape, (self._route - corner) / _STEP)] *= LOYALTY
        for x, y in np.rint([(place - corner) / _STEP for place in self._refused]).astype(int):
            cost[_square(x, y)] += REFUSAL_COST
        start, end = (pose.xy - corner) / _STEP, (goal - corner) / _STEP
        walls = self.atlas.clearance[window] < _STEP
        for x, y in np.rint([start, end]).astype(int):
            near = _square(x, y)
            cost[near] = np.minimum(cost[near], _SQUEEZE * (1 + 4 * walls[near]))
        totals = march(cost, end[0], end[1], np.inf)
        if totals[round(start[1]), round(start[0])] == np.inf:
            return None
        way = descend(totals, start[0], start[1])[::2] * _STEP + corner
        return np.vstack([way, goal])


def _square(x: int, y: int) -> tuple[slice, slice]:
    def side(middle: int) -> slice:
        return slice(max(middle - _SQUARE_CELLS, 0), max(middle + _SQUARE_CELLS + 1, 0))

    return side(y), side(x)


def _near(shape: tuple[int, ...], points: Array) -> Array:
    columns, rows = np.rint(np.clip(points, 0, np.array(shape[::-1]) - 1)).astype(int).T
    on_route = np.zeros(shape, bool)
    on_route[rows, columns] = True
    return ndimage.maximum_filter(on_route, 9)
