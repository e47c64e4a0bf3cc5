"""Ranks candidate paths by clearance and progress."""

import numpy as np

from xnavdp.geometry import Array
from xnavdp.planning.costmap import Costmap

TURN_PRICE = 0.25  # metres of detour that a radian of turning on the spot is worth
DAWDLE_PRICE = 0.3  # keeps a short path from winning because it risks nothing

_CHECKPOINTS = [7, 15, 23]
_WORST_SHORTFALL = 50.0


def leaving_bearings(paths: Array) -> Array:
    """Which way each path [..., 25, 2] sets off."""
    return np.arctan2(paths[..., 3, 1], paths[..., 3, 0])


def score(paths: Array, goal: Array, costmap: Costmap) -> Array:
    """Minus the metres that each path [n, 25, 2] wastes, so higher is better.

    Progress is measured around the obstacles in memory, since progress as the crow flies would
    always prefer the path into a dead end. Passing close to something costs extra metres.
    """
    to_goal = np.minimum(costmap.costs_from(goal), 1e6)
    steps = np.linalg.norm(np.diff(paths, axis=1), axis=-1)
    spent = np.cumsum(steps * costmap.sample(costmap.cost, paths[:, 1:]), axis=1)
    totals = spent[:, _CHECKPOINTS] + costmap.sample(to_goal, paths[:, 1:][:, _CHECKPOINTS])
    shortfall = np.minimum(totals - totals.min(axis=0), _WORST_SHORTFALL).mean(axis=1)
    useful_length = np.minimum(steps.sum(axis=1), np.linalg.norm(goal))
    dawdling = useful_length.max() - useful_length
    return -(shortfall + DAWDLE_PRICE * dawdling + TURN_PRICE * np.abs(leaving_bearings(paths)))
