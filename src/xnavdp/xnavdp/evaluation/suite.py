"""Which scene and episode each number of an evaluation stands for."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from xnavdp.evaluation.episodes import Episode, EpisodeSampler, NoEpisode
from xnavdp.geometry import Pose
from xnavdp.robots.description import Robot
from xnavdp.sim.generator import DEMO_START, KINDS, SUITE_VERSION, Split, demo_scene, generate
from xnavdp.sim.maps import load_map
from xnavdp.sim.scene import Scene
from xnavdp.sim.scene_root import is_modelled, load_scene

GENERATED, DEMO = "generated", "demo"

_REDRAWS = 20
_REDRAW_STRIDE = 10**6 * len(KINDS)  # another scene of the same kind


def episode_of(
    source: str, robot: Robot, split: Split, seed: int, index: int
) -> tuple[Scene, Episode]:
    """`source` is `generated`, which gives each episode a scene of its own, or a map's file."""
    rng = np.random.default_rng([SUITE_VERSION, split, seed, index, 1])
    if source != GENERATED:
        scene, sampler = _prepared_map(source, robot)
        return scene, sampler.sample(rng, obstructed=False)
    for redraw in range(_REDRAWS):
        scene = generate(split, seed, index + redraw * _REDRAW_STRIDE)
        with suppress(NoEpisode):
            return scene, EpisodeSampler(scene, robot).sample(rng, obstructed=True)
    raise NoEpisode(f"{robot.name} is too large to drive in generated scenes of kind {scene.name}")


def listed_episode(source: str, robot: Robot, pair: Sequence[float]) -> tuple[Scene, Episode]:
    """`pair` is a row of a start-goal file, in the frame of the scene's map."""
    scene, sampler = _prepared_map(source, robot)
    start = scene.from_user_frame(Pose(pair[0], pair[1], pair[4]))
    goal = scene.origin.to_local(np.array(pair[2:4]))
    try:
        return scene, sampler.between(start, goal)
    except NoEpisode:
        if scene.model is None:
            raise
    # Its grid is coarser than its model. A straight line is never longer, so SPL is not flattered.
    return scene, Episode(start, goal, max(math.dist(start.xy, goal), scene.cell))


def stage(source: str, robot: Robot, seed: int) -> tuple[Scene, Pose]:
    """A scene and a start for driving by hand: the demo's, or those of episode number `seed`."""
    if source == DEMO:
        return demo_scene(), DEMO_START
    scene, episode = episode_of(source, robot, Split.REPORT, 0, seed)
    return scene, episode.start


@lru_cache(maxsize=1)
def _prepared_map(path: str, robot: Robot) -> tuple[Scene, EpisodeSampler]:
    scene = (load_scene if is_modelled(path) else load_map)(Path(path).expanduser())
    return scene, EpisodeSampler(scene, robot)
