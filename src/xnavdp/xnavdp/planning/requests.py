"""The slow part of planning, which a node runs in a thread of its own."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from xnavdp.geometry import Array
from xnavdp.planning.exploration import by_novelty
from xnavdp.planning.plan import Plan
from xnavdp.planning.route import RouteMemory
from xnavdp.planning.situation import Situation
from xnavdp.policy.interface import Policy


class Decision(NamedTuple):
    plan: Plan
    candidates: Array  # [n, 25, 2] in the odometry frame
    scores: Array
    route: Array | None = None

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.plan.points).all() and np.isfinite(self.scores).all())


class Request(NamedTuple):
    """One plan to be made. `decide` changes only `routes`, which nothing else does."""

    goal_number: int
    policy: Policy
    situation: Situation
    agnostic: Array
    previous: Array | None
    rng: Generator
    trail: Array | None = None  # where it has been, when exploring
    turn_to: float | None = None
    routes: RouteMemory | None = None

    def decide(self) -> Decision:
        situation = self.situation
        if self.turn_to is not None:
            turn = Plan(situation.grid.stamp, situation.pose.xy[None], heading=self.turn_to)
            return Decision(turn, np.zeros((0, 25, 2)), np.zeros(0))
        if (route := self._route()) is not None:
            situation = situation.along(route)
        paths, scores = self.policy.propose(situation, self.agnostic, self.previous, self.rng)
        if self.trail is not None and np.isfinite(paths).all():
            scores = by_novelty(situation, paths, self.trail)
        best = situation.plan_along(paths[scores.argmax()])
        return Decision(best, situation.pose.to_world(paths), scores, route)

    def _route(self) -> Array | None:
        """While it explores there is no route, but what it sees is still remembered."""
        grid, pose = self.situation.grid, self.situation.pose
        goal = pose.to_world(self.situation.goal) if self.trail is None else None
        return self.routes.route(grid, pose, goal, grid.stamp) if self.routes else None
