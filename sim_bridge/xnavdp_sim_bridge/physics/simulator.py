"""MuJoCo behind the simulator interface. Each slot is a model of its own."""

import math
from pathlib import Path

import mujoco
import numpy as np

from xnavdp.geometry import STILL, Pose, Velocity, wrap
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.odometry import Odometry
from xnavdp.robots.unitree import Speedometer
from xnavdp.sim import motion, stereo
from xnavdp.sim.interface import Frame, Spawn, State
from xnavdp.sim.people import Crowd
from xnavdp.sim.slots import SlotSimulator
from xnavdp_sim_bridge.locomotion import PERIOD
from xnavdp_sim_bridge.physics import world
from xnavdp_sim_bridge.physics.bodies import make_body
from xnavdp_sim_bridge.physics.camera import Renderer, add_camera

SUBSTEPS = 4
SETTLING_TIME = 0.8  # before a walker begins to hold its place
FALLEN_TILT = math.radians(50)
FALLEN_DROP = 0.15  # below the height at which it stands


class MujocoSimulator(SlotSimulator):
    def __init__(self, locomotion: Path | None = None) -> None:
        super().__init__(lambda spawn: _PhysicalRobot(spawn, locomotion))


class _PhysicalRobot:
    def __init__(self, spawn: Spawn, locomotion: Path | None) -> None:
        self._robot, self._scene, start = spawn.robot, spawn.scene, spawn.start
        self._body = make_body(spawn.robot, locomotion)
        spec = self._body.spec
        spec.option.timestep = PERIOD / SUBSTEPS
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        add_camera(spec, spawn.robot.camera)
        world.add_scene(spec, spawn.scene)
        self._model = spec.compile()
        world.open_pits(self._model, False)
        self._data = data = mujoco.MjData(self._model)
        self._is_hazard = np.isin(self._model.geom_group, (world.OBSTACLES, world.PEOPLE))
        self._renderer: Renderer | None = None

        self._rng, self._camera_rng = (np.random.default_rng([spawn.seed, k]) for k in (0, 1))
        radius = spawn.robot.footprint.turning_radius
        self._crowd = Crowd(spawn.scene.walks, start.xy, radius, self._rng)
        self._pose = Pose()
        self._body.stand(data)
        self._time = data.time = -SETTLING_TIME
        self._put_at(start)
        self.step(STILL, SETTLING_TIME)
        self._put_at(start)

    def step(self, command: Velocity, dt: float) -> State:
        data, touching = self._data, False
        self._time += dt
        while data.time < self._time - PERIOD / 2:
            touching |= self._tick(command)
        _, _, _, _, _, _, lean_x, lean_y, upright = data.xmat[1].tolist()
        errors = self._rng.normal(0, motion.ATTITUDE_NOISE, 2)
        roll, pitch = errors + (math.atan2(lean_y, upright), -math.asin(lean_x))  # noqa: RUF005
        odometry = Odometry(self._time, self._odometer.pose, self._velocity, roll, pitch)
        sunk = self._robot.base_height - data.qpos[2]
        fallen = bool(upright < math.cos(FALLEN_TILT) or sunk > FALLEN_DROP)
        people = self._crowd.positions.copy()
        return State(odometry, self._pose, self._velocity, touching or fallen, people, fallen)

    def render(self, width: int, color: bool) -> Frame:
        lens = Intrinsics.of(self._robot.camera, width)
        if self._renderer is None or self._renderer.lens != lens:
            self._renderer = Renderer(self._model, lens)
        depth, picture = self._renderer.render(self._data)
        depth = stereo.spoil(depth, lens.fx, self._robot.camera.min_range, self._camera_rng)
        return Frame(depth, picture if color else None, lens)

    def _put_at(self, start: Pose) -> None:
        """Slides the robot there as it stands, and zeroes its odometry."""
        data, half_turn = self._data, (start.yaw - self._pose.yaw) / 2
        turn = np.array([math.cos(half_turn), 0, 0, math.sin(half_turn)])
        mujoco.mju_mulQuat(data.qpos[3:7], turn, data.qpos[3:7].copy())
        data.qpos[:2], data.qvel[:3], self._pose = start.xy, 0, start
        mujoco.mj_forward(self._model, data)
        self._speedometer, self._velocity = Speedometer(), STILL
        self._odometer = motion.DeadReckoning(self._robot.odometry_drift, self._rng)

    def _tick(self, command: Velocity) -> bool:
        """One period of the robot's controller. Returns whether it touched anything."""
        model, data, before, touching = self._model, self._data, self._pose, False
        self._crowd.step(before.xy, PERIOD)
        data.mocap_pos[:, :2] = self._crowd.positions
        self._body.drive(data, command, before)
        for _ in range(SUBSTEPS):
            mujoco.mj_step(model, data)
            touching |= bool(self._is_hazard[data.contact.geom].any())
        if (self._scene.floor[self._scene.index(data.contact.pos[:, :2])] < 0).any():
            world.open_pits(model, True)
            touching = True
        # A step leaves these as they were before it.
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        self._pose = Pose(data.qpos[0], data.qpos[1], math.atan2(data.xmat[1, 3], data.xmat[1, 0]))
        turn = wrap(self._pose.yaw - before.yaw)
        ahead, aside = before._replace(yaw=before.yaw + turn / 2).to_local(self._pose.xy).tolist()
        self._odometer.advance(ahead, turn, aside)
        self._velocity = self._speedometer.add(self._pose, data.time)
        return touching
