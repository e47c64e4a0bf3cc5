"""Odometry readings, and the pose at any recent moment."""

import bisect
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from xnavdp.geometry import STILL, Array, Pose, Velocity, rigid, wrap

HISTORY = 2.0
MAX_GAP = 0.5


class Odometry(NamedTuple):
    stamp: float
    pose: Pose
    velocity: Velocity = STILL
    roll: float = 0.0
    pitch: float = 0.0

    def base_transform(self, base_height: float) -> Array:
        """The base in a frame whose z = 0 is the floor. Odometry's own z drifts, so is unused."""
        return rigid((self.pose.x, self.pose.y, base_height), self.roll, self.pitch, self.pose.yaw)


class OdometryHistory:
    def __init__(self) -> None:
        self._readings: deque[Odometry] = deque(maxlen=4096)

    @property
    def latest(self) -> Odometry | None:
        return self._readings[-1] if self._readings else None

    def add(self, reading: Odometry) -> None:
        while self._readings and self._readings[-1].stamp >= reading.stamp:
            self._readings.pop()
        self._readings.append(reading)
        while self._readings[0].stamp < reading.stamp - HISTORY:
            self._readings.popleft()

    def at(self, stamp: float) -> Odometry | None:
        """Interpolated between two readings; None where they do not cover `stamp`."""
        index = bisect.bisect_left(self._readings, stamp, key=lambda reading: reading.stamp)
        if index == len(self._readings):
            return None
        after = self._readings[index]
        if after.stamp == stamp:
            return after
        before = self._readings[index - 1]
        if index == 0 or after.stamp - before.stamp > MAX_GAP:
            return None
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        x, y = before.pose.xy + share * (after.pose.xy - before.pose.xy)

        def turned(start: float, end: float) -> float:
            return wrap(start + share * wrap(end - start))

        return Odometry(
            stamp,
            Pose(float(x), float(y), turned(before.pose.yaw, after.pose.yaw)),
            after.velocity,
            turned(before.roll, after.roll),
            turned(before.pitch, after.pitch),
        )


def jumped(before: Odometry | None, after: Odometry) -> bool:
    """Whether no robot could have gone from one reading to the next: its odometry was reset."""
    if before is None:
        return False
    elapsed = after.stamp - before.stamp
    speed, turn_rate = np.maximum(np.abs(before.velocity), np.abs(after.velocity))
    return bool(
        elapsed < -1.0
        or math.dist(before.pose[:2], after.pose[:2]) > 0.25 + (speed + 1.0) * abs(elapsed)
        or abs(wrap(after.pose.yaw - before.pose.yaw)) > 0.4 + (turn_rate + 2.0) * abs(elapsed)
    )
