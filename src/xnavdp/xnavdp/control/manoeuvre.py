"""Gets the whole body through a tight place, as a driver parks: hybrid A* over poses."""

import heapq
import math

import numpy as np
from numba import njit
from scipy import ndimage

from xnavdp.control.guard import CAREFUL_HIDDEN_MARGIN, MARGIN
from xnavdp.control.reference import STEP_TIME, STEPS
from xnavdp.control.sweep import UNSEEN_INSET, gap_to
from xnavdp.geometry import Array, Pose, arc_lengths, distance_along, points_along, wrap
from xnavdp.perception.grid import BLANK, CELL, FREE, HIDDEN, Grid
from xnavdp.planning.plan import Plan
from xnavdp.robots.description import Robot

AHEAD = 1.0  # how much of the plan one manoeuvre covers
SPEED, TURN_RATE = 0.2, 0.6
MOST_POSES = 4000  # bounds the search, which runs within one tick

_STRIDE, _HEADINGS, _BIN, _BINS = 0.06, 48, 0.04, 72
_TURN = math.tau / _HEADINGS
_METRES_PER_RADIAN = SPEED / TURN_RATE
_REVERSE_PRICE, _CHANGE_PRICE, _CROWDING_PRICE, _GREED = 2.5, 0.06, 4.0, 3.0
_SLACK = 0.005  # for the MPC's errors
_ROOMY, _THERE, _WORTHWHILE, _ASTRAY = 0.14, 0.12, 0.2, 0.7


class Manoeuvre:
    """The pivot's poses [n, 3] in the odometry frame, and the gear that leads to each."""

    def __init__(self, poses: Array, gears: Array, robot: Robot) -> None:
        self._poses, self._gears = poses, gears
        speed = min(max(SPEED, robot.dead_band.speed), robot.limits.speed)
        rate = min(max(TURN_RATE, robot.dead_band.turn_rate), robot.limits.turn_rate)
        self._speeds = np.array([0.0, speed, -min(speed, robot.limits.reverse_speed)])[gears]
        seconds = np.abs(np.diff(poses[:, 2], prepend=poses[0, 2])) / rate
        moving = gears != 0
        seconds[moving] = np.maximum(seconds[moving], _STRIDE / np.abs(self._speeds[moving]))
        self._times, self._next = np.cumsum(seconds), 1

    @classmethod
    def along(cls, plan: Plan, grid: Grid, pivot: Pose, robot: Robot) -> "Manoeuvre | None":
        """None if no way gets on."""
        path, body = pivot.to_local(plan.points), robot.footprint
        done = distance_along(path, np.zeros(2))
        length = min(arc_lengths(path)[-1] - done, AHEAD)
        marks = points_along(path, done + np.linspace(0, length, 6))
        size = (*body.half_size, body.pivot)
        blocked, hidden, unseen = _outlines(grid, pivot)
        way = _search(marks, length, blocked, hidden, unseen, *size, robot.limits.reverse_speed > 0)
        if len(way) < 2:
            return None
        poses = np.column_stack([pivot.to_world(way[:, :2]), way[:, 2] + pivot.yaw])
        return cls(poses, way[:, 3].astype(int), robot)

    def serves(self, plan: Plan) -> bool:
        """Whether `plan`, which may be newer, still passes where the manoeuvre ends."""
        return bool(np.linalg.norm(plan.points - self._poses[-1, :2], axis=1).min() < _ASTRAY)

    def reference(self, pivot: Pose) -> tuple[Array, bool] | None:
        """The MPC's targets as far as the next change of gear, and whether they lie in reverse."""
        poses = np.column_stack([pivot.to_local(self._poses[:, :2]), self._poses[:, 2]])
        poses[:, 2] += wrap(poses[self._next, 2] - pivot.yaw) - poses[self._next, 2]
        scaled = poses * (1, 1, _METRES_PER_RADIAN)
        while True:
            last, move = scaled[self._next - 1], scaled[self._next] - scaled[self._next - 1]
            share = max(-last @ move / (move @ move), 0.0)
            if share < 0.8:
                break
            if self._next == len(poses) - 1:
                return None
            self._next += 1
        reverse = self._gears[self._next :] < 0
        end = self._next + np.argmax(np.append(reverse, ~reverse[0]) != reverse[0])
        times = self._times[:end]
        now = np.interp(self._next - 1 + share, range(end), times)
        later = now + STEP_TIME * np.arange(1, STEPS + 1)
        speeds = np.append(self._speeds[:end], 0.0)[np.searchsorted(times, later)]
        columns = [np.interp(later, times, column) for column in poses[:end].T]
        return np.column_stack([*columns, speeds]), bool(reverse[0])


def _outlines(grid: Grid, pivot: Pose) -> list[Array]:
    """Of what is blocked, hidden and unseen: a body meets the outline first."""
    reach = round(_BINS * _BIN / 2 / CELL) + 4
    x, y = corner = np.maximum((pivot.xy - grid.origin) // CELL - reach, 0).astype(int)
    cells = grid.cells[y : y + 2 * reach, x : x + 2 * reach]
    outlines = []
    for chosen in (cells >= BLANK, cells == HIDDEN, (cells != FREE) & (cells < BLANK)):
        edge = chosen & ~ndimage.binary_erosion(chosen, border_value=1)
        outlines.append(
            pivot.to_local((np.argwhere(edge)[:, ::-1] + corner + 0.5) * CELL + grid.origin)
        )
    return outlines


@njit(cache=True)
def _left_to_go(marks: Array, length: float, x: float, y: float, yaw: float) -> float:
    """By way of the path, so that it leads round a wall's end."""
    best, aim = np.inf, 0
    for index in range(len(marks)):
        beyond = length * (1 - index / (len(marks) - 1))
        metres = 1.3 * math.hypot(marks[index, 0] - x, marks[index, 1] - y) + beyond
        if metres < best:
            best, aim = metres, min(index + 1, len(marks) - 1)
    off = (math.atan2(marks[aim, 1] - y, marks[aim, 0] - x) - yaw + math.pi) % math.tau - math.pi
    return best + _METRES_PER_RADIAN * abs(off) * min(best / 0.3, 1.0)


@njit(cache=True)
def _search(
    marks: Array,
    length: float,
    blocked: Array,
    hidden: Array,
    unseen: Array,
    half_length: float,
    half_width: float,
    pivot: float,
    may_reverse: bool,
) -> Array:
    """Rows of (x, y, yaw, gear) from the origin to the path's end, or as near as it got."""

    def gap(points: Array, x: float, y: float, yaw: float) -> float:
        x, y = x - pivot * math.cos(yaw), y - pivot * math.sin(yaw)
        return gap_to(points, x, y, yaw, half_length, half_width)

    def backs_into_unseen(x: float, y: float, yaw: float) -> bool:
        back = pivot + half_length / 2
        x, y = x - back * math.cos(yaw), y - back * math.sin(yaw)
        return -gap_to(unseen, x, y, yaw, half_length / 2, half_width) > UNSEEN_INSET

    least_gap = min(MARGIN + _SLACK, gap(blocked, 0.0, 0.0, 0.0)) - 1e-6
    least_hidden = min(CAREFUL_HIDDEN_MARGIN + _SLACK, gap(hidden, 0.0, 0.0, 0.0)) - 1e-6
    taken = np.zeros((_BINS, _BINS, _HEADINGS), np.bool_)
    poses, parents = np.zeros((MOST_POSES, 4)), np.zeros(MOST_POSES, np.int64)
    first = _left_to_go(marks, length, 0.0, 0.0, 0.0)
    best, best_left, count = 0, first - _WORTHWHILE, 0
    # Most queued moves are never reached, so each is priced only when it comes up.
    queue = [(0.0, 0.0, -1.0, 0, 0, 0)]
    while len(queue) and count < MOST_POSES and best_left > _THERE:
        rank, spent, unpriced, parent, gear, turn = heapq.heappop(queue)
        x, y, yaw, _ = poses[parent]
        x += gear * _STRIDE * math.cos(yaw + turn * _TURN / 2)
        y += gear * _STRIDE * math.sin(yaw + turn * _TURN / 2)
        yaw += turn * _TURN
        i, j, k = round(y / _BIN) + _BINS // 2, round(x / _BIN) + _BINS // 2, round(yaw / _TURN)
        if not (min(i, j) >= 0 and max(i, j) < _BINS) or taken[i, j, k % _HEADINGS]:
            continue
        if unpriced > 0:
            room, hidden_room = gap(blocked, x, y, yaw), gap(hidden, x, y, yaw)
            if room < least_gap or hidden_room < least_hidden:
                continue
            if gear < 0 and backs_into_unseen(x, y, yaw):
                continue
            crowding = max(_ROOMY - min(room, hidden_room), 0.0) / (_ROOMY - CAREFUL_HIDDEN_MARGIN)
            extra = unpriced * _CROWDING_PRICE * crowding**2
            heapq.heappush(queue, (rank + extra, spent + extra, -1.0, parent, gear, turn))
            continue
        taken[i, j, k % _HEADINGS] = True
        poses[count], parents[count] = (x, y, yaw, float(gear)), parent
        left = _left_to_go(marks, length, x, y, yaw)
        if left < best_left:
            best, best_left = count, left
        for next_gear in range(-1 if may_reverse else 0, 2):
            for next_turn in (-1, 0, 1):
                if next_gear == next_turn == 0:
                    continue
                metres = abs(next_gear) * _STRIDE + abs(next_turn) * _TURN * _METRES_PER_RADIAN / (
                    1 + 2 * abs(next_gear)
                )
                total = spent + metres * (_REVERSE_PRICE if next_gear < 0 else 1.0)
                total += _CHANGE_PRICE * abs(next_gear - gear) * (count > 0)
                heading = yaw + next_turn * _TURN
                ahead_x = x + next_gear * _STRIDE * math.cos(heading)
                ahead_y = y + next_gear * _STRIDE * math.sin(heading)
                rank = total + _GREED * _left_to_go(marks, length, ahead_x, ahead_y, heading)
                heapq.heappush(queue, (rank, total, metres, count, next_gear, next_turn))
        count += 1
    way = [best]
    while way[-1]:
        way.append(parents[way[-1]])
    return poses[np.array(way[::-1])]
