"""The classical baseline: no network, just route memory's own route."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from xnavdp.geometry import Array, arc_lengths, points_along
from xnavdp.planning.situation import Situation
from xnavdp.policy.interface import Policy
from xnavdp.policy.paths import MAX_LENGTH, WAYPOINTS

BASELINE = "route-follower"  # what `xnavdp eval --policy` calls it


class RouteFollower(Policy):
    """With no route, it steers straight at the goal."""

    def propose(
        self, situation: Situation, agnostic: Array, previous: Array | None, rng: Generator
    ) -> tuple[Array, Array]:
        route = np.array([(0, 0), situation.goal]) if situation.route is None else situation.route
        path = points_along(
            route, np.linspace(0, min(arc_lengths(route)[-1], MAX_LENGTH), WAYPOINTS + 1)
        )
        path[1:-1] = ndimage.uniform_filter1d(path, 3, axis=0)[1:-1]
        return path[None], np.zeros(1)
