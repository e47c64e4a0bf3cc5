"""Which body, scene, start and goal each episode of a run has, and the true way to that goal."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain, count, repeat
from pathlib import Path

import numpy as np
from numpy.random import Generator

from xnavdp.evaluation.episodes import MAX_LENGTH, Episode, EpisodeSampler, NoEpisode
from xnavdp.evaluation.suite import GENERATED
from xnavdp.geometry import Array
from xnavdp.planning.costmap import passing_cost
from xnavdp.planning.marching import march
from xnavdp.robots.description import Robot
from xnavdp.settings import RobotSettings
from xnavdp.sim import scene_root
from xnavdp.sim.generator import Split
from xnavdp.sim.maps import load_map
from xnavdp.sim.scene import Scene
from xnavdp.training.bodies import random_robot
from xnavdp.training.scenes import training_scene

EPISODES_PER_SCENE = 8
RANDOM_BODY = "random"
OBSTRUCTED_SHARE = 0.75
WINDOW = 24.0  # metres of a user's map in one scene, so that a large map costs no more

_FINEST_CELL = 0.05
_TIGHTEST_GAP = 0.05
_FAR = 100.0
_MOST_MISSES = 25 * EPISODES_PER_SCENE


class Course:
    """One episode, with the truth that rewards are computed from. The policy sees none of it."""

    def __init__(self, robot: Robot, scene: Scene, rng: Generator) -> None:
        sampler = EpisodeSampler(scene, robot)
        self.robot, self.scene, self.seed = robot, scene, int(rng.integers(2**31))
        self.episode: Episode = sampler.sample(rng, obstructed=rng.random() < OBSTRUCTED_SHARE)
        self._clearance = sampler.clearance
        gap = np.maximum(self._clearance - robot.footprint.width / 2, 0).astype(float)
        cost = np.where(gap >= _TIGHTEST_GAP, (1 + 0.1 / (gap + 0.05)) * scene.cell, np.inf)
        row, column = scene.index(self.episode.goal)
        self._to_goal = march(cost, float(column), float(row), 3 * MAX_LENGTH).astype(np.float32)
        reach = math.ceil(0.2 / scene.cell)
        self._around = (
            np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T * scene.cell
        )

    def to_goal(self, points: Array) -> Array:
        """Metres of the best way from `points` [..., 2]; those near an obstacle count for more.

        It looks around each point, since a robot can stand where no way is allowed to pass.
        """
        cells = self.scene.index(points[..., None, :] + self._around)
        detours = np.linalg.norm(self.scene.centres(*cells) - points[..., None, :], axis=-1)
        return np.minimum((self._to_goal[cells] + 1.5 * detours).min(axis=-1), _FAR)

    def cost(self, points: Array) -> Array:
        """Of passing each of `points`, as the planner's cost map would price it."""
        return passing_cost(self._clearance[self.scene.index(points)], self.robot.footprint)


class Courses:
    def __init__(self, source: str, bodies: tuple[str, ...], split: Split, seed: int) -> None:
        """`source` is `generated`, a map's file, or the authors' scene root or a scene in it."""
        self._modelled = scene_root.scenes_in(source, "train")
        is_map = source != GENERATED and not self._modelled
        self._map = load_map(Path(source).expanduser()) if is_map else None
        self._bodies = [
            None if name == RANDOM_BODY else RobotSettings(robot=name).load() for name in bodies
        ]
        self._split, self._seed = split, seed
        self._scene = lru_cache(maxsize=1)(self._make_scene)

    def starting_at(self, first_scene: int, stride: int = 1) -> Iterator[Course]:
        """Endless. The bodies take turns, and one that does not fit a scene misses its turn."""
        return _possible(
            partial(self._course, scene, number, number)
            for scene in count(first_scene, stride)
            for number in range(scene * EPISODES_PER_SCENE, (scene + 1) * EPISODES_PER_SCENE)
        )

    def on_stage(self, first_scene: int, turn: int) -> Iterator[Course]:
        """Endless, for the body whose `turn` it is, all in the first scene that it fits."""
        # `first_scene` is a round number, which alone would always pick the same kind.
        scenes = count(first_scene + turn // len(self._bodies))
        first = next(_possible(partial(self._course, scene, scene, turn) for scene in scenes))
        rng = np.random.default_rng(first.seed)
        return chain([first], _possible(repeat(partial(Course, first.robot, first.scene, rng))))

    def _course(self, scene: int, number: int, turn: int) -> Course:
        rng = np.random.default_rng([self._split, self._seed, number, 3])
        robot = self._bodies[turn % len(self._bodies)] or random_robot(rng)
        return Course(robot, self._scene(scene), rng)

    def _make_scene(self, index: int) -> Scene:
        if self._modelled:
            return scene_root.load_scene(Path(self._modelled[index % len(self._modelled)]))
        if self._map is None:
            return training_scene(self._split, self._seed, index)
        return _window(self._map, np.random.default_rng([self._split, self._seed, index, 4]))


def _possible(tries: Iterable[Callable[[], Course]]) -> Iterator[Course]:
    misses = 0
    for attempt in tries:
        try:
            course, misses = attempt(), 0
        except NoEpisode:
            misses += 1
            if misses == _MOST_MISSES:
                raise
        else:
            yield course


def _window(whole: Scene, rng: Generator) -> Scene:
    """The walls around a random piece of floor."""
    free_per_row = (whole.top == 0).sum(axis=1)
    row = rng.choice(len(free_per_row), p=free_per_row / free_per_row.sum())
    column, side = rng.choice(np.flatnonzero(whole.top[row] == 0)), round(WINDOW / whole.cell)
    corner = np.clip(
        [row - side // 2, column - side // 2], 0, np.maximum(np.array(whole.top.shape) - side, 0)
    )
    walls = whole.top[corner[0] : corner[0] + side, corner[1] : corner[1] + side] > 0
    stride = max(round(_FINEST_CELL / whole.cell), 1)
    for axis in (0, 1):
        walls = np.logical_or.reduceat(walls, range(0, walls.shape[axis], stride), axis)
    return Scene.from_walls(whole.name, whole.cell * stride, walls)
