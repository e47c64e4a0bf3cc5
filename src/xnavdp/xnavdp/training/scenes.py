"""Scenes to learn in: the generated kinds, and two tighter ones that no evaluation uses."""

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from xnavdp.geometry import Pose
from xnavdp.sim import furniture
from xnavdp.sim.generator import KINDS, Split, generate
from xnavdp.sim.scene import Scene


def corridors(rng: Generator) -> Scene:
    """A maze with loops, cut out of solid rock."""
    side, pitch = int(rng.integers(5, 8)), rng.uniform(1.8, 3.2)
    scene = Scene.room("corridors", side * pitch, side * pitch)
    line = sparse.eye(side, k=1)
    links = (sparse.kron(line, sparse.eye(side)) + sparse.kron(sparse.eye(side), line)).tocsr()
    links.eliminate_zeros()
    links.data = rng.uniform(0.01, 1, links.nnz)
    kept = minimum_spanning_tree(links) + (links > 0.88)
    rock = np.ones(scene.top.shape, bool)
    for ends in np.transpose(kept.nonzero()):
        junctions = (np.stack(np.divmod(ends, side), axis=-1) + 0.5) * pitch
        size = np.ptp(junctions, axis=0) + rng.uniform(0.9, pitch - 0.6)
        rock[scene.cells_in(Pose(*junctions.mean(axis=0)), *size)] = False
    scene = Scene.from_walls(scene.name, scene.cell, rock)
    furniture.scatter(scene, rng, {furniture.post: 1.0, furniture.chair: 1.0}, 0.03, [])
    return scene


def thicket(rng: Generator) -> Scene:
    scene = Scene.room("thicket", *rng.uniform(10, 14, 2))
    pieces: dict[furniture.Piece, float] = {
        furniture.post: 4.0,
        furniture.chair: 1.0,
        furniture.low_box: 1.0,
    }
    furniture.scatter(scene, rng, pieces, rng.uniform(0.4, 0.7), [])
    return scene


def training_scene(split: Split, seed: int, index: int) -> Scene:
    """Of every eight: the five generated kinds, two mazes and a thicket."""
    extras = (corridors, corridors, thicket)
    lap, turn = divmod(index, len(KINDS) + len(extras))
    if turn < len(KINDS):
        return generate(split, seed, lap * len(KINDS) + turn)
    return extras[turn - len(KINDS)](np.random.default_rng([split, seed, index, 2]))
