"""Real-time chunking: what is left of the last plan, as a target for the next."""

import math

import numpy as np

from xnavdp.geometry import Array, arc_lengths, distance_along, points_along
from xnavdp.policy.paths import WAYPOINTS, start_of, to_increments
from xnavdp.policy.sampler import Guidance

STRONG, WEAK = 0.5, 0.05
ROUTE_PULL = 1.0
# The paper guides 0.6 of the steps, but by then `compact` has picked its side of an obstacle.
GUIDED_SHARE = 0.85
WEAK_SHARE = 0.5  # these candidates are free to propose a change of mind
REVERSAL_PRICE = 0.7  # metres of progress that a complete change of mind must promise


def prefix_weights(length: int) -> Array:
    """1 for the first third of the `length` waypoints left, then falling to 0."""
    firm = length // 3
    ramp = np.clip(1 - (np.arange(WAYPOINTS) - firm) / max(length - firm, 1), 0, 1)
    return ramp * np.expm1(ramp) / (math.e - 1) * (length > 0)


def candidate_weights(length: int, candidates: int, weak_share: float) -> Array:
    """[candidates, waypoints, 1]; the last candidates are the weakly guided ones."""
    strengths = np.where(np.arange(candidates) < candidates * (1 - weak_share), STRONG, WEAK)
    return (strengths[:, None, None] * prefix_weights(length)[:, None]).astype(np.float32)


def guidance_from(previous: Array, candidates: int) -> Guidance | None:
    """`previous` is the last path [25, 2] in the robot's present frame."""
    total = float(arc_lengths(previous)[-1])
    done = distance_along(previous, np.zeros(2))
    length = round(WAYPOINTS * (1 - done / total)) if total > 0 else 0
    if length == 0:
        return None
    target = np.zeros((WAYPOINTS, 2), np.float32)
    target[:length] = to_increments(points_along(previous, np.linspace(done, total, length + 1)))
    weights = candidate_weights(length, candidates, WEAK_SHARE)
    return Guidance(target, weights, GUIDED_SHARE)


def along_route(guidance: Guidance | None, route: Array, chosen: Array) -> Guidance:
    """As `guidance`, but the `chosen` candidates are pulled towards the route's start instead."""
    targets, weights = (np.zeros((len(chosen), WAYPOINTS, size), np.float32) for size in (2, 1))
    if guidance:
        targets[:], weights[:] = guidance.target, guidance.weights
    targets[chosen] = to_increments(start_of(route))
    weights[chosen] = ROUTE_PULL
    return Guidance(targets, weights, GUIDED_SHARE)


def fickleness(paths: Array, previous: Array) -> Array:
    """The price, in metres, of each path's [n, 25, 2] setting off another way than `previous`.

    Twin Q values a path as if it were followed for seconds. Asked five times a second, it could
    keep the robot turning between two ways of equal worth.
    """
    here, ahead = points_along(previous, distance_along(previous, np.zeros(2)) + np.array([0, 0.5]))
    if math.dist(here, ahead) < 0.2:
        return np.zeros(len(paths))
    turns = np.arctan2(paths[:, 4, 1], paths[:, 4, 0]) - math.atan2(*(ahead - here)[::-1])
    return REVERSAL_PRICE * (1 - np.cos(turns)) / 2
