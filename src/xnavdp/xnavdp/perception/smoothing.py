"""Steadies far depth, whose noise would otherwise thicken walls until they close a doorway."""

import numpy as np
from numba import njit

from xnavdp.geometry import Array

FROM_RANGE = 1.5
ROWS = 4  # each way; up and down a wall the range is the same
SAME_SURFACE = 0.012  # in inverse metres: three times a stereo camera's noise


@njit(cache=True, fastmath=True)
def smoothed(depth: Array) -> Array:
    """Inverse depth is linear across any plane, so averaging it moves neither wall nor floor."""
    inverse = np.float32(1) / np.maximum(depth, np.float32(1e-3))
    result = depth.astype(np.float32)
    for row in range(len(depth)):
        for column in range(depth.shape[1]):
            if depth[row, column] < FROM_RANGE:
                continue
            own = total = inverse[row, column]
            count = 1
            for other in range(max(row - ROWS, 0), min(row + ROWS + 1, len(depth))):
                if other != row and abs(inverse[other, column] - own) < SAME_SURFACE:
                    total, count = total + inverse[other, column], count + 1
            result[row, column] = count / total
    return result
