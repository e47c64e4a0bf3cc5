"""What the compact policy sees. Any change here means raising `OBSERVATION_VERSION`.

The memory is resampled around the robot in bearings and rings: fine nearby, where centimetres
decide, and coarse far away, where only the layout matters.
"""

import math

import numpy as np
from numba import njit
from scipy import ndimage

from xnavdp.geometry import Array, Pose
from xnavdp.perception.grid import CELL, FREE, HIDDEN, Grid
from xnavdp.planning.costmap import STEP, within_horizon
from xnavdp.planning.situation import Situation
from xnavdp.policy.arrays import Numbers
from xnavdp.policy.paths import MAX_LENGTH
from xnavdp.robots.description import Robot

Observations = dict[str, Numbers]  # each [states, ...]

OBSERVATION_VERSION = 1

BEARINGS = 64  # anticlockwise from straight ahead
RINGS = 20
FEATURES = 2 * RINGS + 4
BODY_FEATURES = 7
SIZE_CENTRE, SIZE_SPREAD = (0.6, 0.5, 0.9), (0.3, 0.25, 0.6)
GROUND_LAYERS, STATUS_FEATURES = 4, 5

_RING_EDGES = np.geomspace(0.6, 9.6, RINGS + 1) - 0.4
_NEAR, _FAR = 2.0, 9.2
_RUN = 6.0
_RUN_MARGINS = (0.05, 0.2)
_REACH = round(MAX_LENGTH / STEP)
_GROUND_POINTS = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].T * STEP  # [y, x, 2]


def for_actor(situation: Situation) -> dict[str, Array]:
    return {
        "view": polar_view(situation.grid, situation.pose, situation.robot),
        "body": body_vector(situation.robot),
        "goal": within_horizon(situation.goal).astype(np.float32),
    }


def for_critic(situation: Situation) -> dict[str, Array]:
    """What twin Q sees besides: the ground within a path's reach, and how the trip stands.

    The ground's layers are the clearance from obstacles and from blind corners, whether the floor
    was seen, and how much nearer the goal each place is, going around what is in memory.
    """
    costmap, grid = situation.costmap, situation.grid
    middle = len(costmap.cost) // 2
    near = np.s_[middle - _REACH : middle + _REACH + 1, middle - _REACH : middle + _REACH + 1]
    to_goal = costmap.costs_from(situation.goal)
    gain = to_goal[middle, middle] - to_goal[near]
    cells = (situation.pose.to_world(_GROUND_POINTS) - grid.origin) / CELL
    values = grid.cells[cells[..., 1].astype(int), cells[..., 0].astype(int)]
    visible = values != HIDDEN
    visible[[0, -1], 0] = False  # out of any path's reach; the transform needs something to find
    ground = [
        costmap.clearance[near],
        np.minimum(ndimage.distance_transform_edt(visible) * STEP, 1),
        values == FREE,
        (1 + gain / (np.abs(gain) + MAX_LENGTH)) / 2,
    ]
    distances = np.minimum([np.linalg.norm(situation.goal), to_goal[middle, middle]], 100)
    status = [
        *situation.velocity,
        *np.log1p(distances) - 2,
        4 * costmap.clearance[middle, middle] - 2,
    ]
    return {
        "ground": np.rint(np.stack(ground) * 255).astype(np.uint8),
        "status": np.clip(status, -3, 3).astype(np.float32),
    }


def body_vector(robot: Robot) -> Array:
    """The embodiment, scaled to about -1 to 1.

    Limits and lag are clipped to the range trained on; the footprint never is.
    """
    size = np.array([robot.footprint.length, robot.footprint.width, robot.height])
    limits = robot.limits
    response = np.array([limits.speed, limits.turn_rate, limits.acceleration, robot.lag])
    return np.concatenate(
        [
            (size - SIZE_CENTRE) / SIZE_SPREAD,
            np.clip((response - (1.15, 1.25, 1.5, 0.2)) / (0.85, 0.75, 1.0, 0.2), -1, 1),
        ]
    ).astype(np.float32)


def polar_view(grid: Grid, pose: Pose, robot: Robot) -> Array:
    """uint8 [BEARINGS, FEATURES].

    Per bearing: whether each ring is blocked; the share of each ring seen free; the range to the
    nearest obstacle on two scales; and how far the body could run straight, with two margins.
    """
    view = np.zeros((BEARINGS, FEATURES), np.float32)
    _add_obstacles(view, pose.to_local(grid.blocked_points), robot.footprint.width / 2)
    _add_free_floor(view, grid.cells, pose.x - grid.origin[0], pose.y - grid.origin[1], pose.yaw)
    return np.rint(view * 255).astype(np.uint8)


@njit(cache=True)
def _add_obstacles(view: Array, points: Array, half_width: float) -> None:
    sector = math.tau / BEARINGS
    cos, sin = np.cos(np.arange(BEARINGS) * sector), np.sin(np.arange(BEARINGS) * sector)
    ranges = view[:, 2 * RINGS :]
    ranges[:] = 1.0
    for x, y in points:
        distance = math.hypot(x, y)
        if distance >= _FAR:
            continue
        angle = math.atan2(y, x) / sector
        # Close by, one cell covers several bearings.
        spread = CELL / 2 / max(distance, 0.2) / sector
        ring = max(int(np.searchsorted(_RING_EDGES, distance)) - 1, 0)
        for turn in range(round(angle - spread), round(angle + spread) + 1):
            bearing = turn % BEARINGS
            view[bearing, ring] = 1.0
            ranges[bearing, 0] = min(ranges[bearing, 0], distance / _NEAR)
            ranges[bearing, 1] = min(ranges[bearing, 1], distance / _FAR)
        for slot, margin in enumerate(_RUN_MARGINS):
            radius = half_width + margin
            spread = math.asin(min(radius / max(distance, 1e-6), 1.0)) / sector
            for turn in range(math.ceil(angle - spread), math.floor(angle + spread) + 1):
                bearing = turn % BEARINGS
                aside = y * cos[bearing] - x * sin[bearing]
                run = x * cos[bearing] + y * sin[bearing] - math.sqrt(max(radius**2 - aside**2, 0))
                share = math.sqrt(max(run, 0.0) / _RUN)
                ranges[bearing, 2 + slot] = min(ranges[bearing, 2 + slot], share)


@njit(cache=True)
def _add_free_floor(view: Array, cells: Array, x: float, y: float, yaw: float) -> None:
    for bearing in range(BEARINGS):
        for offset in (-0.25, 0.25):
            angle = yaw + (bearing + offset) * math.tau / BEARINGS
            cos, sin = math.cos(angle), math.sin(angle)
            for ring in range(RINGS):
                inner, outer = _RING_EDGES[ring], _RING_EDGES[ring + 1]
                for share in (0.125, 0.375, 0.625, 0.875):
                    distance = inner + share * (outer - inner)
                    i, j = int((y + distance * sin) / CELL), int((x + distance * cos) / CELL)
                    if 0 <= i < cells.shape[0] and 0 <= j < cells.shape[1] and cells[i, j] == FREE:
                        view[bearing, RINGS + ring] += 0.125
