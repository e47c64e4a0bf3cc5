"""The last check before the base: limits, a watchdog, and silence when idle."""

import math

from xnavdp.geometry import STILL, Velocity
from xnavdp.latest import Latest
from xnavdp.robots.description import Robot
from xnavdp.settings import DriverSettings

STOP_REPEAT = 0.5  # a stop is repeated for this long, in case one is lost


class Driver:
    def __init__(self, robot: Robot, settings: DriverSettings) -> None:
        self._limits = robot.limits
        self._command: Latest[Velocity] = Latest(settings.watchdog)
        self._moved_at = -math.inf

    def hears_commands(self, now: float) -> bool:
        return self._command.get(now) is not None

    def add_command(self, command: Velocity, now: float) -> None:
        limits = self._limits
        if not all(map(math.isfinite, command)):
            command = STILL
        forward = min(max(command.forward, -limits.reverse_speed), limits.speed)
        turn = min(max(command.turn, -limits.turn_rate), limits.turn_rate)
        self._command.set(Velocity(forward, turn), now)

    def output(self, now: float) -> Velocity | None:
        """What to send. None while idle, which leaves the base to whoever else drives it."""
        velocity = self._command.get(now) or STILL
        # A simulator's clock may jump back.
        if velocity != STILL or now < self._moved_at:
            self._moved_at = now
        return velocity if now - self._moved_at <= STOP_REPEAT else None
