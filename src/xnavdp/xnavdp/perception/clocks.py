"""Puts the camera's stamps on odometry's clock, when the two are far apart."""

import math
from collections import deque
from statistics import median

OTHER_CLOCK = 10.0  # stamps nearer than this may just be late, and late depth must stop the robot
ASSUMED_LATENCY = 0.05  # from capture to the odometry that follows the frame's arrival

_MIN_SAMPLES, _SAMPLES = 3, 15


class CameraClock:
    def __init__(self) -> None:
        self._lags: deque[float] = deque(maxlen=_SAMPLES)
        self._unpaired: float | None = None
        self._newest, self._is_other = math.nan, False

    @property
    def offset(self) -> float:
        """What to add to the camera's stamps; 0 on a shared clock."""
        known = self._is_other and len(self._lags) >= _MIN_SAMPLES
        return median(self._lags) - ASSUMED_LATENCY if known else 0.0

    def note_frame(self, stamp: float) -> None:
        if stamp != self._newest:
            self._unpaired = self._newest = stamp

    def note_odometry(self, stamp: float) -> None:
        if self._unpaired is None:
            return
        lag, self._unpaired = stamp - self._unpaired, None
        # Judged only after a leap, so that a backlog that grows is never taken for another clock.
        if not self._lags or abs(lag - self._lags[-1]) > OTHER_CLOCK:
            self._lags.clear()
            self._is_other = abs(lag) > OTHER_CLOCK
        self._lags.append(lag)
