"""Reasons for which the robot must not move, whatever the tracker asks."""

import math

ESTOP, CONTROLLER, PAUSED = OPERATOR_STOPS = (
    "the e-stop is pressed",
    "the wireless controller was used",
    "navigation is paused",
)
DRIVER_SILENT = "the driver is silent"
HOLD = 1.0


class Interlock:
    """Once tripped it holds until the goal has ended, so that only a new goal moves the robot."""

    def __init__(self) -> None:
        self.reason, self._tripped_at = "", -math.inf

    def trip(self, reason: str, now: float) -> None:
        """Call again for as long as the cause lasts."""
        self.reason, self._tripped_at = reason, now

    def note_no_goal(self, now: float) -> None:
        if abs(now - self._tripped_at) > HOLD:
            self.reason = ""


class EStop:
    def __init__(self, interlock: Interlock, timeout: float) -> None:
        self._interlock, self._timeout = interlock, timeout
        self._heard_at: float | None = None
        self._pressed = False

    @property
    def was_heard(self) -> bool:
        return self._heard_at is not None

    def hear(self, pressed: bool, now: float) -> None:
        self._pressed, self._heard_at = pressed, now
        self.check(now)

    def check(self, now: float) -> None:
        if self._heard_at is not None and abs(now - self._heard_at) > self._timeout:
            self._interlock.trip("the e-stop's topic has fallen silent", now)
        elif self._pressed:
            self._interlock.trip(ESTOP, now)
