"""What each part of the stack is worth, for the Dingo on the generated suite."""

import argparse
import json
from functools import partial

import numpy as np
from numpy.random import Generator

from xnavdp.evaluation.evaluate import Evaluation, run_numbered
from xnavdp.evaluation.scoring import summarise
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


ONE_PATH = Evaluation(planner=PlannerSettings(candidates=1))
VARIANTS = {
    "no guard": partial(run_numbered, Evaluation(tracker=TrackerSettings(guard=False))),
    "no RTC": partial(run_numbered, Evaluation(planner=PlannerSettings(rtc=False))),
    "one path, no ranking": partial(run_numbered, ONE_PATH),
    "straight at the goal": partial(run_numbered, ONE_PATH, policy=StraightLine()),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100)
    episodes = range(parser.parse_args().episodes)
    for name, run in VARIANTS.items():
        summary = summarise(list(map_on_cores(run, episodes, "episode")))
        print(json.dumps({"variant": name, **summary}), flush=True)
