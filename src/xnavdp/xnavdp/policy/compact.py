"""The `compact` network: a polar encoder, run once per plan, a small denoiser, and twin Q."""

import torch
from pydantic import Field
from torch import Tensor, nn

from xnavdp.files import Model
from xnavdp.policy import layers
from xnavdp.policy.critic import TwinQ
from xnavdp.policy.observation import BODY_FEATURES, FEATURES, Observations
from xnavdp.policy.paths import SCALE, WAYPOINTS

_EMBODIMENT = 32
_LEVEL_FREQUENCIES = 8


class CompactConfig(Model):
    channels: int = Field(80, ge=8, le=512)
    width: int = Field(256, ge=8, le=2048)
    blocks: int = Field(3, ge=1, le=16)
    steps: int = Field(8, ge=2, le=100)
    critic_width: int = Field(0, ge=0, le=2048)  # 0 for no twin Q
    metre_value: float = Field(1.0, ge=0)  # what twin Q makes of a metre of progress
    embodied: bool = True  # false hides the body from both, to measure what knowing it is worth


def level_features(signal: Tensor) -> Tensor:
    phases = signal[..., None] * torch.arange(1, _LEVEL_FREQUENCIES + 1, device=signal.device)
    return torch.cat([phases.sin(), phases.cos()], -1)


class CompactNetwork(nn.Module):
    def __init__(self, config: CompactConfig) -> None:
        super().__init__()
        self.config = config
        channels, width = config.channels, config.width
        self.embodiment = layers.mlp(BODY_FEATURES, 64, _EMBODIMENT)
        self.embodiment_ring = nn.Linear(_EMBODIMENT, channels)
        self.embodiment_shift = layers.mlp(_EMBODIMENT, 64, width)
        self.embodiment_film = nn.Linear(_EMBODIMENT, 2 * width)
        nn.init.zeros_(self.embodiment_film.weight)
        nn.init.zeros_(self.embodiment_film.bias)

        self.view_input = nn.Linear(2 * FEATURES, channels)
        self.view_blocks = nn.Sequential(*(layers.RingBlock(channels, step) for step in (1, 1, 2)))
        self.goal_input = nn.Linear(layers.GOAL_FEATURES, channels)
        self.goal_blocks = nn.Sequential(*(layers.RingBlock(channels, step) for step in (1, 3, 7)))
        self.squeeze = nn.Linear(channels, 24)
        self.summary = nn.Linear(layers.SECTORS * 24 + 3, width)

        self.path_input = nn.Linear(2 * WAYPOINTS + 2 * _LEVEL_FREQUENCIES, width)
        self.blocks = layers.residual_blocks(width, config.blocks)
        self.norm = nn.LayerNorm(width)
        self.path_output = nn.Linear(width, 2 * WAYPOINTS)
        if config.critic_width:
            self.critic = TwinQ(config.critic_width)

    def encode(self, views: Tensor, bodies: Tensor, goals: Tensor) -> Tensor:
        """The context [states, goals, 3 * width] for `denoise`.

        Takes uint8 `views` [states, BEARINGS, FEATURES], `bodies` [states, BODY_FEATURES] and
        `goals` [states, goals, 2], where NaN selects the goal-agnostic branch.
        """
        embodiment = self.embodiment(bodies * self.config.embodied)
        ring = self.view_input(layers.in_sectors(views))
        ring = self.view_blocks((ring + self.embodiment_ring(embodiment)[:, None]).relu())
        per_sector, overall = layers.goal_features(goals)
        ring = self.goal_blocks(ring[:, None] + self.goal_input(per_sector))
        features = self.squeeze(ring).flatten(-2)
        summary = self.summary(torch.cat([features, overall.to(features.dtype)], -1))
        shifted = summary + self.embodiment_shift(embodiment)[:, None]
        film = self.embodiment_film(embodiment)[:, None].expand(-1, goals.shape[1], -1)
        return torch.cat([shifted, film], -1)

    def denoise(self, context: Tensor, noisy: Tensor, signal: Tensor) -> Tensor:
        """The clean increments behind `noisy` [..., WAYPOINTS, 2], whose signal is sqrt(alpha-bar).

        It predicts them directly: with so few steps, predicting the noise is far less exact.
        """
        shifted, scale, offset = context.chunk(3, -1)
        level = level_features(signal).expand(*noisy.shape[:-2], -1)
        hidden = self.path_input(torch.cat([noisy.flatten(-2), level], -1)) + shifted
        for block in self.blocks:
            hidden = hidden + block(hidden)
        hidden = self.norm(hidden) * (1 + scale) + offset
        return self.path_output(hidden).unflatten(-1, (WAYPOINTS, 2)).float()

    def values(self, seen: Observations, increments: Tensor) -> Tensor:
        """Twin Q [2, states, candidates] of `increments` [states, candidates, WAYPOINTS, 2]."""
        return self.critic(seen, seen["body"] * self.config.embodied, increments / SCALE)
