"""A path is 24 waypoints in the robot's frame; the network works on their scaled increments."""

import numpy as np

from xnavdp.geometry import Array

WAYPOINTS = 24
MAX_LENGTH = 3.0
SCALE = WAYPOINTS / MAX_LENGTH  # a full step is an increment of 1


def to_increments(paths: Array) -> Array:
    """Paths [..., 25, 2] that start at the origin, as increments [..., 24, 2]."""
    return np.diff(paths, axis=-2) * SCALE


def to_paths(increments: Array, scale: float = SCALE) -> Array:
    origin = np.zeros_like(increments[..., :1, :])
    return np.concatenate([origin, np.cumsum(increments / scale, axis=-2)], axis=-2)
