"""Follows the latest plan with the MPC, under the guard, and stops on any stale input."""

import math

import numpy as np

from xnavdp.control.berth import OPEN_WATER, intrusions
from xnavdp.control.guard import Command, Guard
from xnavdp.control.manoeuvre import Manoeuvre
from xnavdp.control.mpc import Mpc, as_inputs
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
MANOEUVRING = "manoeuvring in a tight place"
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
        self._retreating = False

    @property
    def is_ignored(self) -> bool:
        """Whether the base has long stood still though told to move."""
        return self._ignored_for > IGNORED_TIME

    def warm_up(self) -> None:
        """Compile or load the kernels now, not while the robot moves."""
        reference(Plan(0.0, np.eye(2)), Pose(), STILL, self._robot.limits)
        around = Surroundings(Grid.open_floor(), Pose(), STILL, self._robot)
        intrusions(self._mpc.poses, around, self._robot.footprint)
        Manoeuvre.along(Plan(0.0, np.eye(2)), Grid.open_floor(), Pose(), self._robot)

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
        retreat = (
            self._retreat.instead_of(plan, odometry.pose, now) if self._settings.guard else None
        )
        if bool(retreat) != self._retreating:
            self._retreating = bool(retreat)
            self._recovery.cancel()
        if retreat:
            command = self._follow(retreat, grid, odometry, now)
            return Command(command.velocity, "stepping back to look again")
        return self._follow(plan, grid, odometry, now)

    def _follow(self, plan: Plan, grid: Grid, odometry: Odometry, now: float) -> Command:
        pose, velocity, body = odometry.pose, odometry.velocity, self._robot.footprint
        pivot = pose.advanced(body.pivot, 0.0)
        targets, reverse = reference(plan, pivot, velocity, self._robot.limits), plan.reverse
        if targets is None:
            return self._halt("the plan is used up")
        if manoeuvre := self._recovery.reference(plan, pivot, now):
            targets, reverse = manoeuvre
        self._guard.careful = self._recovery.is_running(now)
        around = self._surroundings(grid, odometry) if self._settings.guard else None
        near = intrusions(self._mpc.poses, around, body) if around and not manoeuvre else OPEN_WATER
        try:
            controls = self._mpc.solve(as_inputs(targets, velocity, self._last, reverse, near))
        except RuntimeError:
            return self._halt("the MPC found no solution")
        self._last = Velocity(*controls[0].tolist())
        wanted = self._past_dead_band(controls)
        if around is None:
            return Command(wanted)

        if instead := self._recovery.command(around, pose, now):
            command = Command(self._guard.limit(instead[0], around, self._period)[0], instead[1])
        else:
            command = self._guard.limit(wanted, around, self._period)
            held = bool(command.reason) or ((near.any() or bool(manoeuvre)) and wanted.is_slight)
            if not (velocity.is_slight or command.velocity.is_slight):
                self._recovery.note_motion()
            elif self._recovery.is_due(held, self._period):
                self._recovery.begin(plan, grid, around, pose, now)
        self._note_sent(command.velocity, wanted, velocity)
        return command._replace(reason=command.reason or MANOEUVRING * bool(manoeuvre))

    def _surroundings(self, grid: Grid, odometry: Odometry) -> Surroundings:
        # Odometry may report its speed late, or not at all.
        speeds = zip(odometry.velocity, self._sent, strict=True)
        fastest = Velocity(*(max(pair, key=abs) for pair in speeds))
        return Surroundings(grid, odometry.pose, fastest, self._robot)

    def _note_sent(self, sent: Velocity, wanted: Velocity, measured: Velocity) -> None:
        if sent != wanted:
            self._last = sent
        self._sent = sent
        self._ignored_for += self._period * (not sent.is_slight)
        self._ignored_for *= measured.is_slight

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
