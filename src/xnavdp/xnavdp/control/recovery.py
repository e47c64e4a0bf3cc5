"""What the robot does when it is held: thread its way, look at what it cannot see, or make room.

Each command from here passes the guard like any other.
"""

import math

from xnavdp.control.guard import Guard
from xnavdp.control.manoeuvre import Manoeuvre
from xnavdp.control.sweep import Surroundings
from xnavdp.geometry import STILL, Array, Pose, Velocity
from xnavdp.latest import Latest
from xnavdp.perception.grid import Grid
from xnavdp.planning.plan import Plan
from xnavdp.robots.description import Robot

HELD_TIME = 0.4
MANOEUVRE_TIME = 6.0
SHUFFLE_SPEED, SHUFFLE_TURN, SHUFFLE_TIME = 0.15, 0.5, 0.8
LOOK_TURN, LOOK_TIME = 0.8, 6.0
FACING = 0.3  # radians

_LOOK_WITHIN = 0.25  # beyond the turning circle
_LOOK_BEARING = 2.0  # what lies farther back is left behind, not looked at


class Recovery:
    def __init__(self, robot: Robot, guard: Guard) -> None:
        self._robot, self._guard = robot, guard
        self.cancel()

    def cancel(self) -> None:
        self._held_for, self._looked_last = 0.0, False
        self._manoeuvre: Latest[Manoeuvre] = Latest(MANOEUVRE_TIME)
        self._shuffle: Latest[Velocity] = Latest(SHUFFLE_TIME)
        self._look_at: Latest[Array] = Latest(LOOK_TIME)

    def is_due(self, held: bool, dt: float) -> bool:
        """Call for each tick in which the robot is hardly moving."""
        self._held_for += dt * held
        return self._held_for >= HELD_TIME

    def begin(self, plan: Plan, grid: Grid, around: Surroundings, pose: Pose, now: float) -> None:
        self._held_for, self._guard.careful = 0.0, True
        body, manoeuvre = self._robot.footprint, None
        if plan.heading is None and not self._manoeuvre.get(now):
            manoeuvre = Manoeuvre.along(plan, grid, pose.advanced(body.pivot, 0.0), self._robot)
        self._manoeuvre.set(manoeuvre, now)
        if manoeuvre:
            return
        hidden = around.nearest_hidden(body.turning_radius + _LOOK_WITHIN)
        # Where a look has just failed to free the robot, another from the same place would too.
        if hidden is not None and abs(_bearing(hidden)) < _LOOK_BEARING and not self._looked_last:
            self._look_at.set(pose.to_world(hidden), now)
            self._looked_last = True
        else:
            self._looked_last = False
            self._shuffle.set(self._roomiest_shuffle(around), now)

    def note_motion(self) -> None:
        self._held_for = 0.0

    def is_running(self, now: float) -> bool:
        return any(
            part.get(now) is not None for part in (self._manoeuvre, self._shuffle, self._look_at)
        )

    def reference(self, plan: Plan, pivot: Pose, now: float) -> tuple[Array, bool] | None:
        """What the MPC should follow in place of the plan, while a manoeuvre runs."""
        manoeuvre = self._manoeuvre.get(now)
        targets = manoeuvre.reference(pivot) if manoeuvre and manoeuvre.serves(plan) else None
        if targets is None:
            self._manoeuvre.set(None, now)
        return targets

    def command(self, around: Surroundings, pose: Pose, now: float) -> tuple[Velocity, str] | None:
        """The velocity and its purpose, while the robot looks or shuffles."""
        if shuffle := self._shuffle.get(now):
            return shuffle, "making room"
        if (point := self._look_at.get(now)) is None:
            return None
        point = pose.to_local(point)
        if abs(_bearing(point)) < FACING:
            self._look_at.set(None, now)
            return None
        turn = Velocity(0.0, math.copysign(self._turn_rate(LOOK_TURN), point[1]))
        camera = self._robot.camera
        too_near_to_see = math.hypot(*point) < camera.position[0] + camera.min_range
        if not too_near_to_see and self._guard.allows(turn, around, around.sweep(turn)):
            return turn, "looking round a corner"
        self._shuffle.set(self._roomiest_shuffle(around), now)
        return STILL, "making room"

    def _roomiest_shuffle(self, around: Surroundings) -> Velocity:
        limits = self._robot.limits
        speed = max(SHUFFLE_SPEED, self._robot.dead_band.speed)
        turn = self._turn_rate(SHUFFLE_TURN)
        forwards = (-min(speed, limits.reverse_speed), min(speed, limits.speed))
        options = [
            Velocity(forward, side * turn) for forward in forwards for side in (0.0, -1.0, 1.0)
        ]
        # Wedged in a doorway, the robot has room for only the shortest of moves.
        for hold in (SHUFFLE_TIME, SHUFFLE_TIME / 8):
            sweeps = {velocity: around.sweep(velocity, hold) for velocity in options}
            allowed = [one for one in options if self._guard.allows(one, around, sweeps[one])]
            if allowed:
                return max(allowed, key=lambda one: sweeps[one].room)
        return STILL

    def _turn_rate(self, wanted: float) -> float:
        return min(max(wanted, self._robot.dead_band.turn_rate), self._robot.limits.turn_rate)


def _bearing(point: Array) -> float:
    return math.atan2(point[1], point[0])
