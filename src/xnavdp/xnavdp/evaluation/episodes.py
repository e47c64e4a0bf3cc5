"""Starts and goals, and the shortest way between them for a given robot."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from xnavdp.errors import Refusal
from xnavdp.geometry import Array, Pose, arc_lengths
from xnavdp.planning.marching import descend, march
from xnavdp.robots.description import Robot
from xnavdp.sim.scene import Scene

MIN_LENGTH, MAX_LENGTH = 4.0, 20.0
PASSING_MARGIN = 0.08  # on each side, for a gap to count as a way
START_MARGIN, GOAL_MARGIN = 0.2, 0.05  # beyond the room to turn on the spot

_TRIES = 40


class Episode(NamedTuple):
    start: Pose
    goal: Array
    shortest: float


class NoEpisode(Refusal):
    """The scene has no start and goal that suit the robot."""


class EpisodeSampler:
    def __init__(self, scene: Scene, robot: Robot) -> None:
        self.scene, self._robot = scene, robot
        self.clearance = scene.clearance(robot.height)
        self._passable = self.clearance >= robot.footprint.width / 2 + PASSING_MARGIN
        self._cost = np.where(self._passable, scene.cell, np.inf)
        self._starts = np.argwhere(self.clearance >= robot.footprint.turning_radius + START_MARGIN)

    def between(self, start: Pose, goal: Array) -> Episode:
        scene, name = self.scene, self._robot.name
        for end, place in (("start", start.xy), ("goal", goal)):
            if not ((place > 0) & (place < scene.size)).all():
                raise NoEpisode(f"its {end} lies outside the map")
            if not self._passable[scene.index(place)]:
                raise NoEpisode(f"its {end} is unknown, occupied, or too near a wall for {name}")
        row, column = scene.index(start.xy)
        lengths = march(self._cost, float(column), float(row), np.inf)
        if lengths[scene.index(goal)] == np.inf:
            raise NoEpisode(f"no way that {name} fits through joins its start and goal")
        shortest = self._way_length(lengths, (row, column), scene.index(goal))
        return Episode(start, goal, max(shortest, scene.cell))

    def sample(self, rng: Generator, obstructed: bool) -> Episode:
        """With `obstructed`, the straight line from start to goal is never open."""
        scene = self.scene
        roomy = self.clearance >= self._robot.footprint.turning_radius + GOAL_MARGIN
        for _ in range(_TRIES if len(self._starts) else 0):
            row, column = self._starts[rng.choice(len(self._starts))]
            start = scene.centres(row, column)
            lengths = march(self._cost, float(column), float(row), MAX_LENGTH)
            goals = np.argwhere(roomy & (lengths >= MIN_LENGTH) & (lengths <= MAX_LENGTH))
            for goal_row, goal_column in rng.choice(goals, min(len(goals), _TRIES)):
                goal = scene.centres(goal_row, goal_column)
                if obstructed and self._passable[scene.along(start, goal)].all():
                    continue
                shortest = self._way_length(lengths, (row, column), (goal_row, goal_column))
                if MIN_LENGTH <= shortest <= MAX_LENGTH:
                    heading = rng.uniform(-math.pi, math.pi)
                    return Episode(Pose(start[0], start[1], heading), goal, shortest)
        raise NoEpisode(
            f"{scene.name}: {self._robot.name} has no start and goal "
            f"{MIN_LENGTH:g}-{MAX_LENGTH:g} m apart that it can drive between"
        )

    def _way_length(
        self, lengths: Array, start: tuple[Array, Array], goal: tuple[Array, Array]
    ) -> float:
        """Marching overestimates by up to 2%, which would flatter SPL; the path does not."""
        way = descend(lengths, float(goal[1]), float(goal[0]))
        return float(arc_lengths(np.vstack([way[::6], start[::-1]]))[-1] * self.scene.cell)
