"""When the robot gets nowhere, it goes back the way it came and looks again from there.

What holds it is often too near for the camera: a corner's far side, or a person long gone.
"""

import math
from collections import deque

import numpy as np

from xnavdp.geometry import Array, Pose, wrap
from xnavdp.planning.plan import Plan

STALL_RADIUS, STALL_TIME = 0.35, 10.0
RETREAT_DISTANCE, RETREAT_TIME = 0.9, 6.0
LOOK_TIME = 4.0

_TRAIL_STEP, _TRAIL_POINTS = 0.1, 40
_THERE, _FACING = 0.2, 0.25


class Retreat:
    def __init__(self) -> None:
        self._trail: deque[Array] = deque(maxlen=_TRAIL_POINTS)
        self.cancel()

    def cancel(self) -> None:
        self._stalled_at, self._since = np.full(2, np.inf), 0.0
        self._way_back: Plan | None = None
        self._look_at: Array | None = None

    def forget(self) -> None:
        self._trail.clear()
        self.cancel()

    def instead_of(self, plan: Plan, pose: Pose, now: float) -> Plan | None:
        """What to follow in place of `plan`, while a retreat runs."""
        if self._way_back:
            there = math.dist(pose.xy, self._way_back.points[-1]) < _THERE
            if not there and now - self._since < RETREAT_TIME:
                return self._way_back
            self._way_back, self._since = None, now
        if self._look_at is not None:
            dx, dy = self._look_at - pose.xy
            heading = math.atan2(dy, dx)
            if abs(wrap(heading - pose.yaw)) > _FACING and now - self._since < LOOK_TIME:
                return Plan(plan.stamp, pose.xy[None], heading=heading)
            self.cancel()
        self._extend_trail(pose.xy)
        if plan.heading is not None or math.dist(pose.xy, self._stalled_at) > STALL_RADIUS:
            self._stalled_at, self._since = pose.xy, now
        elif now - self._since > STALL_TIME:
            self._begin(plan, pose, now)
        return self._way_back

    def _extend_trail(self, here: Array) -> None:
        """Loops are cut out, so that the way back is short."""
        while len(self._trail) > 1 and math.dist(here, self._trail[-2]) < 1.5 * _TRAIL_STEP:
            self._trail.pop()
        if not self._trail or math.dist(here, self._trail[-1]) >= _TRAIL_STEP:
            self._trail.append(here)

    def _begin(self, plan: Plan, pose: Pose, now: float) -> None:
        way = [pose.xy]
        while self._trail and math.dist(way[-1], pose.xy) < RETREAT_DISTANCE:
            # Its shuffling on the spot is no way back.
            if math.dist(place := self._trail.pop(), pose.xy) > STALL_RADIUS:
                way.append(place)
        self._since = now
        if math.dist(way[-1], pose.xy) > 2 * STALL_RADIUS:
            behind = pose.to_local(way[len(way) // 2])[0] < 0
            self._way_back = Plan(plan.stamp, np.array(way), reverse=bool(behind))
            self._look_at = plan.points[len(plan.points) // 4]
