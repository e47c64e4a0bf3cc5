"""The things that generated scenes are furnished with, at their real heights."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from xnavdp.geometry import Pose
from xnavdp.sim.scene import Material, Scene

Piece = Callable[[Scene, Generator, Pose], None]


def _on_legs(scene: Scene, at: Pose, length: float, width: float, height: float) -> None:
    scene.add_slab(at, length, width, height, height - 0.06, Material.FURNITURE)
    corners = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]) * (length / 2 - 0.05, width / 2 - 0.05)
    for x, y in at.to_world(corners):
        scene.add_slab(Pose(x, y, at.yaw), 0.05, 0.05, height, material=Material.FURNITURE)


def table(scene: Scene, rng: Generator, at: Pose) -> None:
    _on_legs(scene, at, rng.uniform(1.0, 1.8), rng.uniform(0.6, 1.0), rng.uniform(0.68, 0.9))


def chair(scene: Scene, rng: Generator, at: Pose) -> None:
    _on_legs(scene, at, 0.45, 0.45, rng.uniform(0.42, 0.5))


def sofa(scene: Scene, rng: Generator, at: Pose) -> None:
    length, width, height = rng.uniform((1.2, 0.7, 0.4), (2.0, 1.0, 0.85))
    scene.add_slab(at, length, width, height, material=Material.FURNITURE)


def cabinet(scene: Scene, rng: Generator, at: Pose) -> None:
    length, width, height = rng.uniform((0.5, 0.35, 0.8), (1.5, 0.6, 1.9))
    material = Material.DEPTHLESS if rng.random() < 0.1 else Material.FURNITURE
    scene.add_slab(at, length, width, height, material=material)


def low_box(scene: Scene, rng: Generator, at: Pose) -> None:
    length, width, height = rng.uniform((0.2, 0.2, 0.1), (0.7, 0.5, 0.4))
    scene.add_slab(at, length, width, height, material=Material.BOX)


def post(scene: Scene, rng: Generator, at: Pose) -> None:
    side = rng.uniform(0.05, 0.45)
    scene.add_slab(at, side, side, rng.uniform(0.5, 2.0))


def overhang(scene: Scene, rng: Generator, at: Pose) -> None:
    """A shelf with nothing under it."""
    length, width, bottom = rng.uniform((0.8, 0.3, 0.3), (1.8, 0.5, 1.0))
    scene.add_slab(at, length, width, bottom + rng.uniform(0.1, 0.5), bottom, Material.FURNITURE)


def stairwell(scene: Scene, rng: Generator, at: Pose) -> None:
    length, width, depth = rng.uniform((1.0, 0.8, 0.18), (2.2, 1.2, 1.5))
    scene.add_pit(at, length, width, depth)


def scatter(
    scene: Scene,
    rng: Generator,
    weights: dict[Piece, float],
    per_square_metre: float,
    keep_clear: list[Pose],
    square: bool = False,
) -> None:
    """Place pieces at random, away from `keep_clear`; `square` lines them up with the walls."""
    pieces, shares = list(weights), np.cumsum(list(weights.values()))
    count = round(per_square_metre * scene.size.prod())
    spots = rng.uniform(0.3, scene.size - 0.3, (4 * count, 2))
    for kept in keep_clear:
        spots = spots[np.linalg.norm(spots - kept.xy, axis=1) > 1.45]
    for x, y in spots[:count]:
        piece = pieces[int(np.searchsorted(shares, rng.uniform(0, shares[-1])))]
        yaw = rng.uniform(0, math.pi)
        if square and piece not in (chair, low_box):
            yaw = round(yaw / (math.pi / 2)) * math.pi / 2
        piece(scene, rng, Pose(x, y, yaw))
