"""Lets through only commands that the robot could still stop from, on floor it has seen."""

from typing import NamedTuple

from xnavdp.control.sweep import Surroundings, Sweep
from xnavdp.geometry import STILL, Velocity
from xnavdp.perception.grid import CELL
from xnavdp.robots.description import Robot
from xnavdp.settings import TrackerSettings

MARGIN = 0.055  # to a blocked cell's centre, so at least 2 cm to what is in it
HIDDEN_MARGIN = MARGIN + CELL  # a cell counts as free once any part of its floor was seen
CAREFUL_HIDDEN_MARGIN = 0.04
BLIND_CORNER = "blind corner"
# A corner that it has failed to look round for this long is edged past, as unseen floor is.
BALK_TIME, EDGE_DISTANCE, LOOK_RATE = 3.0, 0.5, 0.6

# Shares of (speed, turn rate) to try, from the whole command down.
_FALLBACKS = ((1, 1), (0.8, 1), (0.6, 0.6), (0.5, 1), (0.3, 0.3), (0.5, 0), (0, 1), (0, 0.4))


class Command(NamedTuple):
    velocity: Velocity = STILL
    reason: str = ""  # why it is less than the plan asks for


class Guard:
    def __init__(self, robot: Robot, settings: TrackerSettings) -> None:
        self._settings = settings
        self._creep_speed = max(settings.creep_speed, robot.dead_band.speed)
        self._look_rate = max(LOOK_RATE, robot.dead_band.turn_rate)
        self.renew_creep()
        self.careful = False  # at a crawl, it may pass closer to a blind corner

    def renew_creep(self) -> None:
        self._crept = self._balked = self._advance = self._may_edge = 0.0

    def limit(self, wanted: Velocity, around: Surroundings, dt: float) -> Command:
        """The most of `wanted` that is safe. It never speeds the robot up or turns it further."""
        command = self._most_of(wanted, around, dt)
        if command.reason == BLIND_CORNER and abs(command.velocity.forward) < 0.1:
            self._balked += dt
        # Shuffling to and fro cancels out; getting on wears it off.
        self._advance = (self._advance + command.velocity.forward * dt) * bool(self._balked)
        if self._advance > EDGE_DISTANCE:
            self._balked = 0.0
        if self._balked > BALK_TIME:
            self._balked, self._may_edge = 0.0, EDGE_DISTANCE
        self._may_edge -= max(command.velocity.forward, 0.0) * dt
        return command

    def _most_of(self, wanted: Velocity, around: Surroundings, dt: float) -> Command:
        reason = ""
        if self._may_edge > 0 or self.careful:
            turn = min(max(wanted.turn, -self._look_rate), self._look_rate)
            wanted = Velocity(min(wanted.forward, self._creep_speed), turn)
        for speed_share, turn_share in _FALLBACKS:
            velocity = Velocity(wanted.forward * speed_share, wanted.turn * turn_share)
            sweep = around.sweep(velocity)
            if sweep.enters_unseen and velocity.forward > self._creep_speed:
                velocity = velocity._replace(forward=self._creep_speed)
                sweep, reason = around.sweep(velocity)._replace(enters_unseen=True), "unseen floor"
            if objection := self._objection(velocity, around, sweep):
                reason = objection
                continue
            travelled = max(velocity.forward, 0.0) * dt
            self._crept = max(self._crept + (1 if sweep.enters_unseen else -3) * travelled, 0.0)
            return Command(velocity, reason)
        return Command(STILL, reason)

    def allows(self, velocity: Velocity, around: Surroundings, sweep: Sweep) -> bool:
        return not self._objection(velocity, around, sweep)

    def _objection(self, velocity: Velocity, around: Surroundings, sweep: Sweep) -> str:
        # A robot that is already too close may still move, so long as it gets no closer.
        if sweep.gap < min(MARGIN, around.gap - 1e-6):
            return "obstacle in the way"
        may_creep = self._may_edge > 0 and velocity.forward >= 0
        margin = CAREFUL_HIDDEN_MARGIN if self.careful else HIDDEN_MARGIN
        if sweep.hidden_gap < min(margin, around.hidden_gap - 1e-6) and not may_creep:
            return BLIND_CORNER
        if sweep.enters_unseen and velocity.forward < 0:
            return "the floor behind is unseen"
        if sweep.enters_unseen and self._crept >= self._settings.max_creep:
            return f"no floor seen for {self._settings.max_creep:g} m"
        return ""
