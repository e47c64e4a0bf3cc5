"""How hard the generated suite is: the score of steering straight at the goal, under the guard."""

import argparse
import json
from functools import partial

import numpy as np
from numpy.random import Generator

from xnavdp.evaluation.evaluate import Evaluation, run_numbered
from xnavdp.evaluation.scoring import summarise
from xnavdp.geometry import Array, Pose
from xnavdp.parallel import map_on_cores
from xnavdp.perception.grid import Grid
from xnavdp.policy.paths import MAX_LENGTH, WAYPOINTS
from xnavdp.settings import PlannerSettings


class StraightLine:
    def propose(
        self, grid: Grid, pose: Pose, goals: Array, previous: Array | None, rng: Generator
    ) -> Array:
        ends = goals * np.minimum(MAX_LENGTH / np.linalg.norm(goals, axis=1, keepdims=True), 1)
        return np.linspace(0 * ends, ends, WAYPOINTS + 1, axis=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100)
    episodes = parser.parse_args().episodes
    run = partial(
        run_numbered, Evaluation(planner=PlannerSettings(candidates=1)), policy=StraightLine()
    )
    print(json.dumps(summarise(list(map_on_cores(run, range(episodes), "episode"))), indent=2))
