"""Shortest paths at any angle on a grid, by the fast marching method.

Grids are [y, x]. Points are (x, y) in cells, with whole numbers at cell centres.
"""

import math

import numpy as np
from numba import njit

from xnavdp.geometry import Array

_SEED_RADIUS = 2


@njit(cache=True, nogil=True, error_model="numpy")
def march(cost: Array, x: float, y: float, limit: float = np.inf) -> Array:
    """The least sum of `cost` from (x, y) to each cell; infinite for the outer ring.

    `cost` is the price of crossing each cell. Cells dearer than `limit` are not expanded.
    A source beyond the grid reaches its edge in a straight line, at the lowest price.
    """
    rows, columns = cost.shape
    total = np.full((rows, columns), np.inf)
    settled = cost == np.inf
    settled[0, :] = settled[-1, :] = settled[:, 0] = settled[:, -1] = True

    # The front is a ring of buckets, each a linked list: three times as fast as a heap, and the
    # order within a bucket this narrow changes totals by well under 1%.
    cheapest, dearest = np.inf, 0.0
    for price in cost.flat:
        if price < np.inf:
            cheapest, dearest = min(cheapest, price), max(dearest, price)
    per_cost = 3 / cheapest
    widest = 2 * (_SEED_RADIUS + 1) * dearest + (rows + columns) * cheapest
    last_slot = 2 ** math.ceil(math.log2(widest * per_cost + 2)) - 1  # a mask beats a division
    heads = np.full(last_slot + 1, -1, np.int32)
    entries = np.empty((4 * cost.size, 3), np.int32)  # row, column, next entry
    added = taken = bucket = 0

    def enqueue(entry: int, i: int, j: int, earliest: int) -> None:
        slot = max(int(total[i, j] * per_cost), earliest) & last_slot
        entries[entry, 0], entries[entry, 1], entries[entry, 2] = i, j, heads[slot]
        heads[slot] = entry

    if 0 <= x <= columns - 1 and 0 <= y <= rows - 1:
        # Exact distances around the source keep the front round.
        row, column = round(y), round(x)
        for i in range(max(row - _SEED_RADIUS, 0), min(row + _SEED_RADIUS + 1, rows)):
            for j in range(max(column - _SEED_RADIUS, 0), min(column + _SEED_RADIUS + 1, columns)):
                if not settled[i, j]:
                    total[i, j] = math.hypot(j - x, i - y) * cost[i, j]
                    enqueue(added, i, j, bucket)
                    added += 1
    else:
        bucket = int(math.hypot(x - min(max(x, 0), columns), y - min(max(y, 0), rows)) * 3)
        for i in range(1, rows - 1):
            for j in range(1, columns - 1, 1 if i in (1, rows - 2) else columns - 3):
                if not settled[i, j]:
                    total[i, j] = math.hypot(j - x, i - y) * cheapest
                    enqueue(added, i, j, bucket)
                    added += 1

    while taken < added and bucket < limit * per_cost:
        slot = bucket & last_slot
        entry = heads[slot]
        if entry < 0:
            bucket += 1
            continue
        row, column, heads[slot] = entries[entry, 0], entries[entry, 1], entries[entry, 2]
        taken += 1
        if settled[row, column]:
            continue
        settled[row, column] = True
        for di, dj in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            i, j = row + di, column + dj
            if settled[i, j]:
                continue
            a = min(total[i - 1, j], total[i + 1, j])
            b = min(total[i, j - 1], total[i, j + 1])
            if abs(a - b) >= cost[i, j]:
                arrival = min(a, b) + cost[i, j]
            else:
                arrival = (a + b + math.sqrt(2 * cost[i, j] ** 2 - (a - b) ** 2)) / 2
            if arrival < total[i, j]:
                total[i, j] = arrival
                enqueue(added, i, j, bucket)
                added += 1
    return total


@njit(cache=True)
def descend(total: Array, x: float, y: float) -> Array:
    """The path [n, 2] from a reached point down to the source's cell, in half-cell steps."""
    path = [(x, y)]
    for _ in range(total.size):
        i, j = round(y), round(x)
        left, right, below, above = (
            total[i, j - 1],
            total[i, j + 1],
            total[i - 1, j],
            total[i + 1, j],
        )
        fall_x = max(total[i, j] - min(left, right), 0.0) * (-1 if left < right else 1)
        fall_y = max(total[i, j] - min(below, above), 0.0) * (-1 if below < above else 1)
        fall = math.hypot(fall_x, fall_y)
        if not 0 < fall < np.inf:
            break
        ahead_x, ahead_y = x + 0.5 * fall_x / fall, y + 0.5 * fall_y / fall
        if total[round(ahead_y), round(ahead_x)] > total[i, j]:
            # The diagonal is walled off: leave by the steeper side.
            steep_x = abs(fall_x) > abs(fall_y)
            ahead_x, ahead_y = (ahead_x, y) if steep_x else (x, ahead_y)
        x, y = ahead_x, ahead_y
        path.append((x, y))
    return np.array(path)
