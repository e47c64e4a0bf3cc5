"""Drives random robots through training scenes and asks the oracle the way at every step."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from xnavdp.geometry import Array, Pose, Velocity, points_along, wrap
from xnavdp.perception.memory import LocalMemory
from xnavdp.planning.costmap import within_horizon
from xnavdp.policy.observation import body_vector, polar_view
from xnavdp.policy.paths import to_increments
from xnavdp.robots.description import Robot
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.generator import Split
from xnavdp.sim.interface import Spawn
from xnavdp.sim.scene import Scene
from xnavdp.training.bodies import random_robot
from xnavdp.training.oracle import Oracle
from xnavdp.training.scenes import training_scene

FAR_GOALS, NEAR_GOALS, NO_GOALS = 5, 2, 1
LESSONS = FAR_GOALS + NEAR_GOALS + NO_GOALS
STATES_PER_SCENE = 250

_STATES_PER_ROBOT = 70
_STEP = 0.5
_IMAGE_WIDTH = 112


class Demonstrations(NamedTuple):
    """One search from the robot answers every goal at once, so each state teaches several."""

    views: Array  # [n, BEARINGS, FEATURES]
    bodies: Array  # [n, BODY_FEATURES]
    goals: Array  # [n, LESSONS, 2]; NaN for the goal-agnostic branch
    increments: Array  # [n, LESSONS, WAYPOINTS, 2]


def demonstrate(split: Split, seed: int, index: int) -> Demonstrations:
    """`STATES_PER_SCENE` states from one generated scene."""
    scene = training_scene(split, seed, index)
    rng = np.random.default_rng([split, seed, index])
    states: list[tuple[Array, ...]] = []
    while len(states) < STATES_PER_SCENE:
        states.extend(_roam(random_robot(rng), scene, rng))
    columns = zip(*states[:STATES_PER_SCENE], strict=True)
    return Demonstrations(*(np.stack(column) for column in columns))


def _roam(robot: Robot, scene: Scene, rng: Generator) -> Iterator[tuple[Array, ...]]:
    """Follow the oracle from goal to goal, sloppily, so that it also shows how to recover."""
    places = scene.centres(
        *np.nonzero(scene.clearance(robot.height) > robot.footprint.turning_radius + 0.05)
    )
    if not len(places):
        return
    (x, y), target = rng.choice(places, 2)
    simulator, memory, body = BuiltinSimulator(), LocalMemory(robot), body_vector(robot)
    spawn = Spawn(
        robot, scene, Pose(x, y, rng.uniform(-math.pi, math.pi)), int(rng.integers(2**31))
    )
    state = simulator.reset(0, spawn)
    sloppiness, veer, bumps = rng.uniform(0.0, 0.5), 0.0, 0

    for _ in range(_STATES_PER_ROBOT):
        (frame,) = simulator.render(_IMAGE_WIDTH)
        grid = memory.update(frame.depth, frame.intrinsics, robot.camera.mount, state.odometry)
        oracle = Oracle(robot, scene, state, grid)

        options = np.concatenate([[target], places[rng.integers(len(places), size=500)]])
        relative = within_horizon(state.pose.to_local(options))
        distance = np.hypot(relative[:, 0], relative[:, 1])
        reachable = oracle.reaches(relative)
        far = np.flatnonzero(reachable & (distance > 2.5))
        near = np.flatnonzero(reachable & (distance <= 2.5))
        if len(far) < FAR_GOALS + 10 or len(near) < NEAR_GOALS or bumps > 3:
            return
        goals = relative[[*far[:FAR_GOALS], *near[:NEAR_GOALS]]]
        # Few places lie within a step of the robot, yet every trip ends there.
        arriving = goals[-1] * rng.uniform(0.02, 0.5)
        goals[-1] = arriving if oracle.reaches(arriving[None])[0] else goals[-1]
        paths = [oracle.path_to(goal) for goal in goals]
        paths.append(_wander(oracle, relative[far[-3:]]))
        yield (
            polar_view(grid, state.odometry.pose, robot),
            body,
            np.concatenate([goals, np.full((NO_GOALS, 2), np.nan)]).astype(np.float32),
            to_increments(np.stack(paths)).astype(np.float16),
        )

        if not reachable[0] or distance[0] < 0.5:
            target = options[far[-1]]
        veer = 0.7 * veer + rng.normal(0, sloppiness)
        way = oracle.path_to(
            within_horizon(state.pose.to_local(target)) if reachable[0] else goals[0]
        )
        (state,) = simulator.step([_pursue(way, veer)], _STEP)
        if state.touching:
            bumps += 1
            (state,) = simulator.step([Velocity(-0.3, 0.0)], _STEP)


def _wander(oracle: Oracle, places: Array) -> Array:
    """With no goal: of the ways to a few far places, the one that turns back least."""
    return max((oracle.path_to(place) for place in places), key=lambda path: path[6, 0])


def _pursue(path: Array, veer: float) -> Velocity:
    x, y = points_along(path, np.array(0.6))
    bearing = wrap(math.atan2(y, x) + veer)
    return Velocity(0.7 * max(1 - abs(bearing), 0.0), min(max(1.5 * bearing, -1.3), 1.3))
