"""Generated scenes. Changing what a seed gives means raising `SUITE_VERSION`."""

import math
from collections.abc import Callable
from enum import IntEnum
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from xnavdp.geometry import Array, Pose
from xnavdp.sim import furniture as f
from xnavdp.sim.scene import Material, Scene, Walk

SUITE_VERSION = 1


class Split(IntEnum):
    """Part of every seed, so that no scene serves two purposes."""

    TRAINING = 1
    VALIDATION = 2
    REPORT = 3


def add_wall(scene: Scene, rng: Generator, start: Array, end: Array) -> None:
    (x, y), (dx, dy) = (start + end) / 2, end - start
    material = Material.DEPTHLESS if rng.random() < 0.04 else Material.WALL
    scene.add_slab(Pose(x, y, math.atan2(dy, dx)), math.hypot(dx, dy), 0.1, material=material)


def _wall_with_door(scene: Scene, rng: Generator, start: Array, end: Array) -> Pose:
    length = float(np.linalg.norm(end - start))
    direction = (end - start) / length
    half = rng.uniform(0.85, 1.3) / 2
    door = start + direction * rng.uniform(half + 0.25, length - half - 0.25)
    add_wall(scene, rng, start, door - half * direction)
    add_wall(scene, rng, door + half * direction, end)
    return Pose(*door)


def _divide(scene: Scene, rng: Generator, low: Array, high: Array, doors: list[Pose]) -> None:
    """Split a space into rooms, leaving a door in each new wall."""
    axis = int(np.argmax(high - low))
    if (high - low)[axis] < rng.uniform(5.6, 7.5):
        return
    for _ in range(10):
        cut = rng.uniform(low[axis] + 2.6, high[axis] - 2.6)
        start, end = low.copy(), high.copy()
        start[axis] = end[axis] = cut
        if all(np.linalg.norm(door.xy - tip) > 0.9 for door in doors for tip in (start, end)):
            doors.append(_wall_with_door(scene, rng, start, end))
            _divide(scene, rng, low, end, doors)
            _divide(scene, rng, start, high, doors)
            return


def _add_people(scene: Scene, rng: Generator, count: int) -> None:
    clearance = scene.clearance(1.8)
    for _ in range(60):
        start, end = rng.uniform(0, scene.size, (2, 2))
        is_beat = (
            np.linalg.norm(end - start) > 2.5 and clearance[scene.along(start, end)].min() > 0.4
        )
        if is_beat and len(scene.walks) < count:
            scene.walks.append(Walk(start, end, rng.uniform(0.3, 0.8)))


def home(rng: Generator) -> Scene:
    scene = Scene.room("home", *rng.uniform((10, 8), (15, 12)))
    doors: list[Pose] = []
    _divide(scene, rng, np.zeros(2), scene.size, doors)
    pieces: dict[f.Piece, float] = {
        f.table: 2.0,
        f.chair: 2.0,
        f.sofa: 2.0,
        f.cabinet: 2.0,
        f.low_box: 2.0,
        f.overhang: 0.7,
        f.stairwell: 0.4,
    }
    f.scatter(scene, rng, pieces, 0.15, doors, square=True)
    _add_people(scene, rng, 1)
    return scene


def office(rng: Generator) -> Scene:
    """Rooms on both sides of a corridor; some are joined to their neighbour."""
    scene = Scene.room("office", *rng.uniform((15, 10), (22, 13)))
    length, width = scene.size
    half_corridor = rng.uniform(0.8, 1.2)
    doors = []
    for front, back in ((width / 2 - half_corridor, 0.0), (width / 2 + half_corridor, width)):
        cuts = np.linspace(0, length, round(length / rng.uniform(3.5, 5.5)) + 1)
        for left, right in pairwise(cuts):
            corner = np.array([right, front])
            doors.append(_wall_with_door(scene, rng, np.array([left, front]), corner))
            if right < length and rng.random() < 0.3:
                doors.append(_wall_with_door(scene, rng, corner, np.array([right, back])))
            elif right < length:
                add_wall(scene, rng, corner, np.array([right, back]))
    corridor = [Pose(x, width / 2) for x in np.arange(0, length, 0.8)]
    pieces: dict[f.Piece, float] = {
        f.table: 4.0,
        f.chair: 4.0,
        f.cabinet: 2.0,
        f.low_box: 1.0,
        f.stairwell: 0.2,
    }
    f.scatter(scene, rng, pieces, 0.11, doors + corridor, square=True)
    lane = width / 2 + half_corridor - 0.35
    scene.walks.append(
        Walk(np.array([1, lane]), np.array([length - 1, lane]), rng.uniform(0.3, 0.8))
    )
    return scene


def clutter(rng: Generator) -> Scene:
    scene = Scene.room("clutter", *rng.uniform(11, 17, 2))
    pieces: dict[f.Piece, float] = {
        f.post: 6.0,
        f.low_box: 4.0,
        f.chair: 2.0,
        f.table: 1.0,
        f.cabinet: 2.0,
        f.overhang: 1.0,
        f.stairwell: 0.4,
    }
    f.scatter(scene, rng, pieces, rng.uniform(0.2, 0.35), [])
    _add_people(scene, rng, 2)
    return scene


def dead_ends(rng: Generator) -> Scene:
    """Four U-shaped traps, each facing a random way."""
    scene = Scene.room("dead_ends", *rng.uniform(15, 18, 2))
    for quarter in ((0.28, 0.28), (0.28, 0.72), (0.72, 0.28), (0.72, 0.72)):
        x, y = scene.size * quarter + rng.uniform(-0.5, 0.5, 2)
        half_size = rng.uniform((1.0, 0.8), (2.2, 2.0))
        outline = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * half_size
        corners = Pose(x, y, rng.uniform(0, math.tau)).to_world(outline)
        for start, end in pairwise(corners):
            add_wall(scene, rng, start, end)
    f.scatter(scene, rng, {f.post: 1.0, f.low_box: 1.0}, 0.03, [])
    _add_people(scene, rng, 1)
    return scene


def long_walls(rng: Generator) -> Scene:
    """Two walls of 6 to 12 m, each open at one end or both."""
    scene = Scene.room("long_walls", *rng.uniform((14, 12), (18, 15)))
    length, width = scene.size
    for share in (0.33, 0.67):
        span = rng.uniform(6, min(12, width - 2))
        low = float(np.clip(rng.uniform(-1.5, width - span + 1.5), 0, width - span))
        x0, x1 = length * share + rng.uniform(-1.2, 1.2, 2)
        add_wall(scene, rng, np.array([x0, low]), np.array([x1, low + span]))
    f.scatter(scene, rng, {f.post: 2.0, f.low_box: 2.0, f.table: 1.0, f.stairwell: 0.4}, 0.04, [])
    _add_people(scene, rng, 1)
    return scene


KINDS: list[Callable[[Generator], Scene]] = [home, office, clutter, dead_ends, long_walls]


def generate(split: Split, seed: int, index: int) -> Scene:
    """Scene number `index`; the kinds take turns."""
    return KINDS[index % len(KINDS)](np.random.default_rng([SUITE_VERSION, split, seed, index]))


def demo_scene() -> Scene:
    """A small flat. From `DEMO_START`, a sofa and a wall hide `DEMO_GOAL`."""
    scene = Scene.room("demo", 10.0, 7.0)
    scene.add_slab(Pose(5.5, 2.1), 0.1, 4.2)
    scene.add_slab(Pose(5.5, 6.3), 0.1, 1.4)
    scene.add_slab(Pose(3.5, 3.2), 0.8, 1.8, 0.7, material=Material.FURNITURE)
    scene.add_slab(Pose(7.3, 3.9, 0.4), 0.5, 0.4, 0.2, material=Material.BOX)
    scene.add_pit(Pose(9.2, 6.2), 1.5, 1.5, 1.0)
    rng = np.random.default_rng(0)
    f.table(scene, rng, Pose(2.0, 0.9))
    f.chair(scene, rng, Pose(3.3, 0.9, 0.3))
    f.overhang(scene, rng, Pose(1.5, 6.75))
    return scene


DEMO_START = Pose(1.2, 3.2, 0.0)
DEMO_GOAL = (8.4, 2.2)
