"""What each part of the stack is worth, for the Dingo on the generated suite."""

import argparse
import json
from collections.abc import Callable
from functools import partial
from typing import Any

from xnavdp.evaluation.baseline import BASELINE
from xnavdp.evaluation.evaluate import Evaluation, run_numbered
from xnavdp.evaluation.scoring import Result, summarise
from xnavdp.parallel import map_on_cores
from xnavdp.settings import PlannerSettings, TrackerSettings


def variants(policy: str) -> dict[str, Callable[[int], Result]]:
    def setup(guard: bool = True, **planner: Any) -> Evaluation:
        settings = PlannerSettings(**{"policy": policy} | planner)
        return Evaluation(planner=settings, tracker=TrackerSettings(guard=guard))

    return {
        "the policy alone": partial(run_numbered, setup(guard=False, route=False)),
        "with the guard": partial(run_numbered, setup(route=False)),
        "the whole stack": partial(run_numbered, setup()),
        "classical baseline": partial(run_numbered, setup(policy=BASELINE)),
        "no RTC": partial(run_numbered, setup(rtc=False)),
        "one path, no ranking": partial(run_numbered, setup(candidates=1)),
        "straight at the goal": partial(run_numbered, setup(policy=BASELINE, route=False)),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="compact")
    parser.add_argument("--episodes", type=int, default=300)
    options = parser.parse_args()
    for name, run in variants(options.policy).items():
        summary = summarise(list(map_on_cores(run, range(options.episodes), "episode")))
        print(json.dumps({"variant": name, **summary}), flush=True)
