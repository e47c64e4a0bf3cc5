"""What the footprint would sweep if the robot obeyed a command briefly and then braked."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from xnavdp.geometry import STILL, Array, Pose, Velocity
from xnavdp.perception.grid import BLANK, CELL, FREE, HIDDEN, UNSEEN, Grid
from xnavdp.robots.description import Robot

REACTION_TIME = 0.2
_STEP = 0.04
_FIDGET = 0.02
UNSEEN_INSET = 0.03  # so that backing up along its own track does not graze the unseen


class Sweep(NamedTuple):
    gap: float  # the least distance between the footprint and anything blocked
    hidden_gap: float  # the same, for what lies hidden behind an obstacle
    enters_unseen: bool  # with its leading half
    room: float  # from the pivot to either, where the robot comes to rest


class Surroundings:
    """The cells within stopping distance, in the robot's frame."""

    def __init__(self, grid: Grid, pose: Pose, velocity: Velocity, robot: Robot) -> None:
        self._velocity, self._robot = velocity, robot
        self._half_size = robot.footprint.half_size
        speed = abs(velocity.forward) + 0.3
        stopping = speed * (REACTION_TIME + robot.lag + speed / robot.limits.acceleration / 2)
        reach = robot.footprint.turning_radius + stopping + 0.3
        x, y = pose.x - grid.origin[0], pose.y - grid.origin[1]
        points, values = _gather(grid.cells, x, y, pose.yaw, reach)
        self.blocked, self.hidden = points[values >= BLANK], points[values == HIDDEN]
        self._unseen = points[values < BLANK]
        # A walker's body never quite rests; what it would close anyway is no command's fault.
        self.gap, self.hidden_gap = (
            max(braked, gap_to(cells, 0.0, 0.0, 0.0, *self._half_size) - _FIDGET)
            for braked, cells in zip(self.sweep(STILL), (self.blocked, self.hidden), strict=False)
        )

    def sweep(self, command: Velocity, hold: float = REACTION_TIME) -> Sweep:
        robot = self._robot
        response = (robot.lag, robot.limits.acceleration, robot.limits.turn_acceleration)
        poses = _roll_out(*self._velocity, *command, hold, *response, robot.footprint.pivot)
        cells = (self.blocked, self.hidden, self._unseen)
        return Sweep(
            *_inspect(poses, *cells, command.forward, *self._half_size, robot.footprint.pivot)
        )

    def nearest_hidden(self, within: float) -> Array | None:
        distances = np.linalg.norm(self.hidden, axis=1)
        return self.hidden[distances.argmin()] if distances.min(initial=np.inf) < within else None


@njit(cache=True)
def _gather(cells: Array, x: float, y: float, yaw: float, reach: float) -> tuple[Array, Array]:
    """The centres and values of the cells that are not free. Beyond the grid, all is unseen."""
    span = int(reach / CELL)
    points, values = np.empty(((2 * span + 1) ** 2, 2)), np.empty((2 * span + 1) ** 2, np.int8)
    cos, sin, count = math.cos(yaw), math.sin(yaw), 0
    for i in range(int(y / CELL) - span, int(y / CELL) + span + 1):
        for j in range(int(x / CELL) - span, int(x / CELL) + span + 1):
            inside = 0 <= i < cells.shape[0] and 0 <= j < cells.shape[1]
            values[count] = cells[i, j] if inside else UNSEEN
            if values[count] != FREE:
                dx, dy = (j + 0.5) * CELL - x, (i + 0.5) * CELL - y
                points[count] = cos * dx + sin * dy, cos * dy - sin * dx
                count += 1
    return points[:count], values[:count]


@njit(cache=True)
def _roll_out(
    speed: float,
    turn: float,
    wanted_speed: float,
    wanted_turn: float,
    hold: float,
    lag: float,
    acceleration: float,
    turn_acceleration: float,
    pivot: float,
) -> Array:
    gain = 1 - math.exp(-_STEP / max(lag, 1e-6))
    x, y, yaw = pivot, 0.0, 0.0
    poses = [(0.0, 0.0, 0.0)]
    while len(poses) * _STEP <= hold or (abs(speed) + abs(turn) > 0.02 and len(poses) < 2000):
        if len(poses) * _STEP > hold:
            wanted_speed = wanted_turn = 0.0
        most, most_turn = acceleration * _STEP, turn_acceleration * _STEP
        speed += min(max(gain * (wanted_speed - speed), -most), most)
        turn += min(max(gain * (wanted_turn - turn), -most_turn), most_turn)
        yaw += turn * _STEP
        x, y = x + speed * _STEP * math.cos(yaw), y + speed * _STEP * math.sin(yaw)
        poses.append((x - pivot * math.cos(yaw), y - pivot * math.sin(yaw), yaw))
    return np.array(poses)


@njit(cache=True)
def gap_to(
    points: Array, x: float, y: float, yaw: float, half_length: float, half_width: float
) -> float:
    """From a rectangle to the nearest point; negative for one inside it."""
    cos, sin, gap = math.cos(yaw), math.sin(yaw), np.inf
    for index in range(len(points)):
        dx, dy = points[index, 0] - x, points[index, 1] - y
        ahead, aside = abs(cos * dx + sin * dy) - half_length, abs(cos * dy - sin * dx) - half_width
        gap = min(
            gap, math.sqrt(ahead**2 + aside**2) if min(ahead, aside) > 0 else max(ahead, aside)
        )
    return gap


@njit(cache=True)
def _inspect(
    poses: Array,
    blocked: Array,
    hidden: Array,
    unseen: Array,
    speed: float,
    half_length: float,
    half_width: float,
    pivot: float,
) -> tuple[float, float, bool, float]:
    gap, hidden_gap, enters_unseen = np.inf, np.inf, False
    lead = math.copysign(half_length / 2, speed)
    for x, y, yaw in poses:
        gap = min(gap, gap_to(blocked, x, y, yaw, half_length, half_width))
        hidden_gap = min(hidden_gap, gap_to(hidden, x, y, yaw, half_length, half_width))
        if speed and not enters_unseen:
            lead_x, lead_y = x + lead * math.cos(yaw), y + lead * math.sin(yaw)
            inside = -gap_to(unseen, lead_x, lead_y, yaw, half_length / 2, half_width)
            enters_unseen = inside > UNSEEN_INSET
    x, y, yaw = poses[-1]
    x, y = x + pivot * math.cos(yaw), y + pivot * math.sin(yaw)
    room = min(gap_to(blocked, x, y, yaw, 0.0, 0.0), gap_to(hidden, x, y, yaw, 0.0, 0.0))
    return gap, hidden_gap, enters_unseen, room
