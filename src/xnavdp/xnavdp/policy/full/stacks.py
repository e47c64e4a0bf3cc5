"""The three 16-layer stacks: the base denoiser, the fine-tuned one, and twin Q.

Actions are [states, candidates, 24, 3]; `Context` holds what all of a state's candidates share.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from xnavdp.policy.full.blocks import WIDTH, DecoderLayer
from xnavdp.policy.full.weights import Weights

STEPS, LAYERS = 10, 16

# (noisy actions [len(steps) * states, ...], steps) -> the noise in them
NoisePredictor = Callable[[Tensor, Sequence[int]], Tensor]


class Context(NamedTuple):
    memory: Tensor  # [states, 128, WIDTH]
    goal: Tensor  # [states, 3, WIDTH]
    embodiment: Tensor  # [states] indices


def time_tokens() -> Tensor:
    rates = 10_000 ** -(torch.arange(WIDTH // 2) / (WIDTH // 2 - 1))
    angles = torch.arange(STEPS)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], -1)


class _Body(NamedTuple):
    """What the embodiment adds, each [states, 1, WIDTH]."""

    token: Tensor
    shift: Tensor
    gain: Tensor
    offset: Tensor


class _Stack:
    def __init__(self, weights: Weights, suffix: str) -> None:
        exact = weights.exact()
        self._layers = [
            DecoderLayer(weights.under(f"decoder{suffix}.layers.{index}."))
            for index in range(LAYERS)
        ]
        self._embed = exact.linear(f"input_embed{suffix}.")
        self._norm = weights.norm(f"layernorm{suffix}.")
        self._action_positions = weights["out_pos_embed.position_embedding.weight"]
        self._context_positions = weights["cond_pos_embed.position_embedding.weight"]
        self._embodied = bool(suffix)
        if self._embodied:
            self._bodies = weights["embodiment_embedding.weight"]
            self._shift = [exact.linear(f"embody_tgt_delta.{index}.") for index in (0, 2)]
            self._film = exact.linear("embody_out_film.")

    def _body(self, context: Context) -> _Body | None:
        if not self._embodied:
            return None
        token = functional.embedding(context.embodiment[:, None], self._bodies)
        shift = self._shift[1](functional.gelu(self._shift[0](token)))
        return _Body(token, shift, *self._film(token).chunk(2, -1))

    def _tokens(self, context: Context, body: _Body | None) -> Tensor:
        """The context but for its first token, the time."""
        placed = torch.cat([context.goal, context.memory], 1) + self._context_positions[1:]
        return torch.cat([placed, body.token], 1) if body else placed

    def _project(self, tokens: Tensor) -> list[Tensor]:
        return [layer.keys_and_values(tokens) for layer in self._layers]

    def _features(
        self, actions: Tensor, projected: list[Tensor], body: _Body | None, causal: bool
    ) -> Tensor:
        x = self._embed(actions) + self._action_positions
        if body:
            laps = len(actions) // len(body.token)
            body = _Body(*(part.repeat(laps, 1, 1)[:, None] for part in body))
            x = x + body.shift
        for layer, keys_and_values in zip(self._layers, projected, strict=True):
            x = x + layer.attend_to_self(layer.norms[0](x), causal)
            x = x + layer.attend_to_context(layer.norms[1](x), keys_and_values)
            x = x + layer.narrow(functional.gelu(layer.widen(layer.norms[2](x))))
        return (1 + body.gain) * self._norm(x) + body.offset if body else self._norm(x)


class DenoiserStack(_Stack):
    def __init__(self, weights: Weights, suffix: str) -> None:
        super().__init__(weights, suffix)
        self._head = weights.exact().linear(f"action_head{suffix}.")
        self._times = time_tokens().to(weights.device) + self._context_positions[0]

    def given(self, context: Context) -> NoisePredictor:
        """Projects the context once, with all ten time tokens; a step then picks its own."""
        body, times = self._body(context), self._times.expand(len(context.memory), -1, -1)
        projected = self._project(torch.cat([times, self._tokens(context, body)], 1))

        def predict(noisy: Tensor, steps: Sequence[int]) -> Tensor:
            picked = [
                torch.cat([torch.cat([kv[:, t : t + 1], kv[:, STEPS:]], 1) for t in steps])
                for kv in projected
            ]
            return self._head(self._features(noisy, picked, body, causal=True))

        return predict


class BaseStack(DenoiserStack):
    """NavDP's one stack is also its critic."""

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights, "")
        self._critic = weights.exact().linear("critic_head.")

    def values(self, memory: Tensor, actions: Tensor) -> Tensor:
        """[states, candidates]. The goal is hidden from it, so it judges safety alone."""
        projected = self._project(memory + self._context_positions[4:])
        return self._critic(self._features(actions, projected, None, causal=False).mean(-2))[..., 0]


class TwinQStack(_Stack):
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights, "_q")
        self._pool = [weights.linear("q_pool_mlp.0."), weights.exact().linear("q_pool_mlp.2.")]
        self._heads = {
            target: [weights.exact().linear(f"q{twin}_{name}.") for twin in (1, 2)]
            for target, name in ((False, "heads"), (True, "target_heads"))
        }

    def values(self, context: Context, actions: Tensor, target: bool = False) -> Tensor:
        """[2, states, candidates]"""
        body = self._body(context)
        projected = self._project(self._tokens(context, body))
        features = self._features(actions, projected, body, causal=False)
        pooled = self._pool[1](functional.gelu(self._pool[0](features.flatten(-2)).float()))
        return torch.stack([head(pooled)[..., 0] for head in self._heads[target]]).float()
