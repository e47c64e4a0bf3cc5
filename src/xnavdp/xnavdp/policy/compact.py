"""The `compact` network: a polar encoder, run once per plan, and a small denoiser."""

import math

import torch
from pydantic import Field
from torch import Tensor, nn

from xnavdp.files import Model
from xnavdp.planning.costmap import GOAL_HORIZON
from xnavdp.policy.observation import BEARINGS, BODY_FEATURES, FEATURES
from xnavdp.policy.paths import WAYPOINTS

_SECTORS = BEARINGS // 2
_GOAL_FEATURES = 6
_EMBODIMENT = 32
_LEVEL_FREQUENCIES = 8


class CompactConfig(Model):
    channels: int = Field(80, ge=8, le=512)
    width: int = Field(256, ge=8, le=2048)
    blocks: int = Field(3, ge=1, le=16)
    steps: int = Field(8, ge=2, le=100)


class _RingBlock(nn.Module):
    """A residual convolution around the circle of bearings, on [..., sectors, channels]."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.mix = nn.Linear(3 * channels, channels)

    def forward(self, ring: Tensor) -> Tensor:
        neighbours = [ring.roll(self.dilation, -2), ring, ring.roll(-self.dilation, -2)]
        return ring + self.mix(torch.cat(neighbours, -1)).relu()


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class CompactNetwork(nn.Module):
    def __init__(self, config: CompactConfig) -> None:
        super().__init__()
        self.config = config
        channels, width = config.channels, config.width
        self.embodiment = _mlp(BODY_FEATURES, 64, _EMBODIMENT)
        self.embodiment_ring = nn.Linear(_EMBODIMENT, channels)
        self.embodiment_shift = _mlp(_EMBODIMENT, 64, width)
        self.embodiment_film = nn.Linear(_EMBODIMENT, 2 * width)
        nn.init.zeros_(self.embodiment_film.weight)
        nn.init.zeros_(self.embodiment_film.bias)

        self.view_input = nn.Linear(2 * FEATURES, channels)
        self.view_blocks = nn.Sequential(*(_RingBlock(channels, step) for step in (1, 1, 2)))
        self.goal_input = nn.Linear(_GOAL_FEATURES, channels)
        self.goal_blocks = nn.Sequential(*(_RingBlock(channels, step) for step in (1, 3, 7)))
        self.squeeze = nn.Linear(channels, 24)
        self.summary = nn.Linear(_SECTORS * 24 + 3, width)

        self.path_input = nn.Linear(2 * WAYPOINTS + 2 * _LEVEL_FREQUENCIES, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), _mlp(width, width, width))
            for _ in range(config.blocks)
        )
        self.norm = nn.LayerNorm(width)
        self.path_output = nn.Linear(width, 2 * WAYPOINTS)

    def encode(self, views: Tensor, bodies: Tensor, goals: Tensor) -> Tensor:
        """The context [states, goals, 3 * width] for `denoise`.

        Takes uint8 `views` [states, BEARINGS, FEATURES], `bodies` [states, BODY_FEATURES] and
        `goals` [states, goals, 2], where NaN selects the goal-agnostic branch.
        """
        embodiment = self.embodiment(bodies)
        ring = self.view_input(views.reshape(len(views), _SECTORS, -1) / 127.5 - 1)
        ring = self.view_blocks((ring + self.embodiment_ring(embodiment)[:, None]).relu())
        per_sector, overall = _goal_features(goals)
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
        phases = signal[..., None] * torch.arange(1, _LEVEL_FREQUENCIES + 1, device=signal.device)
        level = torch.cat([phases.sin(), phases.cos()], -1).expand(*noisy.shape[:-2], -1)
        hidden = self.path_input(torch.cat([noisy.flatten(-2), level], -1)) + shifted
        for block in self.blocks:
            hidden = hidden + block(hidden)
        hidden = self.norm(hidden) * (1 + scale) + offset
        return self.path_output(hidden).unflatten(-1, (WAYPOINTS, 2)).float()


def _goal_features(goals: Tensor) -> tuple[Tensor, Tensor]:
    """The goal as each sector sees it, and as the robot does; all zero for no goal."""
    distance = goals.norm(dim=-1, keepdim=True)
    near, far = distance.clamp(max=3.0) / 3.0, distance / GOAL_HORIZON
    sectors = (torch.arange(_SECTORS, device=goals.device) + 0.25) * math.tau / _SECTORS
    off = torch.atan2(goals[..., 1:], goals[..., :1]) - sectors
    facing = torch.exp(12 * (off.cos() - 1))
    per_sector = torch.broadcast_tensors(off.cos(), off.sin(), facing, facing * far, near, far)
    overall = torch.cat([goals / distance.clamp(min=3.0), near], -1)
    return torch.stack(per_sector, -1).nan_to_num(), overall.nan_to_num()
