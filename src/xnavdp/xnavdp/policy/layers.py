"""Parts that the compact actor and its twin Q are both built from."""

import math

import torch
from torch import Tensor, nn

from xnavdp.planning.costmap import GOAL_HORIZON
from xnavdp.policy.observation import BEARINGS

SECTORS = BEARINGS // 2
GOAL_FEATURES = 6


class RingBlock(nn.Module):
    """A residual convolution around the circle of bearings, on [..., sectors, channels]."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.mix = nn.Linear(3 * channels, channels)

    def forward(self, ring: Tensor) -> Tensor:
        neighbours = [ring.roll(self.dilation, -2), ring, ring.roll(-self.dilation, -2)]
        return ring + self.mix(torch.cat(neighbours, -1)).relu()


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def residual_blocks(width: int, count: int) -> nn.ModuleList:
    return nn.ModuleList(
        nn.Sequential(nn.LayerNorm(width), mlp(width, width, width)) for _ in range(count)
    )


def in_sectors(views: Tensor) -> Tensor:
    """uint8 [states, BEARINGS, FEATURES] as [states, SECTORS, 2 * FEATURES] from -1 to 1."""
    return views.reshape(len(views), SECTORS, -1) / 127.5 - 1


def goal_features(goals: Tensor) -> tuple[Tensor, Tensor]:
    """The goal as each sector sees it, and as the robot does; all zero for no goal."""
    distance = goals.norm(dim=-1, keepdim=True)
    near, far = distance.clamp(max=3.0) / 3.0, distance / GOAL_HORIZON
    sectors = (torch.arange(SECTORS, device=goals.device) + 0.25) * math.tau / SECTORS
    off = torch.atan2(goals[..., 1:], goals[..., :1]) - sectors
    facing = torch.exp(12 * (off.cos() - 1))
    per_sector = torch.broadcast_tensors(off.cos(), off.sin(), facing, facing * far, near, far)
    overall = torch.cat([goals / distance.clamp(min=3.0), near], -1)
    return torch.stack(per_sector, -1).nan_to_num(), overall.nan_to_num()
