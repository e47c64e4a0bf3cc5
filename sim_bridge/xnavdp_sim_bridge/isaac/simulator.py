"""Isaac Lab behind the simulator interface. All slots share one scene and one robot.

A stage takes seconds to build, so resets are only noted, and take effect when it is next needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from xnavdp.errors import Refusal
from xnavdp.geometry import STILL, Array, Pose, Velocity
from xnavdp.perception.camera import Intrinsics
from xnavdp.sim.interface import Frame, Spawn, State
from xnavdp.sim.scene import Material, Scene
from xnavdp_sim_bridge.controllers import Controller, make_controller
from xnavdp_sim_bridge.isaac.stage import Bodies, Stage
from xnavdp_sim_bridge.locomotion import Senses
from xnavdp_sim_bridge.telemetry import SETTLING_TIME, Metronome, Telemetry

_FIRST_WIDTH = 160
_OUTLINE = np.array([(x, y) for x in (-0.5, 0, 0.5) for y in (-0.5, 0, 0.5)])
_INSIDE = 0.01  # how far behind a surface its cell is looked for


@dataclass
class _Slot:
    spawn: Spawn
    telemetry: Telemetry
    controller: Controller
    is_placed: bool = False


class IsaacSimulator:
    """Make it inside `engine.launched()`."""

    def __init__(self, locomotion: Path | None = None) -> None:
        self._controller_of = lru_cache(maxsize=4)(partial(make_controller, locomotion=locomotion))
        self._slots: dict[int, _Slot] = {}
        self._stage: Stage | None = None
        self._metronome = Metronome()

    def reset(self, slot: int, spawn: Spawn) -> State:
        self._slots[slot] = _Slot(spawn, Telemetry(spawn), self._controller_of(spawn.robot).twin())
        return self._slots[slot].telemetry.state()

    def step(self, commands: Sequence[Velocity], dt: float) -> list[State]:
        stage, slots = self._ready(self._stage.lens.width if self._stage else _FIRST_WIDTH)
        for _ in self._metronome.periods(dt):
            _tick(stage, slots, commands)
        return [slot.telemetry.state() for slot in slots]

    def render(self, width: int, color: bool = False) -> list[Frame]:
        stage, slots = self._ready(width)
        depths, pictures = stage.look()
        if (stage.scene.material == Material.DEPTHLESS).any():
            _blank_depthless(stage, depths)
        return [
            slot.telemetry.frame(depth, picture if color else None, stage.lens)
            for slot, depth, picture in zip(slots, depths, pictures, strict=True)
        ]

    def close(self) -> None:
        if self._stage:
            self._stage.close()
            self._stage = None

    def _ready(self, width: int) -> tuple[Stage, list[_Slot]]:
        slots = [self._slots[number] for number in sorted(self._slots)]
        robot, scene, stage = slots[0].spawn.robot, slots[0].spawn.scene, self._stage
        if any(slot.spawn.scene is not scene or slot.spawn.robot != robot for slot in slots):
            raise Refusal("in Isaac, all slots must share one scene and one robot")
        lens = Intrinsics.of(robot.camera, width)
        wanted = (id(scene), robot, lens, len(slots))
        if stage is None or (id(stage.scene), stage.robot, stage.lens, stage.count) != wanted:
            stage = self._rebuild(slots, lens)
        if new := [index for index, slot in enumerate(slots) if not slot.is_placed]:
            stage.write(_moved(self._standing, [slots[index].spawn.start for index in new]), new)
            stage.place_people(np.array([slot.telemetry.crowd.positions for slot in slots]))
            for index in new:
                slots[index].controller, slots[index].is_placed = self._settled.twin(), True
        return stage, slots

    def _rebuild(self, slots: list[_Slot], lens: Intrinsics) -> Stage:
        """Robots that are under way carry on where they were."""
        spawn, kept = slots[0].spawn, [index for index, slot in enumerate(slots) if slot.is_placed]
        before = self._stage.read() if self._stage else None
        self.close()
        controller = self._controller_of(spawn.robot)
        self._stage = stage = Stage(spawn.scene, spawn.robot, controller, lens, len(slots))
        self._settle(stage, spawn, controller)
        if before and kept:
            stage.write(Bodies(*(column[kept] for column in before)), kept)
            stage.place_people(np.array([slot.telemetry.crowd.positions for slot in slots]))
        return stage

    def _settle(self, stage: Stage, spawn: Spawn, controller: Controller) -> None:
        """Finds how the robot stands, once. Every later reset copies that, and takes no time."""
        position, joints = [(0, 0, controller.start_height)], controller.rest[None]
        upright = Bodies(np.array(position), np.eye(4)[3:], np.zeros((1, 6)), joints, 0 * joints)
        stage.write(_moved(upright, [spawn.start] * stage.count), list(range(stage.count)))
        slots = [_Slot(spawn, Telemetry(spawn), controller.twin()) for _ in range(stage.count)]
        for _ in Metronome().periods(SETTLING_TIME):
            _tick(stage, slots, [STILL] * stage.count)
        self._standing = Bodies(*(column[:1] for column in stage.read()))
        self._settled = slots[0].controller


def _tick(stage: Stage, slots: list[_Slot], commands: Sequence[Velocity]) -> None:
    """One period of the robots' controllers."""
    stage.place_people(np.array([slot.telemetry.crowd.positions for slot in slots]))
    bodies, targets = stage.read(), []
    rotations = Rotation.from_quat(bodies.orientations).as_matrix()
    for index, (slot, command) in enumerate(zip(slots, commands, strict=True)):
        spin, gravity = bodies.velocities[index, 3:] @ rotations[index], -rotations[index, 2]
        senses = Senses(spin, gravity, bodies.angles[index], bodies.speeds[index])
        targets.append(slot.controller.targets(senses, command, slot.telemetry.pose))
    touched, bodies = stage.advance(np.array(targets)), stage.read()
    rotations = Rotation.from_quat(bodies.orientations).as_matrix()
    for index, slot in enumerate(slots):
        touching = bool(touched[index]) or _is_over_drop(stage, slot.telemetry.pose)
        slot.telemetry.note_period(bodies.positions[index], rotations[index], touching)


def _moved(body: Bodies, places: list[Pose]) -> Bodies:
    """Copies of one body, slid to `places` and at rest there."""
    copies = Bodies(*(np.repeat(column, len(places), axis=0) for column in body))
    angles = Rotation.from_quat(copies.orientations).as_euler("xyz")
    copies.positions[:, :2], angles[:, 2] = np.array(places)[:, :2], np.array(places)[:, 2]
    copies.velocities[:] = 0
    return copies._replace(orientations=Rotation.from_euler("xyz", angles).as_quat())


def _is_over_drop(stage: Stage, pose: Pose) -> bool:
    body, scene = stage.robot.footprint, stage.scene
    return bool(
        (scene.floor[scene.index(pose.to_world(_OUTLINE * (body.length, body.width)))] < 0).any()
    )


def _blank_depthless(stage: Stage, depths: Array) -> None:
    """Neither renderer knows of surfaces that return no depth."""
    scene: Scene = stage.scene
    lens, bodies, mount = stage.lens, stage.read(), stage.robot.camera.mount
    rows, columns = np.mgrid[: lens.height, : lens.width]
    rays = np.dstack([(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, 1 + 0 * rows])
    for depth, position, orientation in zip(depths, *bodies[:2], strict=True):
        on_base = (rays * (depth[..., None] + _INSIDE)) @ mount[:3, :3].T + mount[:3, 3]
        points = on_base @ Rotation.from_quat(orientation).as_matrix().T + position
        is_depthless = scene.material[scene.index(points[..., :2])] == Material.DEPTHLESS
        depth[is_depthless & (points[..., 2] > 0)] = 0
