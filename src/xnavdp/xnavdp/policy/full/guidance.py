"""The authors' RTC target. `policy.rtc` has the weights, which both networks share."""

import numpy as np
import torch

from xnavdp.geometry import Array
from xnavdp.policy.full.network import SCALE, SHAPE, TUNED_STEPS
from xnavdp.policy.full.shaping import spline, with_origin
from xnavdp.policy.full.stacks import STEPS
from xnavdp.policy.paths import WAYPOINTS
from xnavdp.policy.rtc import candidate_weights
from xnavdp.policy.sampler import Guidance

GUIDED_SHARE, WEAK_SHARE = TUNED_STEPS / STEPS, 0.25
ON_PATH = 0.02

_DENSE = np.linspace(0, WAYPOINTS, 1250)
_WEIGHTS = np.repeat([20.0, 5.0, 1.0], [1, 7, 17])


def remainder(previous: Array) -> Array:
    """The increments [n, 2] that are left of the last path [25, 2], in the present frame."""
    dense = np.stack([np.interp(_DENSE, range(len(previous)), axis) for axis in previous.T], -1)
    distances, last = np.linalg.norm(dense, axis=1), len(dense) - 1
    nearest = int(distances.argmin())
    length = WAYPOINTS - round(WAYPOINTS * nearest / last)
    if length == 0 or distances[nearest] <= ON_PATH:
        points = dense[np.linspace(nearest, last, length + 1).round().astype(int)]
    else:
        points = spline(with_origin(previous[-length:]), _WEIGHTS[: length + 1], 0.5)
    return SCALE * np.diff(points, axis=0)


def guidance_from(previous: Array, candidates: int) -> Guidance | None:
    if not len(left := remainder(previous)):
        return None
    target = torch.zeros(SHAPE)
    target[: len(left), :2] = torch.from_numpy(left)
    weights = torch.from_numpy(candidate_weights(len(left), candidates, WEAK_SHARE))
    return Guidance(target, weights * torch.tensor([1, 1, 0]), GUIDED_SHARE)
