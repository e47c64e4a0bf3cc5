"""The paper's ablations: short runs from `compact-imitation`, scored with no guard.

A variant's seeds run side by side, a thread each. Run it again to go on where it stopped.
"""

import argparse
import json
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import torch

from xnavdp.evaluation.evaluate import Evaluation, run_numbered
from xnavdp.evaluation.scoring import Result, summarise
from xnavdp.files import write_json
from xnavdp.parallel import map_on_cores
from xnavdp.policy.locations import LATEST_FILE
from xnavdp.settings import PlannerSettings, TrackerSettings
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.training.gqrm.recipe import PRESETS, Options
from xnavdp.training.gqrm.run import RECIPE_FILE, train

ROBOTS = ("dingo", "go2", "g1")
TRAINED: dict[str, dict[str, Any]] = {
    "gqrm": {},
    "minibatch-normalisation": {"learning": {"normalisation": "minibatch"}},
    "no-agnostic-mixing": {"perturbation": {"mixing": 0, "agnostic": 0}},
    "no-flips": {"perturbation": {"flip": 0}},
    "no-embodiment": {"embodied": False},
    "authors-normalisation": {"learning": {"normalisation": "group_mean"}},
    "authors-rewards": {"rewards": PRESETS["paper"]["rewards"]},
}
# These change only how the `gqrm` policy is used.
DEPLOYED: dict[str, dict[str, Any]] = {"no-rtc": {"rtc": False}, "one-sample": {"candidates": 1}}


def run(options: argparse.Namespace, job: tuple[str, int]) -> None:
    variant, seed = job
    torch.set_num_threads(1)
    out, settings = (options.out / f"{variant}-{seed}{suffix}" for suffix in ("", ".settings"))
    # The last policy is scored, not the best, so validation would only cost time.
    budget = {"minutes": options.minutes, "validation": {"episodes": 1}}
    # The default warm-up of the critic would leave the actor hardly any of so short a run.
    learning = {"critic_warm_up": 500} | TRAINED[variant].get("learning", {})
    write_json(settings, TRAINED[variant] | budget | {"learning": learning})
    asked = Options(out=out, settings=settings, policy="compact-imitation", seed=seed)
    resumed = Options(out=out, resume=True)
    train(resumed if (out / RECIPE_FILE).exists() else asked, BuiltinSimulator())

    for name in (variant, *(DEPLOYED if variant == "gqrm" else ())):
        if not (path := options.out / f"{name}-{seed}.json").exists():
            planner = PlannerSettings(
                policy=str(out / LATEST_FILE), route=False, **DEPLOYED.get(name, {})
            )
            write_json(path, [vars(result) for result in score(planner, options.episodes, seed)])


def score(planner: PlannerSettings, episodes: int, seed: int) -> list[Result]:
    """Each seed has episodes of its own, the same for every variant."""
    setup = partial(Evaluation, planner=planner, tracker=TrackerSettings(guard=False))
    numbers = range(seed * episodes, (seed + 1) * episodes)
    return [run_numbered(setup(robot=ROBOTS[number % len(ROBOTS)]), number) for number in numbers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/ablations"))
    parser.add_argument("--variants", nargs="*", choices=TRAINED, default=list(TRAINED))
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--minutes", type=float, default=15.0)
    parser.add_argument("--episodes", type=int, default=45, help="per run")
    options = parser.parse_args()
    jobs = list(product(options.variants, options.seeds))
    list(map_on_cores(partial(run, options), jobs, "run", at_once=len(options.seeds)))

    for name in (*TRAINED, *DEPLOYED):
        files = sorted(options.out.glob(f"{name}-*.json"))
        runs = [[Result(**fields) for fields in json.loads(path.read_text())] for path in files]
        if runs:
            pooled = summarise([result for results in runs for result in results])
            by_seed = [summarise(results)["spl"] for results in runs]
            print(json.dumps({"variant": name, **pooled, "spl_by_seed": by_seed}))


if __name__ == "__main__":
    main()
