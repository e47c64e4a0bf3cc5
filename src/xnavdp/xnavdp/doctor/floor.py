"""Finds the floor in a depth image, and so measures the camera's mount."""

import math
from typing import NamedTuple

import numpy as np

from xnavdp.geometry import Array
from xnavdp.perception.camera import Intrinsics

MAX_LEAN = math.radians(40)  # from where the floor is expected; a wall is farther off
LEAST_SHARE = 0.05

_POINTS, _TRIALS = 3000, 600
_THICKNESS = 0.006  # of a point's depth, so that the fit works at any scale
_MOST_BELOW = 0.03  # a table has the floor under it; the floor has nothing


class Stance(NamedTuple):
    """A camera over the floor."""

    height: float
    tilt: float  # downwards
    roll: float

    @classmethod
    def over(cls, up: Array, height: float) -> "Stance":
        """`up` is the floor's normal in the optical frame."""
        return cls(float(height), math.asin(-up[2]), math.atan2(-up[0], -up[1]))


def find_floor(depth: Array, lens: Intrinsics, expected_up: Array) -> Stance | None:
    """The largest plane that lies roughly level, with nothing under it."""
    rng = np.random.default_rng(0)
    rows, columns = np.nonzero(depth)
    if not len(rows):
        return None
    chosen = rng.integers(len(rows), size=_POINTS)
    rows, columns = rows[chosen], columns[chosen]
    rays = np.stack([(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, np.ones(_POINTS)])
    points = (rays * depth[rows, columns]).T
    # Triangles from the image's lower part are far likelier to lie on the floor.
    lower = points[np.argsort(-rows)[: _POINTS // 4]]
    a, b, c = lower[rng.integers(len(lower), size=(3, _TRIALS))]
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    normals *= np.sign(normals @ expected_up)[:, None]
    above = (points @ normals.T - (a * normals).sum(axis=1)) / (_THICKNESS * points[:, 2:])
    on_plane = np.abs(above) < 1
    possible = (normals @ expected_up > math.cos(MAX_LEAN)) & ((a * normals).sum(axis=1) < 0)
    shares = on_plane.mean(axis=0) * (possible & ((above < -5).mean(axis=0) < _MOST_BELOW))
    if shares.max() < LEAST_SHARE:
        return None
    floor = points[on_plane[:, shares.argmax()]]
    up = np.linalg.svd(floor - floor.mean(axis=0), full_matrices=False)[2][2]
    up *= np.sign(up @ expected_up)
    return Stance.over(up, -floor.mean(axis=0) @ up)
