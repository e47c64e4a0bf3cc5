"""The built-in simulator: kinematic robots that stop at whatever they touch."""

import math

import numpy as np
from numba import njit

from xnavdp.geometry import STILL, Array, Pose, Velocity, rigid, wrap
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.odometry import Odometry
from xnavdp.sim import motion, raycast, stereo
from xnavdp.sim.interface import Frame, Spawn, State
from xnavdp.sim.people import PERSON_RADIUS, Crowd
from xnavdp.sim.scene import Material
from xnavdp.sim.slots import SlotSimulator

MAX_STEP = 0.05  # short enough that nothing is jumped over


class BuiltinSimulator(SlotSimulator):
    def __init__(self) -> None:
        super().__init__(_SimulatedRobot)


class _SimulatedRobot:
    def __init__(self, spawn: Spawn) -> None:
        self._robot, self._scene, self._pose = spawn.robot, spawn.scene, spawn.start
        # Separate streams, so that how often it renders does not change how it moves.
        self._rng, self._camera_rng = (np.random.default_rng([spawn.seed, k]) for k in (0, 1))
        self._time, self._velocity = 0.0, STILL
        self._odometer = motion.DeadReckoning(spawn.robot.odometry_drift, self._rng)
        radius = spawn.robot.footprint.turning_radius
        self._crowd = Crowd(spawn.scene.walks, spawn.start.xy, radius, self._rng)

    def step(self, command: Velocity, dt: float) -> State:
        steps = math.ceil(dt / MAX_STEP)
        touches = [self._move(command, dt / steps) for _ in range(steps)]
        self._time += dt
        roll, pitch, yaw, _ = motion.sway(self._robot, self._time, self._velocity)
        roll_error, pitch_error = self._rng.normal(0, motion.ATTITUDE_NOISE, 2)
        believed = self._odometer.pose._replace(yaw=wrap(self._odometer.pose.yaw + yaw))
        odometry = Odometry(
            self._time, believed, self._velocity, roll + roll_error, pitch + pitch_error
        )
        people = self._crowd.positions.copy()
        return State(odometry, self._pose, self._velocity, any(touches), people)

    def render(self, width: int, color: bool) -> Frame:
        robot, pose = self._robot, self._pose
        roll, pitch, yaw, bob = motion.sway(robot, self._time, self._velocity)
        base = rigid((pose.x, pose.y, robot.base_height + bob), roll, pitch, pose.yaw + yaw)
        lens = Intrinsics.of(robot.camera, width)
        camera = base @ robot.camera.mount
        depth, material, face = raycast.cast(self._scene, self._crowd.positions, camera, lens)
        depth = stereo.spoil(depth, lens.fx, robot.camera, self._camera_rng)
        depth[material == Material.DEPTHLESS.value] = 0
        return Frame(depth, raycast.shade(material, face) if color else None, lens)

    def _move(self, command: Velocity, dt: float) -> bool:
        """Advance, unless that would touch something. Returns whether it would."""
        self._crowd.step(self._pose.xy, dt)
        self._velocity = motion.respond(self._robot, self._velocity, command, dt)
        distance, turn = self._velocity.forward * dt, self._velocity.turn * dt
        aside = -self._robot.footprint.pivot * turn
        ahead = self._pose.advanced(distance, turn, aside)
        if self._touches(ahead):
            self._velocity = STILL
            return True
        self._pose = ahead
        self._odometer.advance(distance, turn, aside)
        return False

    def _touches(self, pose: Pose) -> bool:
        scene, body = self._scene, self._robot.footprint
        size = (*body.half_size, self._robot.height)
        return _touches(scene.bottom, scene.floor, scene.cell, self._crowd.positions, *pose, size)


@njit(cache=True)
def _touches(
    bottom: Array,
    floor: Array,
    cell: float,
    people: Array,
    x: float,
    y: float,
    yaw: float,
    size: tuple[float, float, float],
) -> bool:
    """Cells count as discs. Any part of the footprint over a drop is contact too."""
    half_length, half_width, height = size
    cos, sin = math.cos(yaw), math.sin(yaw)

    def gap(px: float, py: float) -> float:
        ahead, aside = cos * (px - x) + sin * (py - y), cos * (py - y) - sin * (px - x)
        return math.hypot(max(abs(ahead) - half_length, 0.0), max(abs(aside) - half_width, 0.0))

    for person in range(len(people)):
        if gap(people[person, 0], people[person, 1]) < PERSON_RADIUS:
            return True
    reach = int(math.hypot(half_length, half_width) / cell) + 2
    row, column = int(y / cell), int(x / cell)
    for i in range(max(row - reach, 0), min(row + reach + 1, floor.shape[0])):
        for j in range(max(column - reach, 0), min(column + reach + 1, floor.shape[1])):
            blocked = bottom[i, j] < height or floor[i, j] < 0
            if blocked and gap((j + 0.5) * cell, (i + 0.5) * cell) < cell / 2:
                return True
    return False
