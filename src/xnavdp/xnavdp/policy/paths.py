"""A path is 24 waypoints in the robot's frame; the network works on their scaled increments."""

import numpy as np
from scipy import ndimage

from xnavdp.geometry import Array, arc_lengths, points_along

WAYPOINTS = 24
MAX_LENGTH = 3.0
SCALE = WAYPOINTS / MAX_LENGTH  # a full step is an increment of 1
LANDING_RADIUS = 0.5


def to_increments(paths: Array) -> Array:
    """Paths [..., 25, 2] that start at the origin, as increments [..., 24, 2]."""
    return np.diff(paths, axis=-2) * SCALE


def to_paths(increments: Array, scale: float = SCALE) -> Array:
    origin = np.zeros_like(increments[..., :1, :])
    return np.concatenate([origin, np.cumsum(increments / scale, axis=-2)], axis=-2)


def start_of(way: Array) -> Array:
    """As much of `way` [n, 2] as a path holds, with its corners rounded."""
    path = points_along(way, np.linspace(0, min(arc_lengths(way)[-1], MAX_LENGTH), WAYPOINTS + 1))
    path[1:-1] = ndimage.uniform_filter1d(path, 3, axis=0)[1:-1]
    return path


def landed(paths: Array, goal: Array) -> Array:
    """Paths [n, 25, 2] that choose to stop near `goal`, with their last part bent to end on it."""
    misses = goal - paths[:, -1:]
    lengths = np.linalg.norm(np.diff(paths, axis=1), axis=-1).sum(axis=1)
    stops = (lengths < 0.93 * MAX_LENGTH) & (np.linalg.norm(misses[:, 0], axis=-1) < LANDING_RADIUS)
    return paths + stops[:, None, None] * misses * np.linspace(0, 1, WAYPOINTS + 1)[:, None] ** 3
