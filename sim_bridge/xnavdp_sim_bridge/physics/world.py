"""A scene as MuJoCo geometry: boxes to touch, and one mesh per material to look at."""

import mujoco
import numpy as np

from xnavdp.geometry import Array
from xnavdp.sim.people import PERSON_HEIGHT, PERSON_RADIUS
from xnavdp.sim.scene import COLOURS, Material, Scene
from xnavdp.sim.solids import solids_of

# Geom groups. The camera shows the first three.
ROBOT, SCENERY, PEOPLE, PLANE, FLOOR, OBSTACLES = range(6)

_SOLID = {"contype": 0, "conaffinity": 1}  # meets the robot, but not the rest of the world


def add_scene(spec: mujoco.MjSpec, scene: Scene) -> None:
    solids, plane = solids_of(scene), mujoco.mjtGeom.mjGEOM_PLANE
    spec.worldbody.add_geom(type=plane, size=(0, 0, 1), group=PLANE, **_SOLID)
    for centre, half_size, material in zip(*solids, strict=True):
        group = FLOOR if material == Material.FLOOR else OBSTACLES
        box = mujoco.mjtGeom.mjGEOM_BOX
        spec.worldbody.add_geom(type=box, pos=centre, size=half_size, group=group, **_SOLID)
    for material, corners in solids.surfaces().items():
        spec.add_mesh(
            name=material.name,
            uservert=corners.ravel(),
            userface=np.arange(len(corners)),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
        )
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=material.name,
            rgba=_rgba(material),
            group=SCENERY,
            contype=0,
            conaffinity=0,
        )
    for _ in scene.walks:
        spec.worldbody.add_body(mocap=True).add_geom(
            type=mujoco.mjtGeom.mjGEOM_CYLINDER,
            pos=(0, 0, PERSON_HEIGHT / 2),
            size=(PERSON_RADIUS, PERSON_HEIGHT / 2, 0),
            rgba=_rgba(Material.PERSON),
            group=PEOPLE,
            **_SOLID,
        )


def open_pits(model: mujoco.MjModel, opened: bool) -> None:
    """Feet catch in the seams between boxes, so one plane bears them until they meet a pit."""
    model.geom_conaffinity[model.geom_group == PLANE] = not opened
    model.geom_conaffinity[model.geom_group == FLOOR] = opened


def _rgba(material: Material) -> Array:
    """Pure black tells the camera which pixels return no depth."""
    return np.append(COLOURS[material] / 255 * (material != Material.DEPTHLESS), 1)
