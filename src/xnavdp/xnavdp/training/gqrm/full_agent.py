"""The authors' network as GQRM's agent. A state is stored as its encoder's tokens."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from xnavdp.errors import Refusal
from xnavdp.geometry import Array, arc_lengths
from xnavdp.perception.pictures import at_ages
from xnavdp.planning.situation import Situation
from xnavdp.policy.diffusion import Denoiser
from xnavdp.policy.full import shaping
from xnavdp.policy.full.checkpoint import Checkpoint, listing, write_checkpoint
from xnavdp.policy.full.conventions import CONVENTIONS
from xnavdp.policy.full.loading import probe_history
from xnavdp.policy.full.mounts import Mount
from xnavdp.policy.full.network import (
    EMBODIMENTS,
    SCALE,
    SHAPE,
    SIGNALS,
    TUNED_STEPS,
    FullNetwork,
    Mode,
)
from xnavdp.policy.full.stacks import STEPS, Context
from xnavdp.policy.observation import Observations
from xnavdp.policy.precision import has_bfloat16
from xnavdp.robots.description import load_robot
from xnavdp.training.gqrm.agent import Agent
from xnavdp.training.gqrm.courses import RANDOM_BODY
from xnavdp.training.gqrm.recipe import Recipe

LONGEST_REVERSE = 1.5

_STACK = ("input_embed", "decoder", "layernorm")
_SHARED = ("embodiment_embedding", "embody_tgt_delta", "embody_out_film")
_ACTOR = (*(f"{name}_ft" for name in (*_STACK, "action_head")), *_SHARED)
_CRITIC = (*(f"{name}_q" for name in _STACK), "q_pool_mlp", "q1_heads", "q2_heads", *_SHARED)
_TARGETS = ("q1_target_heads", "q2_target_heads")


class FullAgent(Agent):
    shape, scale, steps, sees_pictures = SHAPE, SCALE, STEPS, True

    def __init__(self, start: Checkpoint, recipe: Recipe, device: torch.device) -> None:
        super().__init__()
        if recipe.learning.mirror or not recipe.embodied:
            raise Refusal("the full network needs learning.mirror: false and embodied: true")
        tensors = dict(start.tensors) if start.kind == "x-navdp" else _extended(start.tensors)
        for name in _under(tensors, (*_ACTOR, *_CRITIC, *_TARGETS)):
            tensors[name] = nn.Parameter(tensors[name].to(device, copy=True))
            self.register_parameter(name.replace(".", "/"), tensors[name])  # type: ignore[arg-type]
        robots = [load_robot(name) for name in recipe.collection.bodies if name != RANDOM_BODY]
        mounts = (*start.header.mounts, *(Mount.of(robot, robot.camera.mount) for robot in robots))
        conventions = recipe.conventions or start.header.conventions
        changes = {"mounts": tuple(dict.fromkeys(mounts)), "conventions": conventions}
        self._checkpoint = Checkpoint("x-navdp", tensors, start.header.model_copy(update=changes))
        dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
        self._network = FullNetwork(self._checkpoint, Mode("training", device, dtype, dtype))
        self._conventions = CONVENTIONS[conventions]
        if start.kind == "navdp":
            self._blend_in_embodiment()

    def observe(self, situation: Situation) -> dict[str, Array]:
        history, body = situation.history, EMBODIMENTS.index(situation.robot.embodiment)
        memory = self._network.encoder(at_ages(history, self._conventions.ages), history[-1])
        return {
            "memory": memory[0].half().cpu().numpy(),
            "goal": self._conventions.goal(situation.goal, body),
            "embodiment": np.array(body),
        }

    def denoiser(self, seen: Observations, agnostic: bool = False, tuned: bool = True) -> Denoiser:
        context = self._context(seen)
        return self._network.denoiser(context._replace(goal=context.goal * (not agnostic)), tuned)

    def tuned_levels(self) -> tuple[Tensor, Tensor]:
        """These weights turn the error of the clean path into that of the noise."""
        signals = SIGNALS[:TUNED_STEPS]
        return signals, signals**2 / (1 - signals**2)

    def settle(self, increments: Tensor) -> Tensor:
        return _each_path(increments, lambda path: self._conventions.shaped(path)[1:])

    def tidy(self, increments: Tensor) -> Tensor:
        def drivable(path: Array) -> Array:
            path = shaping.reverse_cut(path)
            length = arc_lengths(shaping.with_origin(path))[-1]
            if path[0, 0] < 0 and length > LONGEST_REVERSE:
                path = path * torch.empty(()).uniform_(0.1, LONGEST_REVERSE).item() / length
            return shaping.smooth(shaping.turn_projection(path), self._conventions.slack)[1:]

        # The authors regress on steps beyond 1, which the sampler can never draw.
        return _each_path(increments, drivable).clamp(-1, 1)

    def values(self, seen: Observations, increments: Tensor, target: bool = False) -> Tensor:
        shown = self._conventions.for_critic(increments)
        return self._network.twin_q.values(self._context(seen), shown, target)

    def actor_weights(self) -> Iterator[nn.Parameter]:
        return self._weights(_ACTOR)

    def critic_weights(self) -> Iterator[nn.Parameter]:
        return self._weights(_CRITIC)

    def target_pairs(self) -> Iterator[tuple[nn.Parameter, nn.Parameter]]:
        return zip(self._weights(_TARGETS), self._weights(("q1_heads", "q2_heads")), strict=True)

    def save(self, path: Path, training: dict[str, Any]) -> None:
        header = self._checkpoint.header.model_copy(update={"training": training})
        write_checkpoint(self._checkpoint._replace(header=header), path)

    @torch.no_grad()
    def _blend_in_embodiment(self) -> None:
        """The tuned denoiser should start as the base one, yet it attends to one token more.

        An average of the other tokens draws at most an average share of any head's attention,
        whereas the authors' random one may draw it all.
        """
        history, tensors = probe_history(), self._checkpoint.tensors
        memory = self._network.encoder(at_ages(history, self._conventions.ages), history[-1])[0]
        positions = tensors["cond_pos_embed.position_embedding.weight"][4:].to(memory)
        tensors["embodiment_embedding.weight"][:] = (memory + positions).mean(0)

    def _weights(self, modules: tuple[str, ...]) -> Iterator[nn.Parameter]:
        names = _under(self._checkpoint.tensors, modules)
        return (self.get_parameter(name.replace(".", "/")) for name in names)

    def _context(self, seen: Observations) -> Context:
        goal = self._network.point_tokens(seen["goal"])
        return Context(seen["memory"].float(), goal, seen["embodiment"])


def _under(tensors: dict[str, Tensor], modules: tuple[str, ...]) -> list[str]:
    return sorted(name for name in tensors if name.partition(".")[0] in modules)


def _each_path(increments: Tensor, change: Callable[[Array], Array]) -> Tensor:
    paths = increments.flatten(0, -3).double().cumsum(1).cpu().numpy() / SCALE
    changed = shaping.with_origin(np.stack([change(path) for path in paths]))
    return torch.from_numpy(SCALE * np.diff(changed, axis=1)).to(increments).view_as(increments)


def _extended(navdp: dict[str, Tensor]) -> dict[str, Tensor]:
    """NavDP's tensors, with the parts that post-training adds as they are at its start."""
    tensors = {}
    for name, (shape, used) in listing("x-navdp").items():
        module, dot, rest = name.partition(".")
        original = module.removesuffix("_ft").removesuffix("_q").replace("_q_", "_") + dot + rest
        if original in navdp:
            tensors[name] = navdp[original]
        elif len(shape) < 2 or name.startswith(("embody_tgt_delta.2", "embody_out_film")):
            tensors[name] = torch.zeros(shape)
        elif used:
            tensors[name] = torch.empty(shape).uniform_(-1, 1) / math.sqrt(shape[1])
    targets = _under(tensors, _TARGETS)
    return tensors | {name: tensors[name.replace("_target", "")] for name in targets}
