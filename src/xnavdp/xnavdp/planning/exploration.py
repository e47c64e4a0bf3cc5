"""Driving with no goal: the policy's goal-agnostic paths, ranked by how new their ground is."""

import math
from collections import deque

import numpy as np
from scipy.spatial import KDTree

from xnavdp.geometry import Array, Pose
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.costmap import GOAL_HORIZON
from xnavdp.planning.goals import NOWHERE, Errand, GoalStatus, Outcome
from xnavdp.planning.ranking import HIDDEN_PRICE, blind_cuts
from xnavdp.planning.situation import Situation, leaving_bearings
from xnavdp.settings import PlannerSettings

FAMILIAR_RADIUS = 2.0  # ground nearer than this to the trail is worth less
TURN_PRICE = 0.8  # metres of new ground, for each radian of turning on the spot

_TRAIL_STEP, _TRAIL_POINTS = 0.5, 4000


class Exploration(Errand):
    def __init__(self, number: int, settings: PlannerSettings, now: float) -> None:
        super().__init__(GoalStatus(number, NOWHERE, reason="exploring"), settings, now)
        self._began_at = now
        self.trail: deque[Array] = deque(maxlen=_TRAIL_POINTS)

    def aim(self, pose: Pose) -> Array:
        """No path is drawn towards it, and none reaches it."""
        return pose.advanced(GOAL_HORIZON, 0.0).xy

    def _judge(self, odometry: Odometry, now: float) -> GoalStatus | None:
        if not self.trail or math.dist(self.trail[-1], odometry.pose.xy) >= _TRAIL_STEP:
            self.trail.append(odometry.pose.xy)
        if now - self._began_at < self.settings.explore_time:
            return None
        return self.ended(Outcome.ARRIVED, f"explored for {self.settings.explore_time:g} s")


def by_novelty(situation: Situation, paths: Array, trail: Array) -> Array:
    """Metres of new ground on each path, less what it risks. `trail` is in the odometry frame."""
    costmap, pose, points = situation.costmap, situation.pose, paths[:, 1:]
    steps = np.linalg.norm(np.diff(paths, axis=1), axis=-1)
    novelty = np.minimum(KDTree(pose.to_local(trail)).query(points)[0] / FAMILIAR_RADIUS, 1)
    worth = (steps * (2 + 2 * novelty - costmap.sample(costmap.cost, points))).sum(axis=1)
    cutting = blind_cuts(situation, paths)
    return worth - TURN_PRICE * np.abs(leaving_bearings(paths)) - HIDDEN_PRICE * cutting
