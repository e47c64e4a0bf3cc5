"""Spoils exact depth the way an active stereo camera does."""

import numpy as np
from numba import njit
from numpy.random import Generator

from xnavdp.geometry import Array
from xnavdp.robots.description import Camera

BASELINE = 0.05
INVERSE_DEPTH_NOISE = 0.0035  # per metre: 0.35 cm at 1 m and 5.6 cm at 4 m, as on a RealSense D435
HOLE_SHARE = 0.02
_PATCHES_ACROSS = 80  # errors come in patches, because stereo matches windows


def spoil(depth: Array, fx: float, camera: Camera, rng: Generator) -> Array:
    if not camera.noise:
        return depth * (depth >= camera.min_range)
    patch = max(depth.shape[1] // _PATCHES_ACROSS, 1)
    patches = (depth.shape[0] // patch + 1, depth.shape[1] // patch + 1)
    noise = rng.standard_normal(patches, np.float32) * INVERSE_DEPTH_NOISE
    holes = rng.random(patches, np.float32) < HOLE_SHARE
    return _spoil(depth, fx, camera.min_range, patch, noise, holes)


@njit(cache=True, error_model="numpy")
def _spoil(
    depth: Array, fx: float, min_range: float, patch: int, noise: Array, holes: Array
) -> Array:
    spoilt = np.zeros_like(depth)
    for row in range(depth.shape[0]):
        leftmost = np.inf
        for column in range(depth.shape[1] - 1, -1, -1):
            if depth[row, column] <= 0:
                continue
            inverse = 1 / depth[row, column]
            # Left of a near edge lies a band that the second lens cannot see.
            in_second_view = column - fx * BASELINE * inverse
            hidden = in_second_view > leftmost
            leftmost = min(leftmost, in_second_view)
            i, j = row // patch, column // patch
            if not (hidden or holes[i, j] or depth[row, column] < min_range):
                spoilt[row, column] = 1 / (inverse + noise[i, j])
    return spoilt
