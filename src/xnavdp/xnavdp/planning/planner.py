"""Turns a goal and the memory into plans, and announces how each goal ends."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from xnavdp.errors import Refusal
from xnavdp.geometry import STILL, Array, Pose
from xnavdp.latest import Latest
from xnavdp.perception.grid import Grid
from xnavdp.perception.odometry import Odometry, jumped
from xnavdp.perception.pictures import Picture
from xnavdp.planning.exploration import Exploration
from xnavdp.planning.goals import NOWHERE, Errand, GoalStatus, Outcome, Pursuit
from xnavdp.planning.plan import Plan
from xnavdp.planning.requests import Decision, Request
from xnavdp.planning.route import RouteMemory
from xnavdp.planning.sight import Camera, Sight, View, no_camera
from xnavdp.planning.situation import Situation
from xnavdp.policy.interface import Policy
from xnavdp.robots.description import Robot
from xnavdp.settings import SENSOR_TIMEOUT, PlannerSettings

SETTLING_DISTANCE = 0.1  # this close, the last plan finishes the job

REPLACED = "replaced by a new goal"
JUMPED = "odometry jumped, so the goal's place is unknown"
_NOT_FINITE = "the policy's path or score is not finite"


class Planner:
    def __init__(
        self,
        policy: Policy,
        robot: Robot,
        settings: PlannerSettings,
        announce: Callable[[GoalStatus], None],
        seed: int = 0,
        camera: Camera = no_camera,
    ) -> None:
        self._policy, self._robot, self.settings = policy, robot, settings
        self._announce, self._camera, self._sight = announce, camera, Sight()
        self._check_mount(policy, robot.camera.mount)
        self._rng = np.random.default_rng(seed)
        self._odometry: Latest[Odometry] = Latest(SENSOR_TIMEOUT)
        self.last_odometry: Odometry | None = None
        self._grid: Latest[Grid] = Latest(SENSOR_TIMEOUT)
        self._errand: Errand | None = None
        self._previous: Plan | None = None
        self.routes = self._new_routes()
        self._goals_received = 0
        self._next_plan_at, self._awaiting = -math.inf, False

    @property
    def goal(self) -> GoalStatus | None:
        return self._errand.goal if self._errand else None

    def warm_up(self) -> Decision:
        """Compile or load the kernels now, not while the robot moves."""
        ahead = np.linspace((0.0, 0.0), (1.0, 0.0), 25)
        blank = np.zeros((1, 1, 3), np.uint8), np.zeros((1, 1))
        stamps = (0.0, 1.0) if self._policy.sees_pictures else ()
        history = tuple(Picture.of(stamp, Pose(), *blank) for stamp in stamps)
        situation = Situation(self._robot, Grid.open_floor(), Pose(), STILL, ahead[-1], history)
        return (
            self._request_for(situation, Plan(0.0, ahead))
            ._replace(routes=self._new_routes())
            .decide()
        )

    def replace_policy(self, policy: Policy) -> None:
        """Even during a goal. One that fails a trial plan is refused, and the old one stays."""
        self._check_mount(policy, self._robot.camera.mount)
        old, self._policy = self._policy, policy
        if not self.warm_up().is_finite:
            self._policy = old
            raise Refusal(_NOT_FINITE)

    def retune(self, settings: PlannerSettings) -> None:
        self.settings = settings
        if self._errand:
            self._errand.settings = settings

    def has_odometry(self, now: float) -> bool:
        return self._odometry.get(now) is not None

    def missing_input(self, now: float) -> str:
        if not self.has_odometry(now):
            return "no odometry"
        return self._camera_fault() if self._grid.get(now) else "no usable depth"

    def goal_fault(self, position: tuple[float, float], heading: float | None, now: float) -> str:
        odometry = self._odometry.get(now)
        if not np.isfinite([*position, heading or 0.0]).all():
            return "the goal's position or heading is not a finite number"
        if odometry is None:
            return "no odometry"
        distance, limit = math.dist(odometry.pose[:2], position), self.settings.max_goal_distance
        if distance > limit:
            return f"the goal is {distance:.4g} m away; the limit is {limit:g} m"
        return ""

    def set_goal(
        self,
        position: tuple[float, float],
        now: float,
        heading: float | None = None,
        passing: bool = False,
    ) -> None:
        if fault := self.goal_fault(position, heading, now):
            return self.refuse_goal(fault)
        goal = GoalStatus(self._next_number(), position, heading=heading, passing=passing)
        self._begin(Pursuit(goal, self.settings, now, self._robot.footprint.pivot))

    def explore(self, now: float) -> None:
        self._begin(Exploration(self._next_number(), self.settings, now))

    def refuse_goal(self, reason: str) -> None:
        """Whoever sent it no longer wants the running goal, so that ends too."""
        self._announce(GoalStatus(self._next_number(), NOWHERE, Outcome.REFUSED, reason))

    def move_goal(self, position: tuple[float, float], heading: float | None, now: float) -> None:
        """Follow a localiser's correction of where the goal lies in the odometry frame."""
        if self.has_odometry(now) and (fault := self.goal_fault(position, heading, now)):
            self.end_goal(Outcome.FAILED, f"tf has moved it: {fault}")
        elif self._errand:
            heading = None if self._errand.goal.heading is None else heading
            self._errand.goal = replace(self._errand.goal, position=position, heading=heading)

    def end_goal(self, outcome: Outcome, reason: str) -> None:
        if self._errand:
            self._end(self._errand.ended(outcome, reason))

    def add_odometry(self, odometry: Odometry, now: float) -> None:
        if jumped(self.last_odometry, odometry):
            self.end_goal(Outcome.FAILED, JUMPED)
            self.routes = self._new_routes()
        self.last_odometry = odometry
        self._odometry.set(odometry, now)
        self._sight.add_odometry(odometry)

    def check_goal(self, now: float) -> None:
        """Call at 10 Hz or more, whether or not anything has arrived."""
        if self._errand:
            has_depth = self._grid.get(now) is not None
            if status := self._errand.check(self._odometry.get(now), has_depth, now):
                self._end(status)
            elif fault := self._camera_fault():
                self.end_goal(Outcome.FAILED, fault)

    def add_grid(self, grid: Grid, now: float) -> Decision | None:
        """Plan at once, if one is due."""
        request = self.request(grid, now)
        return self.accept(request, request.decide()) if request else None

    def request(self, grid: Grid, now: float) -> Request | None:
        """The plan that is due, if any. Planning as a frame arrives keeps plans young.

        There is no other until this one has been given to `accept`.
        """
        self._grid.set(grid, now)
        errand, odometry, period = self._errand, self._odometry.get(now), 1 / self.settings.rate
        if errand is None or odometry is None or now < self._next_plan_at - 0.1 * period:
            return None
        aim, turn_to = errand.aim(odometry.pose), errand.turn_to(odometry.pose)
        settling = turn_to is None and errand.distance_left(odometry.pose) < SETTLING_DISTANCE
        if self._awaiting or settling:
            return None
        try:
            history = self._sight.add(self._view()) if self._policy.sees_pictures else ()
        except Refusal as refusal:
            self.end_goal(Outcome.FAILED, str(refusal))
            return None
        self._next_plan_at = max(self._next_plan_at, now - period / 2) + period
        self._awaiting = True
        pose = history[-1].pose if history else odometry.pose
        velocity, goal = odometry.velocity, pose.to_local(aim)
        situation = Situation(self._robot, grid, pose, velocity, goal, history)
        request = self._request_for(situation, self._previous)
        request = request._replace(turn_to=turn_to, routes=self.routes)
        if isinstance(errand, Exploration):
            trail = np.array([*errand.trail, pose.xy])
            return request._replace(agnostic=np.ones_like(request.agnostic), trail=trail)
        return request

    def accept(self, request: Request, decision: Decision) -> Decision | None:
        """None if it must not be followed, as when its goal has ended in the meantime."""
        self._awaiting = False
        if self.goal is None or self.goal.number != request.goal_number:
            return None
        if not decision.is_finite:
            self.end_goal(Outcome.FAILED, _NOT_FINITE)
            return None
        self._previous = decision.plan if request.turn_to is None else None
        return decision

    def _request_for(self, situation: Situation, previous: Plan | None) -> Request:
        agnostic = self._policy.agnostic(self.settings.candidates)
        rtc = self.settings.rtc
        guide = situation.pose.to_local(previous.points) if previous and rtc else None
        return Request(self._goals_received, self._policy, situation, agnostic, guide, self._rng)

    def _new_routes(self) -> RouteMemory | None:
        return RouteMemory(self._robot.footprint) if self.settings.route else None

    def _view(self) -> View:
        view = self._camera()
        self._sight.note_arrival(view.stamp)
        self._check_mount(self._policy, view.mount)
        return view

    def _camera_fault(self) -> str:
        try:
            if self._policy.sees_pictures:
                self._view()
        except Refusal as refusal:
            return str(refusal)
        return ""

    def _check_mount(self, policy: Policy, mount: Array) -> None:
        if not self.settings.any_mount:
            policy.check_mount(self._robot, mount)

    def _next_number(self) -> int:
        self.end_goal(Outcome.CANCELLED, REPLACED)
        self._goals_received += 1
        return self._goals_received

    def _begin(self, errand: Errand) -> None:
        self._errand, self._next_plan_at = errand, -math.inf
        self._announce(errand.goal)

    def _end(self, status: GoalStatus) -> None:
        self._errand = self._previous = None
        self._sight.forget()
        self._announce(status)
