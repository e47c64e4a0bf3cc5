"""MuJoCo behind the simulator interface. Each slot is a model of its own."""

import math
from pathlib import Path

import mujoco
import numpy as np

from xnavdp.geometry import STILL, Array, Pose, Velocity
from xnavdp.perception.camera import Intrinsics
from xnavdp.sim.interface import Frame, Spawn, State
from xnavdp.sim.slots import SlotSimulator
from xnavdp_sim_bridge.controllers import Controller, make_controller
from xnavdp_sim_bridge.locomotion import PERIOD, Senses
from xnavdp_sim_bridge.models import model_of
from xnavdp_sim_bridge.physics import world
from xnavdp_sim_bridge.physics.camera import Renderer, add_camera
from xnavdp_sim_bridge.telemetry import SETTLING_TIME, Metronome, Telemetry

SUBSTEPS = 4


class MujocoSimulator(SlotSimulator):
    def __init__(self, locomotion: Path | None = None) -> None:
        super().__init__(lambda spawn: _PhysicalRobot(spawn, locomotion))


class _PhysicalRobot:
    def __init__(self, spawn: Spawn, locomotion: Path | None) -> None:
        self._robot, self._scene = spawn.robot, spawn.scene
        self._controller = controller = make_controller(spawn.robot, locomotion)
        spec = model_of(spawn.robot, controller)
        for geom in spec.geoms:
            geom.group, geom.contype, geom.conaffinity = world.ROBOT, 1, 0
        _add_motors(spec, controller)
        spec.option.timestep = PERIOD / SUBSTEPS
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        add_camera(spec, spawn.robot.camera)
        world.add_scene(spec, spawn.scene)
        self._model = spec.compile()
        world.open_pits(self._model, False)
        self._data = data = mujoco.MjData(self._model)
        self._order = np.array([self._model.joint(name).id - 1 for name in controller.joints])
        self._is_hazard = np.isin(self._model.geom_group, (world.OBSTACLES, world.PEOPLE))
        self._renderer: Renderer | None = None
        self._metronome = Metronome()

        data.qpos[2], data.qpos[7 + self._order] = controller.start_height, controller.rest
        self._begin(spawn, Pose())
        self.step(STILL, SETTLING_TIME)
        self._begin(spawn, self._telemetry.pose)

    def step(self, command: Velocity, dt: float) -> State:
        for _ in self._metronome.periods(dt):
            self._tick(command)
        return self._telemetry.state()

    def render(self, width: int, color: bool) -> Frame:
        lens = Intrinsics.of(self._robot.camera, width)
        if self._renderer is None or self._renderer.lens != lens:
            self._renderer = Renderer(self._model, lens)
        depth, picture = self._renderer.render(self._data)
        return self._telemetry.frame(depth, picture if color else None, lens)

    @property
    def _rotation(self) -> Array:
        return self._data.xmat[1].reshape(3, 3)

    def _begin(self, spawn: Spawn, present: Pose) -> None:
        """Slides the robot to the start as it stands."""
        data, half_turn = self._data, (spawn.start.yaw - present.yaw) / 2
        turn = np.array([math.cos(half_turn), 0, 0, math.sin(half_turn)])
        mujoco.mju_mulQuat(data.qpos[3:7], turn, data.qpos[3:7].copy())
        self._telemetry = Telemetry(spawn)
        data.qpos[:2], data.qvel[:3] = spawn.start.xy, 0
        data.mocap_pos[:, :2] = self._telemetry.crowd.positions
        mujoco.mj_forward(self._model, data)
        self._telemetry.note_posture(data.qpos[2], self._rotation)

    def _tick(self, command: Velocity) -> None:
        """One period of the robot's controller."""
        model, data, telemetry, touching = self._model, self._data, self._telemetry, False
        data.mocap_pos[:, :2] = telemetry.crowd.positions
        angles, speeds = data.qpos[7 + self._order], data.qvel[6 + self._order]
        senses = Senses(data.qvel[3:6], -self._rotation[2], angles, speeds)
        data.ctrl = self._controller.targets(senses, command, telemetry.pose)
        for _ in range(SUBSTEPS):
            mujoco.mj_step(model, data)
            touching |= bool(self._is_hazard[data.contact.geom].any())
        if (self._scene.floor[self._scene.index(data.contact.pos[:, :2])] < 0).any():
            world.open_pits(model, True)
            touching = True
        # A step leaves these as they were before it.
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        telemetry.note_period(data.qpos[:3], self._rotation, touching)


def _add_motors(spec: mujoco.MjSpec, controller: Controller) -> None:
    limit = controller.max_torque or 0.0  # an empty range is no limit
    gains = zip(controller.joints, controller.stiffness, controller.damping, strict=True)
    for joint, stiffness, damping in gains:
        motor = spec.add_actuator(
            target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=(-limit, limit)
        )
        if stiffness:
            motor.set_to_position(kp=stiffness, kv=damping)
        else:
            motor.set_to_velocity(kv=damping)
