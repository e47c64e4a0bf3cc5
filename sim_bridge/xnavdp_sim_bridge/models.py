"""Robots as MuJoCo models. Isaac's are converted from these, so both have the same bodies."""

import mujoco

from xnavdp.errors import Refusal
from xnavdp.robots.description import Robot
from xnavdp_sim_bridge.controllers import Controller, Legs, Wheels
from xnavdp_sim_bridge.locomotion import G1Gait, Gait

_WHEELED_MASS = 12.0  # a Dingo's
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


def model_of(robot: Robot, controller: Controller) -> mujoco.MjSpec:
    """Its first body is the base, on a free joint. It has no motors yet."""
    spec = _walker(controller.gait) if isinstance(controller, Legs) else _cart(robot, controller)
    if robot.embodiment == "humanoid":
        return spec
    x, top = max(robot.camera.position[0] - 0.05, 0), robot.height - robot.base_height
    _add_limb(spec.worldbody.first_body(), (x, 0, 0.05), (x, 0, top - _MAST_RADIUS), _MAST_RADIUS)
    return spec


def _add_limb(
    link: mujoco.MjsBody, start: tuple[float, ...], end: tuple[float, ...], radius: float
) -> None:
    link.add_geom(type=_CAPSULE, fromto=(*start, *end), size=(radius, 0, 0), density=0)


def _cart(robot: Robot, wheels: Wheels) -> mujoco.MjSpec:
    """A box of the robot's footprint on two driven wheels, with a caster at each end."""
    spec, body = mujoco.MjSpec(), robot.footprint
    radius, hub = wheels.RADIUS, wheels.RADIUS - robot.base_height
    base = spec.worldbody.add_body(mass=_WHEELED_MASS, explicitinertial=True)
    base.ipos, base.inertia = (body.pivot - 0.05, 0, hub), (0.3, 0.3, 0.5)
    base.add_freejoint()
    deck = (*body.half_size, 0.048)
    base.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=deck, pos=(0, 0, hub + 0.013))
    # The front caster rides a millimetre up, so that the wheels always bear the weight.
    for end, lift in ((-1, 0), (1, 0.001)):
        at = (end * (body.length / 2 - radius), 0, hub + lift)
        base.add_geom(size=(radius, 0, 0), pos=at, condim=1, priority=1)
    for name, side in zip(wheels.joints, (1, -1), strict=True):
        wheel = base.add_body(pos=(body.pivot, side * wheels.half_track, hub))
        wheel.add_joint(name=name, axis=(0, 1, 0), armature=0.01)
        wheel.add_geom(size=(radius, 0, 0), density=400)
    return spec


def _walker(gait: Gait) -> mujoco.MjSpec:
    try:
        spec = mujoco.MjSpec.from_file(str(gait.model))
    except ValueError as error:
        raise Refusal(f"{gait.model}: {error}") from None
    if sorted(joint.name for joint in spec.joints[1:]) != sorted(gait.joints):
        raise Refusal(f"{gait.model}: its joints must be {', '.join(gait.joints)}")
    # Users need not fetch the meshes: nothing touches them.
    meshes = [geom for geom in spec.geoms if geom.meshname]
    for unused in (*meshes, *spec.meshes, *spec.actuators, *spec.keys, *spec.worldbody.geoms):
        spec.delete(unused)
    if isinstance(gait, G1Gait):
        for link, *shape in _G1_LIMBS:
            _add_limb(spec.body(link), *shape)  # type: ignore[arg-type]
    return spec
