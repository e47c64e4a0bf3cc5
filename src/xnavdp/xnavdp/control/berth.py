"""Where the MPC's predicted footprint passes too close to something, and which way is out.

A path is a line, but a body has corners and a tail that swings. In a doorway these decide.
"""

import math

import numpy as np
from numba import njit

from xnavdp.control.reference import STEPS
from xnavdp.control.sweep import Surroundings
from xnavdp.geometry import Array
from xnavdp.robots.description import Footprint

BERTH, HIDDEN_BERTH = 0.12, 0.15  # wanted between the footprint and a cell's centre
WEIGHT, HIDDEN_WEIGHT = 25.0, 12.0
DEEPEST = 0.25  # what lies farther inside is in the way, not beside it

STATIONS = range(1, STEPS, 2)  # the steps of the horizon that are checked
OPEN_WATER = np.zeros((len(STATIONS), 2, 4))


def intrusions(poses: Array, around: Surroundings, body: Footprint) -> Array:
    """[stations, right and left, 4]: rows r such that r . (x, y, yaw, 1) should be zero.

    `poses` [stations, 3] are the pivot's, in its present frame. The rows hold near them.
    """
    rows, depths = np.zeros_like(OPEN_WATER), np.zeros((len(poses), 2))
    size = (*body.half_size, body.pivot)
    _press(rows, depths, poses, around.blocked, *size, BERTH, WEIGHT)
    _press(rows, depths, poses, around.hidden, *size, HIDDEN_BERTH, HIDDEN_WEIGHT)
    return rows


@njit(cache=True)
def _press(
    rows: Array,
    depths: Array,
    poses: Array,
    points: Array,
    half_length: float,
    half_width: float,
    pivot: float,
    berth: float,
    weight: float,
) -> None:
    """Only ever sideways: pushed straight back, the robot would stop at a door's frame."""
    for station, (x, y, yaw) in enumerate(poses):
        cos, sin = math.cos(yaw), math.sin(yaw)
        for index in range(len(points)):
            dx, dy = points[index, 0] - pivot - x, points[index, 1] - y
            ahead, aside = cos * dx + sin * dy, cos * dy - sin * dx
            beyond = max(abs(ahead + pivot) - half_length, 0.0)
            if beyond >= berth:
                continue
            depth = half_width + math.sqrt(berth**2 - beyond**2) - abs(aside)
            side, push = int(aside > 0), math.copysign(weight, aside)
            if depth < DEEPEST and weight * depth > depths[station, side]:
                depths[station, side] = weight * depth
                offset = weight * depth - push * (cos * y - sin * x + ahead * yaw)
                rows[station, side] = -push * sin, push * cos, push * ahead, offset
