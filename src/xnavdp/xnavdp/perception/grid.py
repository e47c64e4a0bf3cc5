"""What perception hands on: a snapshot of its memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xnavdp.geometry import Array

CELL = 0.05

# The values are those of the published OccupancyGrid.
UNSEEN = -1
FREE = 0
HIDDEN = 25  # unseen, just behind an obstacle: may well be more of it
BLANK = 50  # looked at, but returned no depth: unseen, and not to be crept into
DROP = 99
OBSTACLE = 100


@dataclass(frozen=True)
class Grid:
    """Cells [y, x] in the odometry frame, as of the depth frame captured at `stamp`."""

    cells: Array
    origin: tuple[float, float]
    stamp: float
    cell: float = CELL

    @classmethod
    def open_floor(cls) -> "Grid":
        """Free floor all around the origin, as large as the memory."""
        half_side = 10.0
        side = round(2 * half_side / CELL)
        return cls(np.full((side, side), FREE, np.int8), (-half_side, -half_side), 0.0)

    @cached_property
    def blocked_points(self) -> Array:
        """The centres [n, 2] of the cells that must not be entered."""
        return self._centres(self.cells >= BLANK)

    @cached_property
    def hidden_points(self) -> Array:
        return self._centres(self.cells == HIDDEN)

    def _centres(self, chosen: Array) -> Array:
        rows, columns = np.divmod(np.flatnonzero(chosen), self.cells.shape[1])
        return (np.stack([columns, rows], axis=-1) + 0.5) * self.cell + self.origin


def shift(layer: Array, dx: int, dy: int, empty: object) -> None:
    """Move a square window [y, x] over the floor by so many cells, in place."""

    def overlap(cells: int) -> slice:
        return slice(max(cells, 0), max(len(layer) + min(cells, 0), 0))

    kept = layer[overlap(dy), overlap(dx)].copy()
    layer[:] = empty
    layer[overlap(-dy), overlap(-dx)] = kept
