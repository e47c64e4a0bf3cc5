"""Robots as MuJoCo models, and how each turns a velocity command into its motors' targets."""

from pathlib import Path
from typing import Protocol

import mujoco
import numpy as np

from xnavdp.errors import Refusal
from xnavdp.geometry import STILL, Pose, Velocity
from xnavdp.robots.description import Robot
from xnavdp.sim import motion
from xnavdp_sim_bridge.locomotion import GAITS, PERIOD, G1Gait, Gait, Senses, Stance
from xnavdp_sim_bridge.physics.world import ROBOT

_CAPSULE = mujoco.mjtGeom.mjGEOM_CAPSULE
_MAST_RADIUS = 0.015

# The G1's file has only meshes above its feet. These stand in: (link, from, to, radius).
_G1_LIMBS = [
    ("pelvis", (0, 0, -0.05), (0, 0, 0.24), 0.1),
    ("pelvis", (0, 0, 0.38), (0, 0, 0.48), 0.05),
    *(("pelvis", (0, 0.16 * y, 0.28), (0.02, 0.185 * y, -0.1), 0.04) for y in (1, -1)),
    *(
        limb
        for side in ("left", "right")
        for limb in (
            (f"{side}_hip_yaw_link", (-0.02, 0, 0.08), (-0.078, 0, -0.177), 0.05),
            (f"{side}_knee_link", (0, 0, 0), (0, 0, -0.26), 0.04),
            (f"{side}_ankle_roll_link", (-0.04, 0, 0), (0.11, 0, 0), 0.025),
        )
    ),
]


class Body(Protocol):
    """The model's first body is the base, on a free joint."""

    spec: mujoco.MjSpec

    def stand(self, data: mujoco.MjData) -> None:
        """Set its height and joints."""

    def drive(self, data: mujoco.MjData, command: Velocity, pose: Pose) -> None:
        """Call every `PERIOD`."""


def make_body(robot: Robot, locomotion: Path | None) -> Body:
    gait = GAITS.get(robot.embodiment)
    body = Walker(gait(locomotion)) if gait else Wheeled(robot)
    base = body.spec.worldbody.first_body()
    if gait is not G1Gait:
        x, top = max(robot.camera.position[0] - 0.05, 0), robot.height - robot.base_height
        _add_limb(base, (x, 0, 0.05), (x, 0, top - _MAST_RADIUS), _MAST_RADIUS)
    for geom in body.spec.geoms:
        geom.group, geom.contype, geom.conaffinity = ROBOT, 1, 0
    return body


def _add_limb(
    link: mujoco.MjsBody, start: tuple[float, ...], end: tuple[float, ...], radius: float
) -> None:
    link.add_geom(type=_CAPSULE, fromto=(*start, *end), size=(radius, 0, 0), density=0)


class Wheeled:
    """A box of the robot's footprint on two driven wheels, with a caster at each end."""

    _RADIUS, _MASS = 0.049, 12.0  # a Dingo's

    def __init__(self, robot: Robot) -> None:
        self._robot, self._velocity, body = robot, STILL, robot.footprint
        self._half_track = body.width / 2 - 0.03
        radius, hub = self._RADIUS, self._RADIUS - robot.base_height
        self.spec = mujoco.MjSpec()
        base = self.spec.worldbody.add_body(mass=self._MASS, explicitinertial=True)
        base.ipos, base.inertia = (body.pivot - 0.05, 0, hub), (0.3, 0.3, 0.5)
        base.add_freejoint()
        deck = (body.length / 2, body.width / 2, 0.048)
        base.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=deck, pos=(0, 0, hub + 0.013))
        # The front caster rides a millimetre up, so that the wheels always bear the weight.
        for end, lift in ((-1, 0), (1, 0.001)):
            at = (end * (body.length / 2 - radius), 0, hub + lift)
            base.add_geom(size=(radius, 0, 0), pos=at, condim=1, priority=1)
        for name, side in (("left", 1), ("right", -1)):
            wheel = base.add_body(pos=(body.pivot, side * self._half_track, hub))
            wheel.add_joint(name=name, axis=(0, 1, 0), armature=0.01)
            wheel.add_geom(type=mujoco.mjtGeom.mjGEOM_ELLIPSOID, size=(radius, 0.02, radius))
            _add_motor(self.spec, name, 5.0).set_to_velocity(kv=3.0)

    def stand(self, data: mujoco.MjData) -> None:
        data.qpos[2] = self._robot.base_height

    def drive(self, data: mujoco.MjData, command: Velocity, pose: Pose) -> None:
        forward, turn = self._velocity = motion.respond(
            self._robot, self._velocity, command, PERIOD
        )
        data.ctrl = (forward + np.array([-turn, turn]) * self._half_track) / self._RADIUS


class Walker:
    def __init__(self, gait: Gait) -> None:
        self._gait, self._stance = gait, Stance()
        try:
            self.spec = spec = mujoco.MjSpec.from_file(str(gait.model))
        except ValueError as error:
            raise Refusal(f"{gait.model}: {error}") from None
        names = [joint.name for joint in spec.joints][1:]
        if sorted(names) != sorted(gait.joints):
            raise Refusal(f"{gait.model}: its joints must be {', '.join(gait.joints)}")
        self._order = np.array([names.index(name) for name in gait.joints])
        # Users need not fetch the meshes: nothing touches them.
        meshes = [geom for geom in spec.geoms if geom.meshname]
        for unused in (*meshes, *spec.meshes, *spec.actuators, *spec.keys, *spec.worldbody.geoms):
            spec.delete(unused)
        for name, stiffness, damping in zip(gait.joints, gait.stiffness, gait.damping, strict=True):
            _add_motor(spec, name, gait.max_torque).set_to_position(kp=stiffness, kv=damping)
        if isinstance(gait, G1Gait):
            for link, *shape in _G1_LIMBS:
                _add_limb(spec.body(link), *shape)  # type: ignore[arg-type]

    def stand(self, data: mujoco.MjData) -> None:
        data.qpos[2], data.qpos[7 + self._order] = self._gait.start_height, self._gait.rest

    def drive(self, data: mujoco.MjData, command: Velocity, pose: Pose) -> None:
        angles, speeds = data.qpos[7 + self._order], data.qvel[6 + self._order]
        senses = Senses(data.qvel[3:6], -data.xmat[1, 6:], angles, speeds)
        data.ctrl = self._gait.targets(senses, self._stance.command(command, pose))


def _add_motor(spec: mujoco.MjSpec, joint: str, max_torque: float | None) -> mujoco.MjsActuator:
    limit = max_torque or 0.0  # an empty range is no limit
    return spec.add_actuator(
        target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=(-limit, limit)
    )
