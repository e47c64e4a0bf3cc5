"""Ranks candidate paths by clearance and progress, for a policy that has no twin Q."""

import numpy as np
from scipy.spatial import KDTree

from xnavdp.geometry import Array
from xnavdp.planning.costmap import Costmap, within_horizon
from xnavdp.planning.situation import Situation, leaving_bearings
from xnavdp.policy.paths import start_of
from xnavdp.robots.description import Footprint

TURN_PRICE = 0.25  # metres of detour that a radian of turning on the spot is worth
DAWDLE_PRICE = 0.3  # keeps a short path from winning because it risks nothing
HIDDEN_PRICE = 10.0  # for each metre by which a path cuts a blind corner
STRAY_PRICE = 2.0

_BLIND_WAYPOINTS = 8  # farther on, there is still time to look
_CHECKPOINTS = [7, 15, 23]
_WORST_SHORTFALL = 50.0


def by_geometry(situation: Situation, paths: Array) -> Array:
    cutting = blind_cuts(situation, paths)
    return score(paths, within_horizon(situation.goal), situation.costmap, cutting)


def blind_cuts(situation: Situation, paths: Array) -> Array:
    hidden = situation.pose.to_local(situation.grid.hidden_points)
    return corner_cutting(paths, hidden, situation.robot.footprint)


def straying(situation: Situation, paths: Array) -> Array | float:
    """How far each path's waypoints are, on average, from those of the route's start."""
    if situation.route is None:
        return 0.0
    return np.linalg.norm(paths - start_of(situation.route), axis=-1).mean(axis=1)


def corner_cutting(paths: Array, hidden: Array, footprint: Footprint) -> Array:
    """How far the start of each path brings the body's corners into `hidden` places [n, 2].

    A camera that faces forward never sees the side of something that the robot hugs.
    """
    reach = footprint.turning_radius + 0.2
    starts = paths[:, 1 : _BLIND_WAYPOINTS + 1]
    hidden = hidden[np.abs(hidden).max(axis=1) < np.abs(starts).max() + reach]
    distances, _ = KDTree(hidden).query(starts, distance_upper_bound=reach)
    return np.maximum(reach - distances, 0).mean(axis=1)


def score(paths: Array, goal: Array, costmap: Costmap, cutting: Array | float = 0.0) -> Array:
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
    turning = np.abs(leaving_bearings(paths))
    return -(shortfall + DAWDLE_PRICE * dawdling + TURN_PRICE * turning + HIDDEN_PRICE * cutting)
