"""Small worlds and shortcuts that several test modules share."""

import numpy as np

from xnavdp.geometry import Pose
from xnavdp.perception.grid import CELL, OBSTACLE, Grid
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.interface import Spawn
from xnavdp.sim.scene import Scene

START = Pose(2.0, 5.0, 0.0)


def hall():
    return Scene.room("hall", 14.0, 10.0)


def ahead(x, y=0.0):
    """A place in the hall, counted from `START`."""
    return Pose(START.x + x, START.y + y)


def spawned(robot, scene, seed=0):
    simulator = BuiltinSimulator()
    return simulator, simulator.reset(0, Spawn(robot, scene, START, seed))


def window(grid, xs, ys):
    """A view of the cells within these ranges of the odometry frame."""
    (x0, x1), (y0, y1) = (
        np.rint((np.array(span) - corner) / CELL).astype(int)
        for span, corner in zip((xs, ys), grid.origin, strict=True)
    )
    return grid.cells[y0:y1, x0:x1]


def floor_with(xs, ys, value=OBSTACLE):
    grid = Grid.open_floor()
    window(grid, xs, ys)[:] = value
    return grid
