"""A running Isaac Lab scene: copies of one robot, each in its own copy of one scene.

It speaks NumPy, with a row per environment, and positions count from each scene's corner.
"""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import torch
from isaaclab.scene import InteractiveScene
from isaaclab.sim import build_simulation_context

from xnavdp.geometry import Array
from xnavdp.perception.camera import Intrinsics
from xnavdp.robots.description import Robot
from xnavdp.sim.people import PERSON_HEIGHT
from xnavdp.sim.scene import Scene
from xnavdp_sim_bridge.controllers import Controller, Wheels
from xnavdp_sim_bridge.isaac import engine
from xnavdp_sim_bridge.isaac.layout import DEPTH, layout
from xnavdp_sim_bridge.locomotion import PERIOD

WHEEL_SUBSTEPS, LEG_SUBSTEPS = 1, 4
PUSH = 1.0  # newtons; the floor pushes only upwards, so any more from the side is contact
SEAM_SLOPE = 0.7  # but a floor of triangles also pushes aslant, at their edges


class Bodies(NamedTuple):
    positions: Array
    orientations: Array  # x, y, z, w
    velocities: Array  # linear and angular, in the world's axes
    angles: Array
    speeds: Array


class Stage:
    def __init__(
        self, scene: Scene, robot: Robot, controller: Controller, lens: Intrinsics, count: int
    ) -> None:
        self.scene, self.robot, self.lens, self.count = scene, robot, lens, count
        self._rolls = isinstance(controller, Wheels)
        self._substeps = WHEEL_SUBSTEPS if self._rolls else LEG_SUBSTEPS
        settings = engine.simulation(PERIOD / self._substeps, meshes=scene.model is not None)
        with ExitStack() as held:
            folder = Path(held.enter_context(TemporaryDirectory(prefix="xnavdp-")))
            self._sim = held.enter_context(build_simulation_context(sim_cfg=settings))
            self._parts = InteractiveScene(layout(scene, robot, controller, lens, count, folder))
            self._sim.reset()
            self.close = held.pop_all().close
        self._robot, self._origins = self._parts["robot"], _array(self._parts.env_origins)

    def read(self) -> Bodies:
        data = self._robot.data
        poses = _array(data.root_link_pose_w)
        moving = map(_array, (data.root_com_vel_w, data.joint_pos, data.joint_vel))
        return Bodies(poses[:, :3] - self._origins, poses[:, 3:], *moving)

    def write(self, bodies: Bodies, slots: list[int]) -> None:
        """`bodies` has a row for each of `slots`."""
        robot, chosen = self._robot, {"env_ids": self._tensor(slots, torch.int32)}
        poses = np.hstack([bodies.positions + self._origins[slots], bodies.orientations])
        robot.write_root_link_pose_to_sim_index(root_pose=self._tensor(poses), **chosen)
        velocities = self._tensor(bodies.velocities)
        robot.write_root_com_velocity_to_sim_index(root_velocity=velocities, **chosen)
        robot.write_joint_position_to_sim_index(position=self._tensor(bodies.angles), **chosen)
        robot.write_joint_velocity_to_sim_index(velocity=self._tensor(bodies.speeds), **chosen)

    def place_people(self, positions: Array) -> None:
        """[environments, people, 2]"""
        poses = np.tile([0, 0, PERSON_HEIGHT / 2, 0, 0, 0, 1], (self.count, 1))
        for index in range(positions.shape[1]):
            poses[:, :2] = positions[:, index] + self._origins[:, :2]
            person = self._parts[f"person_{index}"]
            person.write_root_link_pose_to_sim_index(root_pose=self._tensor(poses))

    def advance(self, targets: Array) -> Array:
        """Hold the motors' targets for one period. Returns which robots were touched."""
        command, touched = self._robot.actuators.target_command, np.zeros(self.count, bool)
        aim = command.set_velocity_index if self._rolls else command.set_position_index
        aim(value=self._tensor(targets))
        for _ in range(self._substeps):
            self._parts.write_data_to_sim()
            self._sim.step(render=False)
            self._parts.update(PERIOD / self._substeps)
            forces = _array(self._parts["contacts"].data.net_normal_forces_w)
            from_floor = SEAM_SLOPE * forces[..., 2].clip(0) if self.scene.model else 0.0
            touched |= (np.hypot(forces[..., 0], forces[..., 1]) > PUSH + from_floor).any(axis=1)
        return touched

    def look(self) -> tuple[Array, Array]:
        """Exact depth, with 0 where nothing is seen, and RGB."""
        self._sim.forward()
        self._sim.render()
        camera = self._parts["camera"]
        camera.reset()  # or it would repeat its last picture until time has passed
        output = camera.data.output
        return _array(output[DEPTH], np.float32)[..., 0], _array(output["rgb"], np.uint8)

    def _tensor(self, values: Any, kind: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.as_tensor(values, dtype=kind, device=self._sim.device)


def _array(values: Any, kind: type = float) -> Array:
    """A copy, since Isaac Lab writes to its buffers again."""
    return getattr(values, "torch", values).cpu().numpy().astype(kind)
