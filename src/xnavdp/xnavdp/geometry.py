"""Poses, rotations and polylines, in metres and radians (REP 103)."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def wrap(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


class Pose(NamedTuple):
    """A place and a heading on the floor."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def xy(self) -> Array:
        return np.array([self.x, self.y])

    def to_local(self, points: Array) -> Array:
        """Points [..., 2] as seen from this pose."""
        return (points - self.xy) @ self._rotation()

    def to_world(self, points: Array) -> Array:
        return points @ self._rotation().T + self.xy

    def advanced(self, distance: float, turn: float, aside: float = 0.0) -> "Pose":
        """Where a robot ends after a short arc, during which it also slid `aside` to its left."""
        cos, sin = math.cos(self.yaw + turn / 2), math.sin(self.yaw + turn / 2)
        return Pose(
            self.x + distance * cos - aside * sin,
            self.y + distance * sin + aside * cos,
            wrap(self.yaw + turn),
        )

    def _rotation(self) -> Array:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin], [sin, cos]])


class Velocity(NamedTuple):
    forward: float = 0.0
    turn: float = 0.0

    @property
    def is_slight(self) -> bool:
        """No more than a resting robot's noise."""
        return abs(self.forward) < 0.04 and abs(self.turn) < 0.15


STILL = Velocity()


def rigid(
    position: tuple[float, float, float], roll: float = 0.0, pitch: float = 0.0, yaw: float = 0.0
) -> Array:
    """A 4x4 transform. Written out because SciPy's takes 20 times as long, once per frame."""
    cr, sr = math.cos(roll), math.sin(roll)
    cp, sp = math.cos(pitch), math.sin(pitch)
    cy, sy = math.cos(yaw), math.sin(yaw)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, position[0]],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, position[1]],
            [-sp, cp * sr, cp * cr, position[2]],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def flattened(transform: Array) -> Pose:
    """A 4x4 transform, seen from above."""
    x, y = transform[:2, 3].tolist()
    return Pose(x, y, math.atan2(transform[1, 0], transform[0, 0]))


def arc_lengths(path: Array) -> Array:
    """Distance along a polyline [n, 2] to each of its points."""
    steps, lengths = path[1:] - path[:-1], np.zeros(max(len(path), 1))
    lengths[1:] = np.hypot(steps[:, 0], steps[:, 1]).cumsum()
    return lengths


def points_along(path: Array, distances: Array) -> Array:
    """The points at these distances along a polyline; its end, for those beyond it."""
    along = arc_lengths(path)
    return np.stack([np.interp(distances, along, path[:, axis]) for axis in (0, 1)], axis=-1)


def distance_along(path: Array, point: Array) -> float:
    """How far along a polyline its nearest place to `point` lies."""
    steps = path[1:] - path[:-1]
    lengths = np.maximum(np.hypot(steps[:, 0], steps[:, 1]), 1e-9)
    offsets = point - path[:-1]
    shares = np.minimum(np.maximum((offsets * steps).sum(axis=1) / lengths**2, 0.0), 1.0)
    nearest = int(((offsets - shares[:, None] * steps) ** 2).sum(axis=1).argmin())
    return float(lengths[:nearest].sum() + shares[nearest] * lengths[nearest])
