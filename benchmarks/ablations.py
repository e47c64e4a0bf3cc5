"""What each part of the stack is worth, for the Dingo on the generated suite."""

import argparse
import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from xnavdp.evaluation.evaluate import Evaluation, run_numbered
from xnavdp.evaluation.scoring import Result, summarise
from xnavdp.geometry import Array
from xnavdp.parallel import map_on_cores
from xnavdp.planning.situation import Situation
from xnavdp.policy.interface import Policy
from xnavdp.policy.paths import MAX_LENGTH, WAYPOINTS
from xnavdp.settings import PlannerSettings, TrackerSettings


class StraightLine(Policy):
    def propose(
        self, situation: Situation, agnostic: Array, previous: Array | None, rng: Generator
    ) -> tuple[Array, Array]:
        end = situation.goal * min(MAX_LENGTH / np.linalg.norm(situation.goal), 1)
        return np.linspace(0 * end, end, WAYPOINTS + 1)[None], np.zeros(1)


def variants(policy: str) -> dict[str, Callable[[int], Result]]:
    def setup(guard: bool = True, **planner: Any) -> Evaluation:
        settings = PlannerSettings(policy=policy, **planner)
        return Evaluation(planner=settings, tracker=TrackerSettings(guard=guard))

    return {
        "no guard": partial(run_numbered, setup(guard=False)),
        "no RTC": partial(run_numbered, setup(rtc=False)),
        "one path, no ranking": partial(run_numbered, setup(candidates=1)),
        "straight at the goal": partial(run_numbered, setup(candidates=1), policy=StraightLine()),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="compact")
    parser.add_argument("--episodes", type=int, default=100)
    options = parser.parse_args()
    for name, run in variants(options.policy).items():
        summary = summarise(list(map_on_cores(run, range(options.episodes), "episode")))
        print(json.dumps({"variant": name, **summary}), flush=True)
