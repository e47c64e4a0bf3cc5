"""What one depth frame says about each cell of the memory.

`camera` is the optical frame's 4x4 pose in the memory's frame, whose origin is the corner of
cell [0, 0] on the floor. Depth 0 is a hole, and below 0 is the robot itself. Heights count from
the `ground` of `trace_ground`.
"""

import math

import numpy as np
from numba import njit

from xnavdp.geometry import Array
from xnavdp.perception.grid import CELL
from xnavdp.perception.ground import MAX_RANGE, Lens, floor_tolerance

DROP_RANGE = 3.5  # farther off, reflections in a polished floor pass for drops
BLANK_RANGE = 3.0
UNDER_VIEW = 0.3  # how much nearer something may reach whose top alone is seen
BLANK_THICKNESS = 0.2
BLANK_ROWS = 5
HIDDEN_RANGE, HIDDEN_DEPTH = 3.5, 1.2
# Stereo leaves a hole beside each edge. Holes narrower than this (radians) are taken for those.
NEAR_SHADOW, FAR_SHADOW = 0.25, 0.07

# Flags of a cell's sighting in one frame.
SAW_FLOOR = 1
SAW_DROP = 2
SAW_BLANK = 4  # the foot of a surface that returns no depth
BLIND_TO_BLANK = 8  # under the view, and the lowest ray found nothing, a drop or a low top
LOOKED_OVER = 16  # under the view, and the lowest ray passed over it
BEHIND_OBSTACLE = 32


@njit(cache=True)
def _flag_line(flags: Array, x0: float, y0: float, x1: float, y1: float, flag: int) -> None:
    steps = int(max(abs(x1 - x0), abs(y1 - y0)) / CELL) + 1
    for step in range(1, steps + 1):
        share = step / steps
        flags[int((y0 + share * (y1 - y0)) / CELL), int((x0 + share * (x1 - x0)) / CELL)] |= flag


@njit(cache=True)
def _starts_hole(depth: Array, row: int, column: int, min_columns: float) -> bool:
    """Whether a hole goes up from this pixel, too tall for speckle and this wide at least."""
    top = max(row - BLANK_ROWS + 1, 0)
    if depth[top : row + 1, column].any():
        return False
    left = right = column
    while left > 0 and depth[top, left - 1] == 0 and right - left < min_columns:
        left -= 1
    while right < depth.shape[1] - 1 and depth[top, right + 1] == 0 and right - left < min_columns:
        right += 1
    return right - left >= min_columns


@njit(cache=True)
def _is_level(depth: Array, row: int, column: int, dz: float, dz_per_row: float) -> bool:
    """Whether the pixel above lies at this one's height or lower, as on a box's top."""
    here, above = depth[row, column], depth[max(row - 2, 0), column]
    return above > 0 and above * (dz - 2 * dz_per_row) - here * dz < -here * dz_per_row


@njit(cache=True)
def sight(
    depth: Array,
    lens: Lens,
    camera: Array,
    ground: Array,
    height: float,
    turning_room: float,
    min_range: float,
    hits: Array,
    span: Array,
    flags: Array,
) -> None:
    """Walk up each image column, counting obstacle `hits` and setting `flags`.

    `span` [y, x, 2] grows to hold the lowest and highest hit of each cell. Within
    `turning_room` of the camera nothing is flagged blank, so the robot can always look away.
    """
    fx, fy, cx, cy = lens
    x0, y0 = camera[0, 3], camera[1, 3]
    rows, columns = depth.shape
    for column in range(columns):
        right = (column - cx) / fx
        last_flag, last_x, last_y = 0, x0, y0
        lowest_row, has_hit = rows - 1, False
        for row in range(rows - 1, -1, -1):
            down = (row - cy) / fy
            dx = camera[0, 0] * right + camera[0, 1] * down + camera[0, 2]
            dy = camera[1, 0] * right + camera[1, 1] * down + camera[1, 2]
            dz = camera[2, 0] * right + camera[2, 1] * down + camera[2, 2]
            spread = math.sqrt(dx * dx + dy * dy)
            z0, dz = camera[2, 3] - ground[row, column, 0], dz - ground[row, column, 1] * spread
            to_floor = -z0 / dz if dz < -1e-6 else 1e9
            reading = depth[row, column]
            lowest = row == lowest_row

            # Neither the robot's body nor floor that is too near for the camera is a hazard.
            if reading < 0 or (reading == 0 and lowest and to_floor < 1.1 * min_range):
                lowest_row, last_flag = lowest_row - lowest, 0
                continue
            if reading == 0:
                near = 0 < to_floor * spread < BLANK_RANGE
                shadow = fx * (NEAR_SHADOW if lowest else FAR_SHADOW)
                if near and (lowest or last_flag) and _starts_hole(depth, row, column, shadow):
                    start = turning_room / max(spread, 0.2)
                    end = max(to_floor, start) + BLANK_THICKNESS / max(spread, 0.2)
                    if lowest:
                        last_x, last_y = x0 + start * dx, y0 + start * dy
                    flag = BLIND_TO_BLANK if lowest else SAW_BLANK
                    _flag_line(flags, last_x, last_y, x0 + end * dx, y0 + end * dy, flag)
                last_flag = 0
                continue

            z = z0 + reading * dz
            tolerance = floor_tolerance(reading * spread)
            is_drop = z < -0.03 - tolerance
            # A ray that ends below the floor shows a gap where it crossed the floor's plane.
            reach = to_floor if is_drop else reading
            if (
                not 0 < reach * spread <= (DROP_RANGE if is_drop else MAX_RANGE)
                or z > height + 0.03
            ):
                last_flag = 0
                continue
            x, y = x0 + reach * dx, y0 + reach * dy
            if lowest and not is_drop:
                _flag_line(flags, x0, y0, x, y, LOOKED_OVER)
            is_top = (
                lowest and z > tolerance and _is_level(depth, row, column, dz, camera[2, 1] / fy)
            )
            if is_top or (lowest and is_drop):
                # Its near edge lies somewhere under the view.
                start = 0.0 if is_drop else reach - UNDER_VIEW / spread
                start = max(start, min(turning_room / spread, reach))
                _flag_line(flags, x0 + start * dx, y0 + start * dy, x, y, BLIND_TO_BLANK)
            if z > tolerance:
                if not has_hit and 0.2 < reach * spread < HIDDEN_RANGE:
                    end = reach + HIDDEN_DEPTH / spread
                    _flag_line(flags, x, y, x0 + end * dx, y0 + end * dy, BEHIND_OBSTACLE)
                has_hit = True
                i, j = int(y / CELL), int(x / CELL)
                hits[i, j] = min(hits[i, j] + 1, 100)
                span[i, j, 0] = min(span[i, j, 0], z)
                span[i, j, 1] = max(span[i, j, 1], z)
                last_flag = 0
                continue

            flag = SAW_DROP if is_drop else SAW_FLOOR
            if flag != last_flag:
                last_x, last_y = x, y
            _flag_line(flags, last_x, last_y, x, y, flag)
            last_flag, last_x, last_y = flag, x, y


@njit(cache=True)
def _in_camera(camera: Array, dx: float, dy: float, dz: float) -> tuple[float, float, float]:
    return (
        camera[0, 0] * dx + camera[1, 0] * dy + camera[2, 0] * dz,
        camera[0, 1] * dx + camera[1, 1] * dy + camera[2, 1] * dz,
        camera[0, 2] * dx + camera[1, 2] * dy + camera[2, 2] * dz,
    )


@njit(cache=True)
def is_seen_through(
    depth: Array, lens: Lens, camera: Array, ground: Array, x: float, y: float, span: Array
) -> bool:
    """Whether some of an obstacle's height is in view, and all of that shows what lies behind."""
    fx, fy, cx, cy = lens
    rows, columns = depth.shape
    dx, dy = x - camera[0, 3], y - camera[1, 3]
    right, down, ahead = _in_camera(camera, dx, dy, -camera[2, 3])
    row = min(max(round(fy * down / max(ahead, 0.1) + cy), 0), rows - 1)
    column = min(max(round(fx * right / max(ahead, 0.1) + cx), 0), columns - 1)
    foot = ground[row, column, 0] + ground[row, column, 1] * math.hypot(dx, dy) - camera[2, 3]
    seen = False
    for share in (0.2, 0.5, 0.8):
        right, down, ahead = _in_camera(
            camera, dx, dy, foot + span[0] + share * (span[1] - span[0])
        )
        if ahead < 0.35:
            continue
        column, row = round(fx * right / ahead + cx), round(fy * down / ahead + cy)
        # The whole cell must be in view: a thin leg may stand anywhere in it.
        half = int(np.ceil(0.6 * CELL * fx / ahead))
        if not (half <= column < columns - half and 1 <= row < rows - 2):
            continue
        behind = ahead + 0.04 + 0.002 * ahead * ahead
        readings = 0
        for i in range(row - 1, row + 3):
            for j in range(column - half, column + half + 1):
                if 0 < depth[i, j] < behind:
                    return False
                readings += depth[i, j] > 0
        seen |= readings > 2 * (2 * half + 1)
    return seen
