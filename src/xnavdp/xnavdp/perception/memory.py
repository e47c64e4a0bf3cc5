"""A window of floor that moves with the robot and tells free, blocked and unseen apart."""

import math

import numpy as np
from numba import njit

from xnavdp.errors import Refusal
from xnavdp.geometry import Array
from xnavdp.perception import evidence
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.evidence import is_seen_through, sight
from xnavdp.perception.grid import BLANK, CELL, DROP, FREE, HIDDEN, OBSTACLE, UNSEEN, Grid, shift
from xnavdp.perception.ground import MAX_RANGE, Lens, floor_level, floor_tolerance, trace_ground
from xnavdp.perception.odometry import Odometry
from xnavdp.perception.own_body import mask_own_body
from xnavdp.perception.passers import Passers
from xnavdp.perception.smoothing import smoothed
from xnavdp.robots.description import Robot

SIZE = 400
SHIFT = 20  # the window moves in whole metres
WORKING_WIDTH = 160  # wider images are thinned to about this: 3 cm between rays at 2.5 m

# The layers of `_belief`: whether floor was seen, counts of evidence for each hazard, and
# whether the cell has been hidden (1) or looked over (-1).
_FLOOR, _OBSTACLE, _DROP, _BLANK, _HIDDEN = range(5)
_BELIEVED, _CERTAIN = 2, 4
_LOW, _NEAR = 0.1, 2.0
_FILLS_VIEW = 0.9
_EMPTY_SPAN = (np.inf, -np.inf)


class LocalMemory:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._crouch = 0.0
        self._corner = np.zeros(2, np.int64)
        self._cells = np.empty((SIZE, SIZE), np.int8)
        self._belief = np.empty((SIZE, SIZE, 5), np.int8)
        self._span = np.empty((SIZE, SIZE, 2), np.float32)
        self.clear()

    def clear(self) -> None:
        self._passers = Passers(self._robot.footprint)
        for layer, empty in self._layers():
            layer[:] = empty

    def update(
        self, depth: Array, intrinsics: Intrinsics, mount: Array, odometry: Odometry
    ) -> Grid:
        """Add a frame (metres, 0 for a hole) taken by a camera at `mount` on the base."""
        self.check_above_floor(mount, odometry)
        self._follow(odometry.pose.xy)
        origin = self._corner * CELL
        stride = max(intrinsics.width // WORKING_WIDTH, 1)
        depth = smoothed(np.ascontiguousarray(depth[::stride, ::stride], np.float32))
        lens = intrinsics.strided(stride)[2:]
        base = odometry.base_transform(self._robot.base_height)
        base[:2, 3] -= origin
        camera, body = base @ mount, self._robot.footprint
        mask_own_body(depth, lens, mount, *body.half_size, -base[2, 3])
        if self._robot.embodiment != "wheeled":
            self._crouch = floor_level(depth, lens, camera) or self._crouch
            camera[2, 3] -= self._crouch
        view = (depth, lens, camera, trace_ground(depth, lens, camera, base))

        hits, flags = np.zeros((2, SIZE, SIZE), np.int8)
        turning_room = max(body.turning_radius + 0.15 - mount[0, 3], 0.0)
        # A camera mounted higher than the robot's file says still has to fit.
        height = max(self._robot.height, self._robot.base_height + mount[2, 3])
        min_range = self._robot.camera.min_range
        sight(*view, height, turning_room, min_range, hits, self._span, flags)
        self._passers.notice(
            self._cells,
            self._belief[..., _FLOOR],
            hits,
            self._span,
            origin,
            odometry.pose,
            odometry.stamp,
        )
        _weigh(*view, hits, flags, self._span, self._belief, self._cells)
        x, y = odometry.pose.xy - origin
        _tread(x, y, odometry.pose.yaw, *body.half_size, self._belief, self._cells)
        cells = self._cells.copy()
        self._passers.hide_lanes(cells, flags, origin, odometry.pose, odometry.stamp)
        return Grid(cells, (float(origin[0]), float(origin[1])), odometry.stamp)

    def explains_blindness(self, lens: Intrinsics, mount: Array, odometry: Odometry) -> bool:
        """Whether something remembered fills the view, so that an image of holes is no surprise."""
        camera = odometry.base_transform(self._robot.base_height) @ mount
        sides = (np.linspace(0.15, 0.85, 8) * lens.width - lens.cx) / lens.fx
        rays = camera[:2, 2] + sides[:, None] * camera[:2, 0]
        points = camera[:2, 3] + np.arange(0, _FILLS_VIEW, CELL / 2)[:, None, None] * rays
        columns, rows = np.clip(points // CELL - self._corner, 0, SIZE - 1).astype(int).T
        return bool((self._cells[rows, columns] >= BLANK).any(axis=1).all())

    def check_above_floor(self, mount: Array, odometry: Odometry) -> None:
        """The kernels do not check their indices; this keeps every ray inside the window."""
        height = odometry.base_transform(self._robot.base_height)[2] @ mount[:, 3]
        if not (np.linalg.norm(mount[:3, 3]) < 2.5 and height > 0.02):
            x, y, z = mount[:3, 3]
            raise Refusal(
                f"the camera, at ({x:.2f}, {y:.2f}, {z:.2f}) on the base, "
                "is not above the floor and within 2.5 m of the base"
            )

    def _layers(self) -> list[tuple[Array, object]]:
        return [(self._cells, UNSEEN), (self._belief, 0), (self._span, _EMPTY_SPAN)]

    def _follow(self, position: Array) -> None:
        off_centre = position / CELL - SIZE / 2 - self._corner
        if np.abs(off_centre).max() < SHIFT:
            return
        dx, dy = (round(cells / SHIFT) * SHIFT for cells in off_centre)
        self._corner += (dx, dy)
        for layer, empty in self._layers():
            shift(layer, dx, dy, empty)


@njit(cache=True)
def _state(belief: Array, i: int, j: int) -> int:
    if belief[i, j, _OBSTACLE] >= _BELIEVED:
        return OBSTACLE
    if belief[i, j, _DROP] >= _BELIEVED:
        return DROP
    if belief[i, j, _BLANK] >= (_CERTAIN if belief[i, j, _FLOOR] else _BELIEVED):
        return BLANK
    if belief[i, j, _FLOOR]:
        return FREE
    return HIDDEN if belief[i, j, _HIDDEN] > 0 else UNSEEN


@njit(cache=True)
def _weigh(
    depth: Array,
    lens: Lens,
    camera: Array,
    ground: Array,
    hits: Array,
    flags: Array,
    span: Array,
    belief: Array,
    cells: Array,
) -> None:
    """Add one frame's sightings to the belief about each cell in range."""
    reach = int(MAX_RANGE / CELL) + 2
    row, column = int(camera[1, 3] / CELL), int(camera[0, 3] / CELL)
    for i in range(row - reach, row + reach):
        for j in range(column - reach, column + reach):
            flag, obstacle = flags[i, j], belief[i, j, _OBSTACLE]
            if not (flag or obstacle or hits[i, j]):
                continue
            x, y = (j + 0.5) * CELL, (i + 0.5) * CELL
            if hits[i, j]:
                obstacle = min(obstacle + min(hits[i, j], _BELIEVED), _CERTAIN)
            elif obstacle and is_seen_through(depth, lens, camera, ground, x, y, span[i, j]):
                obstacle = max(obstacle - _BELIEVED, 0)
            elif obstacle and flag & evidence.SAW_FLOOR:
                # Too low to be seen through, yet high enough to have shown from this near.
                distance = math.hypot(x - camera[0, 3], y - camera[1, 3])
                obstacle -= distance < _NEAR and floor_tolerance(distance) < span[i, j, 1] < _LOW
            if not obstacle:
                span[i, j, 0], span[i, j, 1] = _EMPTY_SPAN
            belief[i, j, _OBSTACLE] = obstacle

            if flag & evidence.SAW_DROP:
                belief[i, j, _DROP] = min(belief[i, j, _DROP] + _BELIEVED, _CERTAIN)
            elif flag & evidence.SAW_FLOOR:
                belief[i, j, _DROP] = max(belief[i, j, _DROP] - 1, 0)
                belief[i, j, _FLOOR], belief[i, j, _BLANK] = 1, 0
            elif flag & evidence.SAW_BLANK or (
                flag & evidence.BLIND_TO_BLANK and not belief[i, j, _FLOOR]
            ):
                belief[i, j, _BLANK] = min(belief[i, j, _BLANK] + 1, _CERTAIN)
            elif flag & evidence.LOOKED_OVER:
                belief[i, j, _BLANK] = max(belief[i, j, _BLANK] - 1, 0)
            if flag & evidence.BEHIND_OBSTACLE:
                belief[i, j, _HIDDEN] = belief[i, j, _HIDDEN] or 1
            elif flag & evidence.LOOKED_OVER:
                belief[i, j, _HIDDEN] = -1
            cells[i, j] = _state(belief, i, j)


@njit(cache=True)
def _tread(
    x: float,
    y: float,
    yaw: float,
    half_length: float,
    half_width: float,
    belief: Array,
    cells: Array,
) -> None:
    """The floor under the robot bears it, and nothing stands where the robot does."""
    reach = int(math.hypot(half_length, half_width) / CELL) + 1
    cos, sin = math.cos(yaw), math.sin(yaw)
    for i in range(int(y / CELL) - reach, int(y / CELL) + reach + 1):
        for j in range(int(x / CELL) - reach, int(x / CELL) + reach + 1):
            dx, dy = (j + 0.5) * CELL - x, (i + 0.5) * CELL - y
            inside = min(
                half_length - abs(cos * dx + sin * dy), half_width - abs(cos * dy - sin * dx)
            )
            if inside > CELL:
                belief[i, j] = 0
            if inside > 0:
                belief[i, j, _FLOOR] = 1
                cells[i, j] = _state(belief, i, j)
