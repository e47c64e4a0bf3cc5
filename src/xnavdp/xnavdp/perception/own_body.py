"""Takes the robot's own deck, legs and load out of a depth image."""

import math

from numba import njit

from xnavdp.geometry import Array
from xnavdp.perception.ground import Lens

MASKED = -1.0  # unlike a hole, it does not hint at a surface ahead
MARGIN = 0.02

_ABOVE_FLOOR = 0.03
_SHADOW = 0.2  # radians: the widest hole that stereo leaves beside something so near


@njit(cache=True)
def mask_own_body(
    depth: Array, lens: Lens, mount: Array, half_length: float, half_width: float, floor: float
) -> None:
    """Whatever stands within the footprint is the robot. `floor` is its z in the base frame."""
    fx, fy, cx, cy = lens
    rows, columns = depth.shape
    for row in range(rows):
        down = (row - cy) / fy
        for column in range(columns):
            reading, right = depth[row, column], (column - cx) / fx
            x = mount[0, 3] + reading * (mount[0, 0] * right + mount[0, 1] * down + mount[0, 2])
            if reading <= 0 or abs(x) > half_length + MARGIN:
                continue
            y = mount[1, 3] + reading * (mount[1, 0] * right + mount[1, 1] * down + mount[1, 2])
            z = mount[2, 3] + reading * (mount[2, 0] * right + mount[2, 1] * down + mount[2, 2])
            if abs(y) > half_width + MARGIN or z < floor + _ABOVE_FLOOR:
                continue
            depth[row, column] = MASKED
            for side in (-1, 1):
                for step in range(1, math.ceil(_SHADOW * fx)):
                    beside = column + side * step
                    if not 0 <= beside < columns or depth[row, beside] != 0:
                        break
                    depth[row, beside] = MASKED
