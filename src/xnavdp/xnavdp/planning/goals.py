"""A goal's life: accepted, pursued, and ended with a reason."""

import math
from dataclasses import dataclass, replace
from enum import Enum

from xnavdp.perception.odometry import Odometry
from xnavdp.settings import PlannerSettings

STOPPED_SPEED = 0.08
STUCK_RADIUS, STUCK_TIME = 0.5, 30.0
BLIND_TIME = 5.0  # after this long, moving off again would surprise whoever stands by


class Outcome(str, Enum):
    ACTIVE = "active"
    ARRIVED = "arrived"
    FAILED = "failed"
    CANCELLED = "cancelled"
    REFUSED = "refused"


@dataclass(frozen=True)
class GoalStatus:
    number: int
    position: tuple[float, float]  # in the odometry frame
    outcome: Outcome = Outcome.ACTIVE
    reason: str = "driving to the goal"


class Pursuit:
    """Watches one goal for arrival, and for the ways in which it can fail."""

    def __init__(self, goal: GoalStatus, settings: PlannerSettings, now: float) -> None:
        self.goal = goal
        self._settings = settings
        self._closest, self._closer_at = math.inf, now
        self._anchor, self._moved_at = (math.inf, math.inf), now
        self._sensed_at = now

    def ended(self, outcome: Outcome, reason: str) -> GoalStatus:
        return replace(self.goal, outcome=outcome, reason=reason)

    def check(self, odometry: Odometry | None, has_depth: bool, now: float) -> GoalStatus | None:
        """How the goal ended, if it has."""
        if odometry is None or not has_depth:
            if now - self._sensed_at <= BLIND_TIME:
                return None
            missing = "odometry" if odometry is None else "usable depth"
            return self.ended(Outcome.FAILED, f"no {missing} for {BLIND_TIME:g} s")
        self._sensed_at = now

        here = odometry.pose[:2]
        distance = math.dist(here, self.goal.position)
        stopped = abs(odometry.velocity.forward) < STOPPED_SPEED
        if stopped and distance <= self._settings.goal_tolerance:
            return self.ended(Outcome.ARRIVED, f"stopped {distance:.2f} m from the goal")
        if distance < self._closest - 0.1:
            self._closest, self._closer_at = distance, now
        if math.dist(here, self._anchor) > STUCK_RADIUS:
            self._anchor, self._moved_at = here, now
        if now - self._moved_at > STUCK_TIME:
            reason = f"stuck: moved under {STUCK_RADIUS:g} m in {STUCK_TIME:g} s"
            return self.ended(Outcome.FAILED, reason)
        if now - self._closer_at > self._settings.patience:
            reason = f"no way found: got no closer in {self._settings.patience:g} s"
            return self.ended(Outcome.FAILED, reason)
        return None
