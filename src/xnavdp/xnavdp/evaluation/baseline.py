"""The classical baseline: no network, just route memory's own route."""

import numpy as np
from numpy.random import Generator

from xnavdp.geometry import Array
from xnavdp.planning.situation import Situation
from xnavdp.policy.interface import Policy
from xnavdp.policy.paths import start_of

BASELINE = "route-follower"  # what `xnavdp eval --policy` calls it


class RouteFollower(Policy):
    """With no route, it steers straight at the goal."""

    def propose(
        self, situation: Situation, agnostic: Array, previous: Array | None, rng: Generator
    ) -> tuple[Array, Array]:
        route = np.array([(0, 0), situation.goal]) if situation.route is None else situation.route
        return start_of(route)[None], np.zeros(1)
