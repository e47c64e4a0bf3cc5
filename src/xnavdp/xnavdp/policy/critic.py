"""The compact network's twin Q: the return to expect from following a path, estimated twice."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from xnavdp.policy import layers
from xnavdp.policy.observation import (
    BODY_FEATURES,
    FEATURES,
    GROUND_LAYERS,
    SIZE_CENTRE,
    SIZE_SPREAD,
    STATUS_FEATURES,
    Observations,
)
from xnavdp.policy.paths import MAX_LENGTH

_CHANNELS = 32
_STATIONS = [0, 1, 2, 3, 5, 7, 9, 11, 14, 17, 20, 23]  # densest where the path gets driven
_STATION_FEATURES = GROUND_LAYERS + 9
_OUTLOOKS = [7, 23]


class TwinQ(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.embodiment = layers.mlp(BODY_FEATURES, 64, 3 * width)
        self.view_input = nn.Linear(2 * FEATURES + layers.GOAL_FEATURES, _CHANNELS)
        self.view_blocks = nn.Sequential(*(layers.RingBlock(_CHANNELS, step) for step in (1, 3)))
        self.squeeze = nn.Linear(_CHANNELS, 4)
        self.summary = nn.Linear(layers.SECTORS * 4 + 3 + STATUS_FEATURES, width)
        self.path_input = nn.Linear(
            len(_STATIONS) * _STATION_FEATURES + len(_OUTLOOKS) * _CHANNELS, width
        )
        self.blocks = layers.residual_blocks(width, 2)
        self.norm = nn.LayerNorm(width)
        self.twins = nn.ModuleList(layers.mlp(width, 64, 1) for _ in range(2))

    def forward(self, seen: Observations, bodies: Tensor, steps: Tensor) -> Tensor:
        """[2, states, candidates], for `steps` [states, candidates, WAYPOINTS, 2] in metres."""
        per_sector, overall = layers.goal_features(seen["goal"])
        ring = self.view_input(torch.cat([layers.in_sectors(seen["view"]), per_sector], -1))
        ring = self.view_blocks(ring.relu())
        state = self.summary(
            torch.cat([self.squeeze(ring).flatten(1), overall, seen["status"]], -1)
        )
        shift, scale, offset = self.embodiment(bodies)[:, None].chunk(3, -1)

        points = steps.cumsum(-2)
        along = _along_the_path(seen, bodies, points[:, :, _STATIONS], steps[:, :, _STATIONS])
        beyond = _towards(ring, points[:, :, _OUTLOOKS])
        hidden = self.path_input(torch.cat([along, beyond], -1)) + state[:, None] + shift
        for block in self.blocks:
            hidden = hidden + block(hidden)
        hidden = self.norm(hidden) * (1 + scale) + offset
        # Rival paths differ by less than bfloat16 can tell.
        with torch.autocast(hidden.device.type, enabled=False):
            return torch.stack([twin(hidden.float())[..., 0] for twin in self.twins])


def _along_the_path(seen: Observations, bodies: Tensor, points: Tensor, steps: Tensor) -> Tensor:
    """What lies under each station. Read off directly, it need not be learnt from the view."""
    ground = functional.grid_sample(
        seen["ground"].float(), points / MAX_LENGTH, padding_mode="border", align_corners=True
    ).permute(0, 2, 3, 1)
    size = bodies[:, :2] * bodies.new_tensor(SIZE_SPREAD[:2]) + bodies.new_tensor(SIZE_CENTRE[:2])
    radii = torch.stack([size[:, 1], size.norm(dim=-1)], -1)[:, None, None] / 2
    room = (8 * (ground[..., :1] / 255 - radii)).tanh()  # to pass, and to turn
    to_goal = (points - seen["goal"][:, None, None]).norm(dim=-1, keepdim=True)
    features = [
        ground / 64 - 2,
        room * 2,
        room[..., :1].cummin(2).values * 2,
        points,
        functional.normalize(steps, dim=-1),
        steps.norm(dim=-1, keepdim=True) * 8,
        4 * torch.exp(-2 * to_goal),
    ]
    return torch.cat(features, -1).flatten(2)


def _towards(ring: Tensor, points: Tensor) -> Tensor:
    """The features of the sectors in which `points` [states, candidates, n, 2] lie."""
    turns = torch.atan2(points[..., 1], points[..., 0]).nan_to_num() / math.tau
    sectors = (turns * layers.SECTORS - 0.25).round().long() % layers.SECTORS
    return ring[torch.arange(len(ring), device=ring.device)[:, None, None], sectors].flatten(2)
