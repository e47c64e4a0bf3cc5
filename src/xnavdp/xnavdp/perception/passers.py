"""Keeps passers-by in mind after they leave the view, so that the robot does not cut in on them.

Someone at the view's edge is seen too briefly for a speed. The danger is that they walk on beside
the robot, so that is assumed.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numba import njit

from xnavdp.geometry import Array, Pose
from xnavdp.perception.grid import CELL, FREE, HIDDEN
from xnavdp.robots.description import Footprint

HALF_WIDTH, WALKING_SPEED = 0.3, 0.8
MEMORY_TIME = 6.0

_WATCHED, _SHUNNED = 36, 24  # cells around the robot
_LEAST_CELLS, _KNEE = 3, 0.3
_BODY_DEPTH = 0.15  # from the surface that is seen to the middle


class _Lane(NamedTuple):
    start: Pose
    since: float


class Passers:
    def __init__(self, body: Footprint) -> None:
        self._half_size = body.half_size
        self._lanes: deque[_Lane] = deque(maxlen=3)

    def notice(
        self,
        cells: Array,
        floor: Array,
        hits: Array,
        span: Array,
        origin: Array,
        pose: Pose,
        now: float,
    ) -> None:
        """`cells` and `floor` are as they were before the frame that gave `hits`."""
        x, y = ((pose.xy - origin) / CELL).astype(int)
        if len(appeared := _appeared(cells, floor, hits, span, x, y)) < _LEAST_CELLS:
            return
        place = origin + (np.median(appeared, axis=0) + 0.5) * CELL
        x, y = place + _BODY_DEPTH * (place - pose.xy) / max(math.dist(place, pose.xy), 0.1)
        if self._lanes and math.dist(self._lanes[-1].start[:2], (x, y)) < 2 * HALF_WIDTH:
            self._lanes.pop()
        self._lanes.append(_Lane(Pose(x, y, pose.yaw), now))

    def hide_lanes(
        self, cells: Array, in_view: Array, origin: Array, pose: Pose, now: float
    ) -> None:
        x, y = ((pose.xy - origin) / CELL).astype(int)
        rows, columns = near = np.s_[y - _SHUNNED : y + _SHUNNED, x - _SHUNNED : x + _SHUNNED]
        for start, since in self._lanes:
            if not 0 <= now - since < MEMORY_TIME:
                continue
            points = origin + (np.mgrid[columns, rows].T + 0.5) * CELL
            along, aside = np.moveaxis(start.to_local(points), -1, 0)
            lane = (
                (np.abs(aside) < HALF_WIDTH) & (along > 0) & (along < WALKING_SPEED * (now - since))
            )
            # A lane that the robot is in already would only trap it.
            if not (np.abs(pose.to_local(points[lane])) < self._half_size).all(axis=1).any():
                cells[near][lane & (cells[near] == FREE) & (in_view[near] == 0)] = HIDDEN


@njit(cache=True)
def _appeared(cells: Array, floor: Array, hits: Array, span: Array, x: int, y: int) -> Array:
    """The cells (x, y) where something now stands on what was wide open floor."""
    found, count = np.empty((4 * _WATCHED**2, 2)), 0
    for i in range(y - _WATCHED, y + _WATCHED):
        for j in range(x - _WATCHED, x + _WATCHED):
            is_new = (
                hits[i, j] > 1 and cells[i, j] == FREE and span[i, j, 0] < _KNEE < span[i, j, 1]
            )
            if is_new and floor[i - 3 : i + 4, j - 3 : j + 4].all():
                found[count], count = (j, i), count + 1
    return found[:count]
