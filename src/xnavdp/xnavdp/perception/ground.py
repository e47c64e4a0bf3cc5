"""Follows the ground up each column of a depth image, so that a ramp is floor and a step is not.

Heights count from the floor under the robot, and ranges run level from the camera.
"""

import math

import numpy as np
from numba import njit

from xnavdp.geometry import Array

Lens = tuple[float, float, float, float]  # fx, fy, cx, cy

MAX_RANGE = 5.0
MAX_SLOPE = math.tan(math.radians(7))
MAX_CROUCH, MAX_STRETCH = 0.08, 0.05

_HEIGHT_MEMORY, _SLOPE_MEMORY = 0.3, 0.8  # metres over which each estimate settles
_KNOT_SPACING = 0.15
_RAMP_SAMPLE, _LEAST_RAMP, _LEAST_RISE = 0.3, 0.03, 0.02


@njit(cache=True)
def floor_tolerance(distance: float) -> float:
    """How far from the ground the floor may appear, given depth noise and a little tilt."""
    return 0.03 + 0.016 * distance


def floor_level(depth: Array, lens: Lens, camera: Array) -> float | None:
    """The height at which the nearest floor appears: legs crouch by more than the tolerance."""
    fx, fy, cx, cy = lens
    rows, columns = np.ogrid[len(depth) * 9 // 10 : len(depth), : depth.shape[1]]
    rises = camera[2, 0] * (columns - cx) / fx + camera[2, 1] * (rows - cy) / fy + camera[2, 2]
    heights = camera[2, 3] + depth[rows, columns] * rises
    floor = np.sort(heights[(heights > -MAX_STRETCH) & (heights < MAX_CROUCH)])
    # A low quantile, because the foot of a wall lies in this band too.
    return float(floor[len(floor) // 4]) if len(floor) > heights.size / 4 else None


@njit(cache=True)
def trace_ground(depth: Array, lens: Lens, camera: Array, base: Array) -> Array:
    """For each pixel, the (level, slope) of the ground's line: height = level + slope * range.

    `camera` and `base` are 4x4 poses in one levelled frame.
    """
    fx, fy, cx, cy = lens
    rows, columns = depth.shape
    lines = np.zeros((rows, columns, 2), np.float32)
    ranges, heights, on_wheels = np.empty(rows), np.empty(rows), np.empty(rows)
    lean_x = min(max(-base[0, 2], -MAX_SLOPE), MAX_SLOPE)
    lean_y = min(max(-base[1, 2], -MAX_SLOPE), MAX_SLOPE)
    x0, y0 = camera[0, 3] - base[0, 3], camera[1, 3] - base[1, 3]
    for column in range(columns):
        right = (column - cx) / fx
        for index in range(rows):
            row = rows - 1 - index
            down, reading = (row - cy) / fy, max(depth[row, column], 0.0)
            dx = reading * (camera[0, 0] * right + camera[0, 1] * down + camera[0, 2])
            dy = reading * (camera[1, 0] * right + camera[1, 1] * down + camera[1, 2])
            dz = reading * (camera[2, 0] * right + camera[2, 1] * down + camera[2, 2])
            ranges[index], heights[index] = math.sqrt(dx * dx + dy * dy), camera[2, 3] + dz
            on_wheels[index] = lean_x * (x0 + dx) + lean_y * (y0 + dy)
        _follow(ranges, heights, on_wheels, lines[::-1, column])
    return lines


@njit(cache=True)
def _follow(ranges: Array, heights: Array, on_wheels: Array, lines: Array) -> None:
    """One column, from the bottom up. A range of 0 is no reading."""
    knots, count = np.zeros((len(ranges) + 1, 2)), 1  # the (range, height) of the ground so far
    slope = errors = readings = 0.0
    for index in range(len(ranges)):
        distance, height = ranges[index], heights[index]
        reached, ground = knots[count - 1, 0], knots[count - 1, 1]
        lines[index, 0], lines[index, 1] = ground - slope * reached, slope
        if not 0 < distance <= MAX_RANGE:
            continue
        run = distance - reached
        error = height - ground - slope * run
        if count == 1:
            ground, first_slope = _first_ground(ranges[index:], heights[index:], on_wheels[index])
            lines[index, 0], lines[index, 1] = ground - first_slope * distance, first_slope
            if abs(height - ground) <= floor_tolerance(distance):
                knots[1, 0], knots[1, 1], slope, count = distance, ground, first_slope, 2
        elif run < -_KNOT_SPACING:
            # It hangs over floor that was seen beneath it.
            beyond = np.searchsorted(knots[:count, 0], distance)
            share = min(distance / knots[beyond, 0], 1.0)
            lines[index, 0], lines[index, 1] = share * knots[beyond, 1], 0.0
        elif abs(error) <= floor_tolerance(distance):
            errors, readings = errors + error, readings + 1
            # Only new ground covered lets the estimate climb, so it cannot creep up a wall.
            if run >= _KNOT_SPACING:
                rate = slope + errors / readings / (run + _HEIGHT_MEMORY)
                rate = min(max(rate, -MAX_SLOPE), MAX_SLOPE)
                knots[count, 0], knots[count, 1] = distance, ground + rate * run
                slope += (rate - slope) * run / (run + _SLOPE_MEMORY)
                count, errors, readings = count + 1, 0.0, 0.0


@njit(cache=True)
def _first_ground(ranges: Array, heights: Array, on_wheels: float) -> tuple[float, float]:
    """The ground's height and slope at a column's first reading.

    Under the view, the floor may have run level, or as the base leans, or have begun a ramp. The
    flat top of a low box is none of these.
    """
    distance, height, slope = ranges[0], heights[0], 0.0
    for index in range(1, len(ranges)):
        run, rise = ranges[index] - distance, heights[index] - height
        if ranges[index] and abs(rise) > MAX_SLOPE * max(run, 0.0) + 0.01:
            break
        if run >= _RAMP_SAMPLE:
            slope = min(max(rise / run, -MAX_SLOPE), MAX_SLOPE)
            break
    if abs(slope) < _LEAST_RAMP or height * math.copysign(1, slope) < _LEAST_RISE:
        slope = 0.0
    on_ramp = slope * distance
    return min(max(height, min(0.0, on_wheels, on_ramp)), max(0.0, on_wheels, on_ramp)), slope
