"""Everything that has been seen, kept long after the local memory's window has moved on."""

import math

import numpy as np
from numba import njit

from xnavdp.geometry import Array, Pose
from xnavdp.perception import grid as local
from xnavdp.perception.grid import CELL, Grid, shift

SIZE = 2560  # 128 m; at its edge it moves on, and the far side is forgotten
POOL = 2  # routes are searched on cells this many times as wide
FAR = 1.0  # clearances beyond this are all the same

# What a cell holds. Values from 1 up count the looks that found it blocked.
UNSEEN, SEEN, OPEN, HIDDEN = 0, -1, -2, -3
SOLID = 8  # below this it is in doubt, and routes lead through it

_REACH = 110  # cells around the robot in which the local memory may have changed
_MARGIN = round(FAR / CELL)
_BORDER = _REACH + 2 * _MARGIN
_SHIFT = 200
_LOOK_RANGE, _LOOK_ANGLE, _TOUCH_RANGE = 3.0, math.radians(28), 0.8


class Atlas:
    """`cells` and `clearance` are [y, x] from `origin`, in the odometry frame."""

    def __init__(self) -> None:
        self.cells = np.zeros((SIZE, SIZE), np.int8)
        self.clearance = np.full((SIZE // POOL, SIZE // POOL), FAR, np.float32)
        self._corner = np.full(2, -SIZE // 2)
        self._low, self._high = np.full(2, SIZE), np.zeros(2, int)

    @property
    def origin(self) -> Array:
        return self._corner * CELL

    @property
    def explored(self) -> tuple[slice, slice]:
        """The part of `clearance` that holds all it knows, with open ground around it."""
        (x0, y0), (x1, y1) = (self._low - _BORDER) // POOL, (self._high + _BORDER) // POOL
        return np.s_[y0:y1, x0:x1]

    def overview(self, stamp: float) -> Grid | None:
        """What it holds, coarsely, for showing."""
        rows, columns = self.explored
        blocks = [
            self.cells[i::POOL, j::POOL][rows, columns] for i in range(POOL) for j in range(POOL)
        ]
        if not blocks[0].size:
            return None
        cells = np.full(blocks[0].shape, local.UNSEEN, np.int8)
        cells[np.isin(blocks[0], (SEEN, OPEN))] = local.FREE
        worst = np.max(blocks, axis=0)
        cells[worst > 0], cells[worst == SOLID] = local.BLANK, local.OBSTACLE
        x, y = self.origin + np.array([columns.start, rows.start]) * POOL * CELL
        return Grid(cells, (x, y), stamp, POOL * CELL)

    def add(self, grid: Grid, pose: Pose) -> None:
        x, y = here = self._follow(pose)
        self._low, self._high = np.minimum(self._low, here), np.maximum(self._high, here)
        column, row = here + self._corner - np.rint(np.array(grid.origin) / CELL).astype(int)
        if min(row, column) < _REACH or max(row, column) > len(grid.cells) - _REACH:
            return  # a grid from before odometry jumped
        seen, known = _around(grid.cells, column, row, _REACH), _around(self.cells, x, y, _REACH)
        _merge(seen, known)
        eye = (pose.xy - self.origin) / CELL - here + _REACH
        _look(seen, known, eye[0], eye[1], pose.yaw)
        squared = _squared_distances(_around(self.cells, x, y, _BORDER) == SOLID)
        # The best of each block, so that the middle of a doorway is never missed.
        best = np.maximum(squared[::POOL], squared[1::POOL])
        best = np.sqrt(np.maximum(best[:, ::POOL], best[:, 1::POOL]), dtype=float) * CELL
        _around(self.clearance, x // POOL, y // POOL, len(best) // 2)[:] = best

    def doubt_everything(self) -> None:
        """Each obstacle counts again once it has been looked at."""
        np.minimum(self.cells, SOLID - 1, out=self.cells)
        self.clearance[:] = FAR

    def _follow(self, pose: Pose) -> Array:
        """The robot's cell, in whole blocks, after making room around it."""
        here = (pose.xy / CELL - self._corner).astype(int) // POOL * POOL
        beyond = here - np.clip(here, _BORDER, SIZE - _BORDER)
        dx, dy = moves = np.sign(beyond) * -(-np.abs(beyond) // _SHIFT) * _SHIFT
        if moves.any():
            shift(self.cells, dx, dy, UNSEEN)
            shift(self.clearance, dx // POOL, dy // POOL, FAR)
            self._corner += moves
            if (self._low <= self._high).all():
                ends = np.clip([self._low - moves, self._high - moves], _BORDER, SIZE - _BORDER)
                self._low, self._high = ends
        return here - moves


def _around(layer: Array, x: int, y: int, reach: int) -> Array:
    return layer[y - reach : y + reach, x - reach : x + reach]


def _squared_distances(solid: Array) -> Array:
    """In cells, to the nearest solid one within `FAR`, less a margin of that width.

    SciPy's transform has no such limit, and takes several times as long.
    """
    squared = np.where(solid, np.int16(0), np.int16(_MARGIN**2))
    for _ in ("down the columns", "along the rows"):
        inner = len(squared) - 2 * _MARGIN
        least = np.full_like(squared[:inner], _MARGIN**2)
        for start in range(2 * _MARGIN + 1):
            np.minimum(least, squared[start : start + inner] + (start - _MARGIN) ** 2, out=least)
        squared = least.T.copy()
    return squared


@njit(cache=True)
def _merge(seen: Array, known: Array) -> None:
    """What turns up on open floor may be a passer-by, so it starts in doubt."""
    for i in range(3, len(seen) - 3):
        for j in range(3, len(seen) - 3):
            new, old = seen[i, j], known[i, j]
            if new >= local.BLANK and old <= 0:
                known[i, j] = 1 if old == OPEN else SOLID
            elif new == local.FREE and old != OPEN:
                is_open = (
                    0 < old < SOLID - 1 or not seen[i - 3 : i + 4 : 3, j - 3 : j + 4 : 3].any()
                )
                known[i, j] = OPEN if is_open else SEEN
            elif new in (local.HIDDEN, local.UNSEEN) and old in (HIDDEN, UNSEEN):
                known[i, j] = HIDDEN if new == local.HIDDEN else UNSEEN


@njit(cache=True)
def _look(seen: Array, known: Array, x: float, y: float, yaw: float) -> None:
    """Confirms the obstacles in plain view, and drops those that the view passes through."""
    confirmed = np.zeros(seen.shape, np.bool_)
    for angle in np.arange(-math.pi, math.pi, 0.012):
        in_view = abs(angle) < _LOOK_ANGLE
        cos, sin, left = math.cos(yaw + angle), math.sin(yaw + angle), 1000
        for step in np.arange(0, (_LOOK_RANGE if in_view else _TOUCH_RANGE) / CELL, 0.5):
            i, j = int(y + step * sin), int(x + step * cos)
            if seen[i, j] >= local.BLANK:
                confirmed[i, j], left = True, min(left, 6)
            elif in_view and left > 6 and known[i, j] > 0:
                known[i, j] = UNSEEN
            if (left := left - 1) == 0:
                break
    for i in range(len(seen)):
        for j in range(len(seen)):
            known[i, j] += confirmed[i, j] and known[i, j] < SOLID
