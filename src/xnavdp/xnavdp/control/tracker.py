"""Follows the latest plan with the MPC, under the guard, and stops on any stale input."""

import math

import numpy as np

from xnavdp.control.guard import Command, Guard
from xnavdp.control.mpc import Mpc
from xnavdp.control.recovery import Recovery
from xnavdp.control.reference import reference
from xnavdp.control.retreat import Retreat
from xnavdp.control.sweep import Surroundings
from xnavdp.geometry import STILL, Array, Pose, Velocity
from xnavdp.latest import Latest
from xnavdp.perception.grid import Grid
from xnavdp.perception.odometry import Odometry, jumped
from xnavdp.planning.plan import Plan
from xnavdp.robots.description import Robot
from xnavdp.settings import SENSOR_TIMEOUT, TrackerSettings

MAX_FRAME_AGE = 0.8
IGNORED_TIME = 3.0
NO_PLAN = "no plan"
INPUT_FAULTS = NO_ODOMETRY, NO_DEPTH, STALE_PLAN = (
    "no odometry",
    "no fresh depth",
    "the plan is stale",
)

_INTENT_STEP = 3


class Tracker:
    def __init__(self, robot: Robot, settings: TrackerSettings) -> None:
        self._robot, self._settings = robot, settings
        self._period = 1 / settings.rate
        self._mpc = Mpc(robot, self._period)
        self._guard = Guard(robot, settings)
        self._odometry: Latest[Odometry] = Latest(SENSOR_TIMEOUT)
        self._grid: Latest[Grid] = Latest(SENSOR_TIMEOUT)
        self._plan: Plan | None = None
        self._planned_at = 0.0
        self._last = self._sent = STILL
        self._ignored_for = 0.0
        self._recovery, self._retreat = Recovery(robot, self._guard), Retreat()

    @property
    def is_ignored(self) -> bool:
        """Whether the base has long stood still though told to move."""
        return self._ignored_for > IGNORED_TIME

    def warm_up(self) -> None:
        """Compile or load the kernels now, not while the robot moves."""
        reference(Plan(0.0, np.eye(2)), Pose(), STILL, self._robot.limits)
        Surroundings(Grid.open_floor(), Pose(), STILL, self._robot).sweep(STILL)

    def add_odometry(self, odometry: Odometry, now: float) -> None:
        if jumped(self._odometry.get(now), odometry):
            self.set_plan(None, now)
            self._retreat.forget()
        self._odometry.set(odometry, now)

    def add_grid(self, grid: Grid, now: float) -> None:
        self._grid.set(grid, now)

    def set_plan(self, plan: Plan | None, now: float) -> None:
        """None stops the robot."""
        self._plan, self._planned_at = plan, now
        if plan is None:
            self._guard.renew_creep()
            self._retreat.cancel()

    def step(self, now: float) -> Command:
        odometry, grid, plan = self._odometry.get(now), self._grid.get(now), self._plan
        if odometry is None:
            return self._halt(NO_ODOMETRY)
        if grid is None or odometry.stamp - grid.stamp > MAX_FRAME_AGE:
            return self._halt(NO_DEPTH)
        if plan is None:
            return self._halt(NO_PLAN)
        age = max(odometry.stamp - plan.stamp, abs(now - self._planned_at))
        if age > self._settings.max_plan_age:
            return self._halt(STALE_PLAN)
        if self._settings.guard and (retreat := self._retreat.instead_of(plan, odometry.pose, now)):
            command = self._follow(retreat, grid, odometry, now)
            return Command(command.velocity, "stepping back to look again")
        return self._follow(plan, grid, odometry, now)

    def _follow(self, plan: Plan, grid: Grid, odometry: Odometry, now: float) -> Command:
        pivot = odometry.pose.advanced(self._robot.footprint.pivot, 0.0)
        targets = reference(plan, pivot, odometry.velocity, self._robot.limits)
        if targets is None:
            return self._halt("the plan is used up")
        try:
            controls = self._mpc.solve(targets, odometry.velocity, self._last, plan.reverse)
        except RuntimeError:
            return self._halt("the MPC found no solution")
        self._last = Velocity(*controls[0].tolist())
        wanted = self._past_dead_band(controls)
        if not self._settings.guard:
            return Command(wanted)
        command = self._guarded(wanted, grid, odometry.pose, odometry.velocity, now)
        if command.velocity != wanted:
            self._last = command.velocity
        self._sent = command.velocity
        self._ignored_for += self._period * (not _is_slight(command.velocity))
        self._ignored_for *= _is_slight(odometry.velocity)
        return command

    def _guarded(
        self, wanted: Velocity, grid: Grid, pose: Pose, velocity: Velocity, now: float
    ) -> Command:
        # Odometry may report its speed late, or not at all.
        fastest = Velocity(*(max(pair, key=abs) for pair in zip(velocity, self._sent, strict=True)))
        around = Surroundings(grid, pose, fastest, self._robot)
        if manoeuvre := self._recovery.manoeuvre(around, pose, now):
            return Command(
                self._guard.limit(manoeuvre[0], around, self._period).velocity, manoeuvre[1]
            )
        command = self._guard.limit(wanted, around, self._period)
        if _is_slight(velocity) or _is_slight(command.velocity):
            self._recovery.note_progress(bool(command.reason), around, pose, now, self._period)
        else:
            self._recovery.note_motion()
        return command

    def _past_dead_band(self, controls: Array) -> Velocity:
        """Raise a command that the base would ignore, if the MPC means to keep moving."""

        def lifted(axis: int, dead_band: float) -> float:
            first, intent = float(controls[0, axis]), float(controls[_INTENT_STEP, axis])
            if abs(first) < dead_band and abs(intent) > dead_band / 2:
                return math.copysign(dead_band, intent)
            return first

        dead = self._robot.dead_band
        return Velocity(lifted(0, dead.speed), lifted(1, dead.turn_rate))

    def _halt(self, reason: str) -> Command:
        self._last = self._sent = STILL
        self._ignored_for = 0.0
        self._recovery.cancel()
        self._mpc.reset()
        return Command(STILL, reason)


def _is_slight(velocity: Velocity) -> bool:
    return abs(velocity.forward) < 0.04 and abs(velocity.turn) < 0.15
