"""Real-time chunking: what is left of the last plan, as a target for the next."""

import math

import numpy as np
import torch

from xnavdp.geometry import Array, arc_lengths, distance_along, points_along
from xnavdp.policy.diffusion import Guidance
from xnavdp.policy.paths import WAYPOINTS, to_increments

STRONG, WEAK = 0.5, 0.05
WEAK_SHARE = 0.5  # these candidates are free to propose a change of mind


def prefix_weights(length: int) -> Array:
    """1 for the first third of the `length` waypoints left, then falling to 0."""
    firm = length // 3
    ramp = np.clip(1 - (np.arange(WAYPOINTS) - firm) / max(length - firm, 1), 0, 1)
    return ramp * np.expm1(ramp) / (math.e - 1) * (length > 0)


def guidance_from(previous: Array, candidates: int) -> Guidance | None:
    """`previous` is the last path [25, 2] in the robot's present frame."""
    total = float(arc_lengths(previous)[-1])
    done = distance_along(previous, np.zeros(2))
    length = round(WAYPOINTS * (1 - done / total)) if total > 0 else 0
    if length == 0:
        return None
    target = np.zeros((WAYPOINTS, 2), np.float32)
    target[:length] = to_increments(points_along(previous, np.linspace(done, total, length + 1)))
    strengths = np.where(np.arange(candidates) < candidates * (1 - WEAK_SHARE), STRONG, WEAK)
    weights = strengths[:, None, None] * prefix_weights(length)[:, None]
    return Guidance(torch.from_numpy(target), torch.from_numpy(weights.astype(np.float32)))
