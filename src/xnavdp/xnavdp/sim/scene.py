"""A world as a grid of columns: each cell has a floor level and at most one solid slab."""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from xnavdp.geometry import Array, Pose, wrap

WALL_HEIGHT = 2.0


class Material(IntEnum):
    FLOOR = 0
    WALL = 1
    FURNITURE = 2
    BOX = 3
    PIT = 4
    PERSON = 5
    DEPTHLESS = 6  # blank, black or glossy: a stereo camera gets nothing from it


COLOURS = np.array(
    [
        (214, 208, 196),
        (140, 148, 160),
        (160, 112, 72),
        (214, 158, 62),
        (70, 50, 90),
        (200, 70, 80),
        (35, 38, 44),
    ],
    np.uint8,
)


class Walk(NamedTuple):
    """A person's beat, walked back and forth."""

    start: Array
    end: Array
    speed: float


class UsdModel(NamedTuple):
    """A scene's true shape, in the users' frame. Only Isaac shows it; others show the grid."""

    path: str
    scale: float


@dataclass
class Scene:
    """Arrays are [y, x], and positions count from the outer corner of cell [0, 0].

    `origin` is that corner's pose in the frame in which users give positions.
    """

    name: str
    cell: float
    bottom: Array
    top: Array
    floor: Array
    material: Array
    walks: list[Walk] = field(default_factory=list)
    origin: Pose = field(default_factory=Pose)
    model: UsdModel | None = None

    @classmethod
    def from_walls(cls, name: str, cell: float, walls: Array) -> "Scene":
        """Full-height walls where `walls` is set, and around the edge."""
        walls = walls.copy()
        walls[[0, -1], :] = walls[:, [0, -1]] = True
        return cls(
            name,
            cell,
            bottom=np.where(walls, np.float32(0), np.float32(np.inf)),
            top=np.where(walls, np.float32(WALL_HEIGHT), np.float32(0)),
            floor=np.zeros(walls.shape, np.float32),
            material=np.where(walls, np.uint8(Material.WALL), np.uint8(Material.FLOOR)),
        )

    @classmethod
    def room(cls, name: str, size_x: float, size_y: float, cell: float = 0.05) -> "Scene":
        shape = (round(size_y / cell), round(size_x / cell))
        return cls.from_walls(name, cell, np.zeros(shape, bool))

    @property
    def size(self) -> Array:
        return np.array(self.top.shape[::-1]) * self.cell

    def in_user_frame(self, pose: Pose) -> Pose:
        x, y = self.origin.to_world(pose.xy)
        return Pose(x, y, wrap(pose.yaw + self.origin.yaw))

    def from_user_frame(self, pose: Pose) -> Pose:
        x, y = self.origin.to_local(pose.xy)
        return Pose(x, y, wrap(pose.yaw - self.origin.yaw))

    def index(self, points: Array) -> tuple[Array, Array]:
        """The rows and columns under points [..., 2], clamped to the grid."""
        cells = np.clip(points // self.cell, 0, np.array(self.top.shape[::-1]) - 1).astype(int)
        return cells[..., 1], cells[..., 0]

    def centres(self, rows: Array, columns: Array) -> Array:
        return (np.stack([columns, rows], axis=-1) + 0.5) * self.cell

    def cells_in(self, centre: Pose, length: float, width: float) -> tuple[Array, Array]:
        """The cells of a rectangle; never none, however thin it is."""
        reach = math.hypot(length, width) / 2 + self.cell
        (row0, row1), (column0, column1) = self.index(centre.xy + np.array([[-reach], [reach]]))
        rows, columns = np.mgrid[row0 : row1 + 1, column0 : column1 + 1]
        half = np.maximum([length / 2, width / 2], 0.6 * self.cell)
        inside = (np.abs(centre.to_local(self.centres(rows, columns))) <= half).all(axis=-1)
        inside |= (rows == centre.y // self.cell) & (columns == centre.x // self.cell)
        return rows[inside], columns[inside]

    def add_slab(
        self,
        centre: Pose,
        length: float,
        width: float,
        top: float = WALL_HEIGHT,
        bottom: float = 0.0,
        material: Material = Material.WALL,
    ) -> None:
        cells = self.cells_in(centre, length, width)
        self.material[cells] = np.where(self.top[cells] > top, self.material[cells], material)
        self.bottom[cells] = np.minimum(self.bottom[cells], bottom)
        self.top[cells] = np.maximum(self.top[cells], top)

    def add_pit(self, centre: Pose, length: float, width: float, depth: float) -> None:
        rows, columns = self.cells_in(centre, length, width)
        bare = self.top[rows, columns] == 0
        self.floor[rows[bare], columns[bare]] = -depth
        self.material[rows[bare], columns[bare]] = Material.PIT

    def blocked(self, height: float, window: tuple[slice, slice] = np.s_[:, :]) -> Array:
        """The cells that a body of this height cannot enter."""
        return (self.bottom[window] < height) | (self.floor[window] < 0)

    def clearance(self, height: float) -> Array:
        """Metres from each cell's centre to the nearest blocked cell's side."""
        cells = ndimage.distance_transform_edt(~self.blocked(height))
        return ((cells - 0.5) * self.cell).astype(np.float32)

    @cached_property
    def open_floor(self) -> Array:
        """How far a ray may skip from each cell without passing anything. Build the scene first."""
        return self.clearance(np.inf) - np.float32(self.cell)

    def along(self, start: Array, end: Array) -> tuple[Array, Array]:
        """The cells on a straight line."""
        steps = int(np.linalg.norm(end - start) / self.cell * 2) + 2
        return self.index(np.linspace(start, end, steps))
