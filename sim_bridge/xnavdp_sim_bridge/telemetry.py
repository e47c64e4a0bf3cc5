"""What a physics engine's robot reports: odometry that drifts, depth with noise, and the truth."""

import math

import numpy as np

from xnavdp.geometry import STILL, Array, Pose, wrap
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.odometry import Odometry
from xnavdp.robots.unitree import Speedometer
from xnavdp.sim import motion, stereo
from xnavdp.sim.interface import Frame, Spawn, State
from xnavdp.sim.people import Crowd
from xnavdp_sim_bridge.locomotion import PERIOD

SETTLING_TIME = 0.8  # before a walker begins to hold its place
FALLEN_TILT = math.radians(50)
FALLEN_DROP = 0.15  # below the height at which it stands


class Telemetry:
    """For one episode, which it begins upright at the spawn's start."""

    def __init__(self, spawn: Spawn) -> None:
        self._robot, self.pose, self.time = spawn.robot, spawn.start, 0.0
        self._rng, self._camera_rng = (np.random.default_rng([spawn.seed, k]) for k in (0, 1))
        radius = spawn.robot.footprint.turning_radius
        self.crowd = Crowd(spawn.scene.walks, spawn.start.xy, radius, self._rng)
        self._speedometer, self._velocity = Speedometer(), STILL
        self._odometer = motion.DeadReckoning(spawn.robot.odometry_drift, self._rng)
        self._height, self._up, self._touched = spawn.robot.base_height, np.eye(3)[2], False

    def note_posture(self, height: float, rotation: Array) -> None:
        self._height, self._up = height, rotation[2].copy()

    def note_period(self, position: Array, rotation: Array, touching: bool) -> None:
        """Where the base is after another `PERIOD`. The people then take their next step."""
        before, (x, y, height) = self.pose, position.tolist()
        self.time += PERIOD
        self.pose = Pose(x, y, math.atan2(rotation[1, 0], rotation[0, 0]))
        turn = wrap(self.pose.yaw - before.yaw)
        ahead, aside = before._replace(yaw=before.yaw + turn / 2).to_local(self.pose.xy).tolist()
        self._odometer.advance(ahead, turn, aside)
        self._velocity = self._speedometer.add(self.pose, self.time)
        self._touched |= touching
        self.note_posture(height, rotation)
        self.crowd.step(self.pose.xy, PERIOD)

    def state(self) -> State:
        """It is touching if it has at any time since the last one."""
        lean_x, lean_y, upright = self._up.tolist()
        errors = self._rng.normal(0, motion.ATTITUDE_NOISE, 2)
        roll, pitch = errors + (math.atan2(lean_y, upright), -math.asin(lean_x))  # noqa: RUF005
        odometry = Odometry(self.time, self._odometer.pose, self._velocity, roll, pitch)
        sunk = self._robot.base_height - self._height
        fallen = bool(upright < math.cos(FALLEN_TILT) or sunk > FALLEN_DROP)
        touching, self._touched = self._touched or fallen, False
        people = self.crowd.positions.copy()
        return State(odometry, self.pose, self._velocity, touching, people, fallen)

    def frame(self, depth: Array, color: Array | None, lens: Intrinsics) -> Frame:
        spoilt = stereo.spoil(depth, lens.fx, self._robot.camera, self._camera_rng)
        return Frame(spoilt, color, lens)


class Metronome:
    """Turns steps of any length into whole periods, and carries the rest over."""

    def __init__(self) -> None:
        self._owed = 0.0

    def periods(self, dt: float) -> range:
        count = round((self._owed + dt) / PERIOD)
        self._owed += dt - count * PERIOD
        return range(count)
