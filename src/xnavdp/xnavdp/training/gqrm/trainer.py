"""Rounds of playing and learning, and all that a run must remember between them."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from time import perf_counter
from typing import Any

import numpy as np
import torch

from xnavdp.geometry import Array
from xnavdp.planning.situation import Situation
from xnavdp.policy.paths import to_paths
from xnavdp.sim.interface import Simulator
from xnavdp.training.gqrm.agent import Agent, batch_of
from xnavdp.training.gqrm.courses import Courses
from xnavdp.training.gqrm.fleet import Fleet
from xnavdp.training.gqrm.learner import Learner, NotFinite
from xnavdp.training.gqrm.ranks import Ranks
from xnavdp.training.gqrm.recipe import Recipe
from xnavdp.training.gqrm.replay import Replay, Round, as_columns

_SCENES_PER_ROUND = 100_000  # more than any round uses, so a resumed run meets new scenes


@dataclass
class Progress:
    rounds: int = 0
    transitions: int = 0
    seconds: float = 0.0
    validated_round: int = -1
    best_round: int = 0
    best_score: float = -1.0

    def summary(self, out: Path) -> str:
        best = f"that of round {self.best_round}" if self.best_round else "still the starting one"
        return (
            f"{self.rounds} rounds, {self.transitions} transitions. The best policy in {out} is "
            f"{best}, with a clean SPL of {self.best_score:.3f} in validation"
        )


class Trainer:
    def __init__(self, agent: Agent, recipe: Recipe, ranks: Ranks) -> None:
        self.agent, self._recipe, self._ranks = agent, recipe, ranks
        self.robots = ranks.share_of(recipe.collection.robots)
        self.learner = Learner(agent, recipe.learning, recipe.perturbation, ranks)
        self.replay = Replay(recipe.collection.memory)
        self.progress = Progress()

    def state(self) -> dict[str, Any]:
        parts = {name: part.state_dict() for name, part in self._parts().items()}
        return {"progress": asdict(self.progress), "updates": self.learner.updates, **parts}

    def restore(self, state: dict[str, Any]) -> None:
        self.progress, self.learner.updates = Progress(**state["progress"]), state["updates"]
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def deploy(self, simulator: Simulator, courses: Courses) -> None:
        """Put the robots into their first episodes."""
        recipe, ranks, rounds = self._recipe, self._ranks, self.progress.rounds
        torch.manual_seed(hash((recipe.seed, ranks.rank, rounds)))
        first = rounds * _SCENES_PER_ROUND + ranks.rank
        if length := recipe.collection.rounds_per_stage:
            stream = courses.on_stage(first, turn=rounds // length + ranks.rank)
        else:
            stream = courses.starting_at(first, ranks.count)
        rules, pictures = recipe.rewards, self.agent.sees_pictures
        self._fleet = Fleet(simulator, stream, self.robots, recipe.collection, rules, pictures)
        self.replay.break_off()

    @property
    def needs_new_stage(self) -> bool:
        length = self._recipe.collection.rounds_per_stage
        return length is not None and self.progress.rounds % length == 0

    def play(self) -> tuple[dict[str, torch.Tensor], dict[str, float]]:
        """One plan for every robot. Returns what was added to the buffer, and figures."""
        started = perf_counter()
        outcomes = self._fleet.play(self._choose)
        (faults,) = self._ranks.sum([not np.isfinite(outcomes.rewards).all()])
        if faults:
            raise NotFinite(f"a reward is not finite in round {self.progress.rounds + 1}")
        ends = map(torch.from_numpy, (outcomes.rewards, outcomes.final, outcomes.cut_short))
        columns = as_columns(Round(self._seen, self._increments, *ends))
        self.replay.add(columns)
        transitions = self.robots * self._ranks.count
        self.progress.rounds += 1
        self.progress.transitions += transitions
        speed = {"speed/transitions_per_second": transitions / (perf_counter() - started)}
        return columns, _means(outcomes.figures) | speed

    def learn(self) -> dict[str, float]:
        recipe, ranks, started = self._recipe, self._ranks, perf_counter()
        ready = len(self.replay) >= min(recipe.collection.warm_up, recipe.collection.memory)
        # Ranks update together or not at all.
        if ranks.sum([ready and self.replay.can_sample()]) != [ranks.count]:
            return {}
        figures = defaultdict(list)
        for _ in range(recipe.learning.updates):
            batch = self.replay.sample(ranks.share_of(recipe.learning.critic_batch), ranks.device)
            for name, value in self.learner.update(batch).items():
                figures[name].append(value)
        speed = {"speed/updates_per_second": recipe.learning.updates / (perf_counter() - started)}
        return _means(figures) | speed

    def _choose(self, situations: list[Situation]) -> Array:
        settings = self._recipe.collection
        self._seen = batch_of([self.agent.observe(situation) for situation in situations])
        explores = torch.tensor(self._fleet.explores)
        greedy = ~explores | (torch.rand(len(explores)) < settings.greedy)
        self._increments = self.learner.act(self._seen, settings.candidates, explores, greedy)
        return to_paths(self._increments[..., :2].double().numpy(), self.agent.scale)

    def _parts(self) -> dict[str, Any]:
        learner = self.learner
        return {
            "agent": self.agent,
            "actor": learner.actor_optimiser,
            "critic": learner.critic_optimiser,
        }


def _means(figures: dict[str, list[float]]) -> dict[str, float]:
    return {name: fmean(values) for name, values in figures.items()}
