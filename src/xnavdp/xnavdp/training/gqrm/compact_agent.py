"""The compact network as an agent."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from xnavdp.geometry import Array
from xnavdp.planning.situation import Situation
from xnavdp.policy.diffusion import Denoiser
from xnavdp.policy.observation import Observations, for_actor, for_critic
from xnavdp.policy.paths import MAX_LENGTH, SCALE, WAYPOINTS
from xnavdp.training.gqrm.agent import Agent
from xnavdp.training.gqrm.perturbation import respace
from xnavdp.training.gqrm.recipe import Recipe
from xnavdp.training.imitation import MIRRORED_BEARINGS
from xnavdp.training.network import CompactNetwork, save_network

CRITIC_WIDTH = 192


class CompactAgent(Agent):
    shape, scale = (WAYPOINTS, 2), SCALE

    def __init__(self, start: CompactNetwork, recipe: Recipe) -> None:
        super().__init__()
        changes = {
            "critic_width": start.config.critic_width or CRITIC_WIDTH,
            "metre_value": recipe.metre_value,
            "embodied": recipe.embodied,
        }
        self.steps = start.config.steps
        self.tuned = CompactNetwork(start.config.model_copy(update=changes))
        self.tuned.load_state_dict(start.state_dict(), strict=False)
        self.base, self.target = (copy.deepcopy(self.tuned).requires_grad_(False) for _ in range(2))

    def observe(self, situation: Situation) -> dict[str, Array]:
        return for_actor(situation) | for_critic(situation)

    def mirrored(self, seen: Observations) -> Observations:
        goal, status = seen["goal"].clone(), seen["status"].clone()
        goal[:, 1] *= -1
        status[:, 1] *= -1
        view, ground = seen["view"][:, MIRRORED_BEARINGS], seen["ground"].flip(-2)
        return seen | {"view": view, "ground": ground, "goal": goal, "status": status}

    def denoiser(self, seen: Observations, agnostic: bool = False, tuned: bool = True) -> Denoiser:
        network = self.tuned if tuned else self.base
        goals = seen["goal"][:, None] * (torch.nan if agnostic else 1)
        context = network.encode(seen["view"], seen["body"], goals)
        return lambda noisy, signal: network.denoise(context, noisy, signal.to(noisy.device))

    def tidy(self, increments: Tensor) -> Tensor:
        return respace(increments, MAX_LENGTH * SCALE)

    def values(self, seen: Observations, increments: Tensor, target: bool = False) -> Tensor:
        return (self.target if target else self.tuned).values(seen, increments)

    def actor_weights(self) -> Iterator[nn.Parameter]:
        named = self.tuned.named_parameters()
        return (weight for name, weight in named if not name.startswith("critic."))

    def critic_weights(self) -> Iterator[nn.Parameter]:
        return self.tuned.get_submodule("critic").parameters()

    def target_pairs(self) -> Iterator[tuple[nn.Parameter, nn.Parameter]]:
        return zip(self.target.parameters(), self.tuned.parameters(), strict=True)

    def save(self, path: Path, training: dict[str, Any]) -> None:
        """The target network: a running mean of the weights is steadier than the last of them."""
        save_network(self.target, path, training)
