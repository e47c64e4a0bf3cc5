"""Turns a goal and the memory into plans, and announces how each goal ends."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xnavdp.errors import Refusal
from xnavdp.geometry import Array, Pose
from xnavdp.latest import Latest
from xnavdp.perception.grid import Grid
from xnavdp.perception.odometry import Odometry, jumped
from xnavdp.planning.goals import GoalStatus, Outcome, Pursuit
from xnavdp.planning.plan import Plan
from xnavdp.planning.situation import Situation
from xnavdp.policy.interface import Policy
from xnavdp.robots.description import Robot
from xnavdp.settings import SENSOR_TIMEOUT, PlannerSettings

GOAL_AGNOSTIC_SHARE = 0.25  # these offer ways out that the goal would never suggest
SETTLING_DISTANCE = 0.1  # this close, the last plan finishes the job

_NOT_FINITE = "the policy's path or score is not finite"


class Decision(NamedTuple):
    plan: Plan
    candidates: Array  # [n, 25, 2] in the odometry frame
    scores: Array

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.plan.points).all() and np.isfinite(self.scores).all())


class Planner:
    def __init__(
        self,
        policy: Policy,
        robot: Robot,
        settings: PlannerSettings,
        announce: Callable[[GoalStatus], None],
        seed: int = 0,
    ) -> None:
        self._policy, self._robot, self._settings = policy, robot, settings
        self._announce = announce
        self._rng = np.random.default_rng(seed)
        self._odometry: Latest[Odometry] = Latest(SENSOR_TIMEOUT)
        self._last_odometry: Odometry | None = None
        self._grid: Latest[Grid] = Latest(SENSOR_TIMEOUT)
        self._pursuit: Pursuit | None = None
        self._previous: Plan | None = None
        self._goals_received = 0
        self._next_plan_at = -math.inf

    @property
    def goal(self) -> GoalStatus | None:
        return self._pursuit.goal if self._pursuit else None

    def warm_up(self) -> Decision:
        """Compile or load the kernels now, not while the robot moves."""
        ahead = np.linspace((0.0, 0.0), (1.0, 0.0), 25)
        return self.decide(Grid.open_floor(), Odometry(0.0, Pose()), ahead[-1], Plan(0.0, ahead))

    def replace_policy(self, policy: Policy) -> None:
        """Even during a goal. One that fails a trial plan is refused, and the old one stays."""
        old, self._policy = self._policy, policy
        if not self.warm_up().is_finite:
            self._policy = old
            raise Refusal(_NOT_FINITE)

    def missing_input(self, now: float) -> str:
        if self._odometry.get(now) is None:
            return "no odometry"
        return "" if self._grid.get(now) else "no usable depth"

    def set_goal(self, position: tuple[float, float], now: float) -> None:
        odometry = self._odometry.get(now)
        if not np.isfinite(position).all():
            return self.refuse_goal("the goal's position is not a finite number")
        if odometry is None:
            return self.refuse_goal("no odometry")
        distance, limit = math.dist(odometry.pose[:2], position), self._settings.max_goal_distance
        if distance > limit:
            return self.refuse_goal(f"the goal is {distance:.4g} m away; the limit is {limit:g} m")
        goal = self._replace_goal(position)
        self._pursuit, self._next_plan_at = Pursuit(goal, self._settings, now), -math.inf
        self._announce(goal)

    def refuse_goal(self, reason: str) -> None:
        """Whoever sent it no longer wants the running goal, so that ends too."""
        goal = self._replace_goal((math.nan, math.nan))
        self._announce(replace(goal, outcome=Outcome.REFUSED, reason=reason))

    def move_goal(self, position: tuple[float, float]) -> None:
        """Follow a localiser's correction of where the goal lies in the odometry frame."""
        if self._pursuit:
            self._pursuit.goal = replace(self._pursuit.goal, position=position)

    def end_goal(self, outcome: Outcome, reason: str) -> None:
        if self._pursuit:
            status = self._pursuit.ended(outcome, reason)
            self._pursuit = self._previous = None
            self._announce(status)

    def add_odometry(self, odometry: Odometry, now: float) -> None:
        if jumped(self._last_odometry, odometry):
            self.end_goal(Outcome.FAILED, "odometry jumped, so the goal's place is unknown")
        self._last_odometry = odometry
        self._odometry.set(odometry, now)

    def check_goal(self, now: float) -> None:
        """Call at 10 Hz or more, whether or not anything has arrived."""
        if self._pursuit:
            has_depth = self._grid.get(now) is not None
            if status := self._pursuit.check(self._odometry.get(now), has_depth, now):
                self.end_goal(status.outcome, status.reason)

    def add_grid(self, grid: Grid, now: float) -> Decision | None:
        """Plan if one is due. Planning as a frame arrives keeps plans as young as they can be."""
        self._grid.set(grid, now)
        odometry, period = self._odometry.get(now), 1 / self._settings.rate
        if self.goal is None or odometry is None or now < self._next_plan_at - 0.1 * period:
            return None
        if math.dist(odometry.pose[:2], self.goal.position) < SETTLING_DISTANCE:
            return None
        self._next_plan_at = max(self._next_plan_at, now - period / 2) + period
        decision = self.decide(grid, odometry, np.array(self.goal.position), self._previous)
        if not decision.is_finite:
            self.end_goal(Outcome.FAILED, _NOT_FINITE)
            return None
        self._previous = decision.plan
        return decision

    def decide(
        self, grid: Grid, odometry: Odometry, goal: Array, previous: Plan | None
    ) -> Decision:
        pose, count = odometry.pose, self._settings.candidates
        situation = Situation(self._robot, grid, pose, odometry.velocity, pose.to_local(goal))
        agnostic = np.arange(count) >= count - int(count * GOAL_AGNOSTIC_SHARE)
        guide = pose.to_local(previous.points) if previous and self._settings.rtc else None
        paths, scores = self._policy.propose(situation, agnostic, guide, self._rng)
        return Decision(situation.plan_along(paths[scores.argmax()]), pose.to_world(paths), scores)

    def _replace_goal(self, position: tuple[float, float]) -> GoalStatus:
        self.end_goal(Outcome.CANCELLED, "replaced by a new goal")
        self._goals_received += 1
        return GoalStatus(self._goals_received, position)
