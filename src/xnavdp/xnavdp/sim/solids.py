"""A scene as few boxes, for simulators that have no grid."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import trimesh

from xnavdp.geometry import Array
from xnavdp.sim.scene import Material, Scene

_BEDROCK = 0.5  # under the lowest floor
_CUBE = trimesh.creation.box((2, 2, 2)).triangles.reshape(-1, 3)


class Solids(NamedTuple):
    centres: Array  # [n, 3]
    half_sizes: Array  # [n, 3]
    materials: Array

    def surfaces(self) -> dict[Material, Array]:
        """The corners [3 * n, 3] of each material's triangles."""
        corners = self.centres[:, None] + self.half_sizes[:, None] * _CUBE
        kinds = map(Material, np.unique(self.materials))
        return {kind: corners[self.materials == kind].reshape(-1, 3) for kind in kinds}


def solids_of(scene: Scene) -> Solids:
    bedrock = np.full_like(scene.floor, scene.floor.min() - _BEDROCK)
    ground = np.where(scene.floor < 0, Material.PIT, Material.FLOOR)
    layers = (
        (np.ones(ground.shape, bool), bedrock, scene.floor, ground),
        (scene.top > 0, scene.bottom, scene.top, scene.material),
    )
    boxes = []
    for present, *columns in layers:
        for row, end_row, column, end_column in _rectangles(present, columns):
            bottom, top, material = (layer[row, column] for layer in columns)
            x0, y0, x1, y1 = np.array([column, row, end_column, end_row]) * scene.cell
            boxes.append((x0, y0, bottom, x1, y1, top, material))
    low, high, materials = np.split(np.array(boxes), [3, 6], axis=1)
    return Solids((low + high) / 2, (high - low) / 2, materials.ravel().astype(int))


def _rectangles(present: Array, layers: list[Array]) -> Iterator[tuple[int, int, int, int]]:
    """Rows and columns of rectangles that cover `present`, each with one value in every layer."""
    changes = np.any([layer[:, 1:] != layer[:, :-1] for layer in (present, *layers)], axis=0)
    begun: dict[tuple[float, ...], int] = {}
    for row in range(len(present) + 1):
        runs = {}
        if row < len(present):
            starts = np.append(0, np.flatnonzero(changes[row]) + 1)
            ends = np.append(starts[1:], present.shape[1])
            table = np.column_stack([starts, ends, *(layer[row, starts] for layer in layers)])
            runs = {tuple(run): row for run in table[present[row, starts]].tolist()}
        for run, first_row in begun.items():
            if run in runs:
                runs[run] = first_row
            else:
                yield first_row, row, int(run[0]), int(run[1])
        begun = runs
