"""The last check before the base: limits, a watchdog, and silence when idle."""

import math

from xnavdp.geometry import STILL, Velocity
from xnavdp.latest import Latest
from xnavdp.robots.description import Robot
from xnavdp.settings import DriverSettings

STOP_REPEATS = 13  # half a second's worth, in case one is lost


class OwedStops:
    """Counted, not timed: a process that stalls must still stop the robot when it wakes."""

    def __init__(self) -> None:
        self.count = 0

    def note(self, command: Velocity) -> None:
        if command != STILL:
            self.count = STOP_REPEATS

    def pay(self) -> bool:
        """Whether one was owed."""
        owed, self.count = self.count > 0, max(self.count - 1, 0)
        return owed


class Driver:
    def __init__(self, robot: Robot, settings: DriverSettings) -> None:
        self._limits = robot.limits
        self._command: Latest[Velocity] = Latest(settings.watchdog)
        self._stops = OwedStops()

    @property
    def is_driving(self) -> bool:
        return self._stops.count > 0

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
        self._stops.note(velocity)
        return velocity if velocity != STILL or self._stops.pay() else None
