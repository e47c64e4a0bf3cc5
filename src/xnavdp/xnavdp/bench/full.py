"""The full network against the plain baseline, on the same threads and synthetic weights."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np
import torch

from xnavdp.bench.measures import Table
from xnavdp.bench.plain_full import PlainNetwork
from xnavdp.geometry import STILL, Pose
from xnavdp.perception.grid import Grid
from xnavdp.planning.situation import Situation
from xnavdp.policy.full.checkpoint import Checkpoint
from xnavdp.policy.full.goals import Goal
from xnavdp.policy.full.loading import modes, probe_history, probe_paths, waypoint_error
from xnavdp.policy.full.policy import FullPolicy
from xnavdp.policy.full.synthetic import synthetic_checkpoint
from xnavdp.policy.precision import best_device
from xnavdp.robots.description import load_robot
from xnavdp.training.gqrm.agent import batch_of
from xnavdp.training.gqrm.full_agent import FullAgent
from xnavdp.training.gqrm.learner import Learner
from xnavdp.training.gqrm.ranks import Ranks
from xnavdp.training.gqrm.recipe import Learning, Recipe

PLANS = 5
GOALS = np.array([(3.0, -1.5), (1.0, 4.0)])
GROUP = 64

_PREVIOUS = np.linspace((-0.2, 0.0), (3.0, 0.5), 25)


def measure() -> Table:
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    checkpoint = synthetic_checkpoint("x-navdp")
    return time_planning(checkpoint) | time_actor_update(checkpoint)


def time_planning(checkpoint: Checkpoint) -> Table:
    """In a steady state: guided, and with a history of which only the last picture is new."""
    history, robot = probe_history(), load_robot("dingo")
    noise = FullPolicy.noise(8, np.random.default_rng(0))
    plain = PlainNetwork(checkpoint, embodiment=0, device=best_device())
    baseline = _seconds(partial(plain.plan, history[-8:], GOALS[0], _PREVIOUS, noise), PLANS)
    table = {"full_plan_plain": {"median_s": baseline, "threads": torch.get_num_threads()}}

    def plan(policy: FullPolicy) -> None:
        seen = (*history[:-1], replace(history[-1]))
        policy.draw(seen, Goal(GOALS[0]), robot, _PREVIOUS, noise)

    drawn = []
    for mode in reversed(modes(best_device())):
        policy = FullPolicy(checkpoint, mode)
        drawn.append(probe_paths(policy))
        seconds = _seconds(partial(plan, policy), PLANS)
        table[f"full_plan_{mode.name}"] = {
            "median_s": seconds,
            "times_faster": baseline / seconds,
            "waypoint_error_cm": 100 * waypoint_error(drawn[-1], drawn[0]),
        }
    return table


def time_actor_update(checkpoint: Checkpoint) -> Table:
    """One update of each, from 64 samples of each branch per state."""
    history, robot, device = probe_history(), load_robot("dingo"), best_device()
    states = [history[:8], history[-8:]]
    plain = PlainNetwork(checkpoint, embodiment=0, device=best_device())
    baseline = _seconds(partial(plain.update_actor, states, GOALS, GROUP))

    recipe = Recipe(learning=Learning(group=GROUP, samples=GROUP, mirror=False, rehearsal=0))
    agent = FullAgent(checkpoint, recipe, device)
    learner = Learner(agent, recipe.learning, recipe.perturbation, Ranks(device=device))
    situation = partial(Situation, robot, Grid.open_floor(), Pose(), STILL)
    seen = batch_of([agent.observe(situation(*state)) for state in zip(GOALS, states, strict=True)])
    seconds = _seconds(partial(learner.update_actor, {k: v.to(device) for k, v in seen.items()}))
    row = {"seconds": seconds, "plain_seconds": baseline, "times_faster": baseline / seconds}
    return {"full_actor_update": row}


def _seconds(job: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return median(times)
