"""A goal's life: accepted, pursued, and ended with a reason."""

import math
from dataclasses import dataclass, replace
from enum import Enum

from xnavdp.geometry import Array, Pose, wrap
from xnavdp.perception.odometry import Odometry
from xnavdp.settings import PlannerSettings

STOPPED_SPEED, STOPPED_TURN = 0.08, 0.2
STUCK_RADIUS, STUCK_TIME = 0.5, 30.0
BLIND_TIME = 5.0  # after this long, moving off again would surprise whoever stands by
PASSING_RADIUS = 0.5  # far enough that the robot has not begun to brake
BRAKING_ROOM = 0.25  # a wide tolerance is entered this far before the robot stops

NOWHERE = (math.nan, math.nan)

_TURNING_SLACK = 0.1  # a walker wanders as it turns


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
    heading: float | None = None  # None for any
    passing: bool = False  # on the way to another, so the robot does not stop
    unreachable: bool = False  # it failed with nothing wrong with the robot


class Errand:
    """Watches whatever the robot is sent on, for blindness and for being stuck."""

    def __init__(self, goal: GoalStatus, settings: PlannerSettings, now: float) -> None:
        self.goal, self.settings = goal, settings
        self._anchor, self._moved_at = (math.inf, math.inf), now
        self._sensed_at = now

    def ended(self, outcome: Outcome, reason: str, unreachable: bool = False) -> GoalStatus:
        return replace(self.goal, outcome=outcome, reason=reason, unreachable=unreachable)

    def check(self, odometry: Odometry | None, has_depth: bool, now: float) -> GoalStatus | None:
        """How it ended, if it has."""
        if odometry is None or not has_depth:
            if now - self._sensed_at <= BLIND_TIME:
                return None
            missing = "odometry" if odometry is None else "usable depth"
            return self.ended(Outcome.FAILED, f"no {missing} for {BLIND_TIME:g} s")
        self._sensed_at = now
        if math.dist(odometry.pose[:2], self._anchor) > STUCK_RADIUS:
            self._anchor, self._moved_at = odometry.pose[:2], now
        if status := self._judge(odometry, now):
            return status
        if now - self._moved_at > STUCK_TIME:
            return self.ended(Outcome.FAILED, self._why_stuck(), unreachable=True)
        return None

    def aim(self, pose: Pose) -> Array:
        """Where the base's pivot should go, in the odometry frame."""
        raise NotImplementedError

    def distance_left(self, pose: Pose) -> float:
        return math.inf

    def turn_to(self, pose: Pose) -> float | None:
        """The heading to hold on the spot, once there is no more driving to do."""
        return None

    def _judge(self, odometry: Odometry, now: float) -> GoalStatus | None:
        raise NotImplementedError

    def _why_stuck(self) -> str:
        return f"stuck: moved under {STUCK_RADIUS:g} m in {STUCK_TIME:g} s"


class Pursuit(Errand):
    def __init__(
        self, goal: GoalStatus, settings: PlannerSettings, now: float, pivot: float = 0.0
    ) -> None:
        super().__init__(goal, settings, now)
        self._pivot = pivot
        self._closest, self._closer_at = math.inf, now
        self._in_place = self._was_in_place = False

    @property
    def _heading(self) -> float | None:
        return self.goal.heading if self.settings.heading_tolerance < math.pi else None

    def aim(self, pose: Pose) -> Array:
        last = pose.yaw if self._heading is None else self._heading
        return Pose(*self.goal.position, last).advanced(self._pivot, 0.0).xy

    def distance_left(self, pose: Pose) -> float:
        """A turn to the goal's heading does not change it."""
        return math.dist(pose.advanced(self._pivot, 0.0).xy, self.aim(pose))

    def turn_to(self, pose: Pose) -> float | None:
        if not self._in_place:
            return None
        return pose.yaw if self._heading is None else self._heading

    def _judge(self, odometry: Odometry, now: float) -> GoalStatus | None:
        pose, tolerance = odometry.pose, self.settings.goal_tolerance
        distance, left = math.dist(pose[:2], self.goal.position), self.distance_left(pose)
        if self.goal.passing and distance <= max(tolerance, PASSING_RADIUS):
            return self.ended(Outcome.ARRIVED, f"passed {distance:.2f} m from the goal")
        stopped = abs(odometry.velocity.forward) < STOPPED_SPEED
        if stopped and distance <= tolerance and self._is_facing(odometry):
            return self.ended(Outcome.ARRIVED, f"stopped {distance:.2f} m from the goal")
        if self._in_place:
            self._in_place = left <= tolerance + _TURNING_SLACK * (not self._is_facing(odometry))
        else:
            self._in_place = left <= tolerance - BRAKING_ROOM * (not stopped)
        self._was_in_place |= self._in_place
        if distance < self._closest - 0.1:
            self._closest, self._closer_at = distance, now
        if now - self._closer_at > self.settings.patience:
            reason = f"no way found: got no closer in {self.settings.patience:g} s"
            return self.ended(Outcome.FAILED, reason, unreachable=True)
        return None

    def _is_facing(self, odometry: Odometry) -> bool:
        return self._heading is None or (
            abs(wrap(self._heading - odometry.pose.yaw)) <= self.settings.heading_tolerance
            and abs(odometry.velocity.turn) < STOPPED_TURN
        )

    def _why_stuck(self) -> str:
        if self._was_in_place:
            return "reached the goal, but could not turn to its heading"
        return super()._why_stuck()
