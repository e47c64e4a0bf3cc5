"""A pinhole camera in a scene."""

import math

import numpy as np
from numba import njit

from xnavdp.geometry import Array
from xnavdp.perception.camera import Intrinsics
from xnavdp.sim.people import PERSON_HEIGHT, PERSON_RADIUS
from xnavdp.sim.scene import COLOURS, WALL_HEIGHT, Material, Scene

MAX_DEPTH = 10.0
NOTHING = len(Material)

_LEVEL, _FACING_X, _FACING_Y = range(3)
_SHADES = np.array([1.0, 0.85, 0.7])
_PALETTE = (np.vstack([COLOURS, (235, 240, 248)])[:, None] * _SHADES[:, None]).astype(np.uint8)
_FLOOR, _PERSON = int(Material.FLOOR), int(Material.PERSON)


def cast(
    scene: Scene, people: Array, camera: Array, lens: Intrinsics
) -> tuple[Array, Array, Array]:
    """Per pixel: the exact depth (0 for nothing), the material, and which way the surface faces."""
    depth = np.zeros((lens.height, lens.width), np.float32)
    material, face = np.zeros((2, lens.height, lens.width), np.uint8)
    columns = (scene.open_floor, scene.bottom, scene.top, scene.floor, scene.material)
    _cast(columns, scene.cell, people, camera, lens[2:], depth, material, face)
    return depth, material, face


def shade(material: Array, face: Array) -> Array:
    """An RGB picture of what `cast` found."""
    return _PALETTE[material, face]


@njit(cache=True, fastmath=True, error_model="numpy")
def _cast(
    columns: tuple[Array, Array, Array, Array, Array],
    cell: float,
    people: Array,
    camera: Array,
    lens: tuple[float, float, float, float],
    depth: Array,
    material: Array,
    face: Array,
) -> None:
    open_floor, bottom, top, floor, materials = columns
    fx, fy, cx, cy = lens
    x0, y0, z0 = camera[0, 3], camera[1, 3], camera[2, 3]
    per_metre = 1 / cell
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            right, down = (column - cx) / fx, (row - cy) / fy
            # Scaled so that t is depth along the optical axis; never exactly along a grid line.
            dx = camera[0, 0] * right + camera[0, 1] * down + camera[0, 2] + 1e-9
            dy = camera[1, 0] * right + camera[1, 1] * down + camera[1, 2] + 1e-9
            dz = camera[2, 0] * right + camera[2, 1] * down + camera[2, 2] + 1e-9
            per_x, per_y, per_z = 1 / dx, 1 / dy, 1 / dz
            flat = dx * dx + dy * dy
            per_flat = 1 / math.sqrt(flat)
            end = min(MAX_DEPTH, (WALL_HEIGHT - z0) * per_z) if dz > 0 else MAX_DEPTH
            to_floor = -z0 * per_z if dz < 0 else 1e9
            hit, what, facing = 0.0, NOTHING, _LEVEL

            for person in range(len(people)):
                px, py = people[person, 0] - x0, people[person, 1] - y0
                along = px * dx + py * dy
                chord = along * along - flat * (px * px + py * py - PERSON_RADIUS**2)
                if chord > 0:
                    t = (along - math.sqrt(chord)) / flat
                    if 0 < t < end and 0 < z0 + t * dz < PERSON_HEIGHT:
                        end, hit, what, facing = t, t, _PERSON, _FACING_X

            t, entered = 0.0, _FACING_X
            while t < end:
                x, y = (x0 + t * dx) * per_metre, (y0 + t * dy) * per_metre
                if not (0 <= x < top.shape[1] and 0 <= y < top.shape[0]):
                    break
                i, j = int(y), int(x)
                if open_floor[i, j] > cell and t <= to_floor:
                    t += open_floor[i, j] * per_flat
                    if t >= to_floor and to_floor < end:
                        hit, what, facing = to_floor, _FLOOR, _LEVEL
                        break
                    continue
                leave_x = ((j + (dx > 0)) * cell - x0) * per_x
                leave_y = ((i + (dy > 0)) * cell - y0) * per_y
                leave = max(min(leave_x, leave_y), t)
                z_in, z_out = z0 + t * dz, z0 + leave * dz
                solid = top[i, j] > 0
                if z_in < floor[i, j] or (solid and bottom[i, j] <= z_in <= top[i, j]):
                    hit, what, facing = t, materials[i, j], entered
                    break
                if solid and z_out <= top[i, j] < z_in:
                    hit, what, facing = (top[i, j] - z0) * per_z, materials[i, j], _LEVEL
                    break
                if solid and z_in < bottom[i, j] <= z_out:
                    hit, what, facing = (bottom[i, j] - z0) * per_z, materials[i, j], _FACING_Y
                    break
                if z_out <= floor[i, j]:
                    hit, facing = (floor[i, j] - z0) * per_z, _LEVEL
                    what = _FLOOR if solid else materials[i, j]
                    break
                t, entered = leave + 1e-5, _FACING_X if leave_x < leave_y else _FACING_Y
            depth[row, column], material[row, column], face[row, column] = hit, what, facing
