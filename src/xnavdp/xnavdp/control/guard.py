"""Lets through only commands that the robot could still stop from, on floor it has seen."""

from typing import NamedTuple

from xnavdp.control.sweep import Surroundings, Sweep
from xnavdp.geometry import STILL, Velocity
from xnavdp.perception.grid import CELL
from xnavdp.robots.description import Robot
from xnavdp.settings import TrackerSettings

MARGIN = 0.055  # to a blocked cell's centre, so at least 2 cm to what is in it
HIDDEN_MARGIN = MARGIN + CELL  # a cell counts as free once any part of its floor was seen

# Shares of (speed, turn rate) to try, from the whole command down.
_FALLBACKS = ((1, 1), (0.8, 1), (0.6, 0.6), (0.5, 1), (0.3, 0.3), (0.5, 0), (0, 1), (0, 0.4))


class Command(NamedTuple):
    velocity: Velocity = STILL
    reason: str = ""  # why it is less than the plan asks for


class Guard:
    def __init__(self, robot: Robot, settings: TrackerSettings) -> None:
        self._settings = settings
        self._creep_speed = max(settings.creep_speed, robot.dead_band.speed)
        self._crept = 0.0

    def renew_creep(self) -> None:
        self._crept = 0.0

    def limit(self, wanted: Velocity, around: Surroundings, dt: float) -> Command:
        """The most of `wanted` that is safe. It never speeds the robot up or turns it further."""
        reason = ""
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
        if sweep.hidden_gap < min(HIDDEN_MARGIN, around.hidden_gap - 1e-6):
            return "blind corner"
        if sweep.enters_unseen and velocity.forward < 0:
            return "the floor behind is unseen"
        if sweep.enters_unseen and self._crept >= self._settings.max_creep:
            return f"no floor seen for {self._settings.max_creep:g} m"
        return ""
