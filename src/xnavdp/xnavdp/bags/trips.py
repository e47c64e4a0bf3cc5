"""One goal's trip, gathered in bounded memory and scored."""

import math
from collections import Counter
from typing import Any

import numpy as np

from xnavdp.evaluation.scoring import ARRIVAL_DISTANCE, TIME_LIMIT
from xnavdp.geometry import Array, Pose, Velocity
from xnavdp.planning.goals import GoalStatus, Outcome

STOP_TIME = 0.3
MAX_POINTS = 300

_STRIDE = 0.02  # shorter steps are a resting robot's noise
_MAX_LATENCY_MS = 60_000


class Trip:
    """Places are in the frame of `start`: the truth's if the bag has it, or else odometry's."""

    def __init__(self, number: int, start: Pose, goal: Array, time: float, contacts: int) -> None:
        self.number, self.start, self.goal, self._contacts = number, start, goal, contacts
        self._began_at, self._here = time, start.xy
        self._length, self._stops = 0.0, 0
        self._still_since: float | None = None
        self._has_moved = False
        self._latencies: Counter[int] = Counter()
        self._interval = 0.1
        self.shortest = math.dist(start.xy, goal), "the straight line"
        self.trace = [(0.0, start.x, start.y, 0.0)]  # seconds, x, y and speed

    def add_pose(self, pose: Pose) -> None:
        if (step := math.dist(pose[:2], self._here)) >= _STRIDE:
            self._length, self._here = self._length + step, pose.xy

    def add_velocity(self, velocity: Velocity, time: float) -> None:
        """A stop is a rest after which the robot goes on."""
        if velocity.is_slight:
            self._still_since = time if self._still_since is None else self._still_since
        else:
            rested = self._still_since is not None and time - self._still_since >= STOP_TIME
            self._stops += rested and self._has_moved
            self._still_since, self._has_moved = None, True
        if time - self._began_at - self.trace[-1][0] >= self._interval:
            self.trace.append(
                (time - self._began_at, self._here[0], self._here[1], velocity.forward)
            )
        if len(self.trace) > MAX_POINTS:
            self.trace, self._interval = self.trace[::2], 2 * self._interval

    def add_latency(self, seconds: float) -> None:
        self._latencies[min(max(round(1000 * seconds), 0), _MAX_LATENCY_MS)] += 1

    def score(
        self, end: GoalStatus, believed: Pose, time: float, contacts: int | None
    ) -> dict[str, Any]:
        """`contacts` is None for a bag with no truth. A goal given up in time is not scored."""
        seconds, miss = time - self._began_at, math.dist(self._here, self.goal)
        is_scored = end.outcome in (Outcome.ARRIVED, Outcome.FAILED) or seconds >= TIME_LIMIT
        # A goal that is only passed, or has a wide tolerance, is rightly reached from farther off.
        allowed = max(
            ARRIVAL_DISTANCE, math.dist(believed[:2], end.position) + ARRIVAL_DISTANCE / 2
        )
        success = end.outcome is Outcome.ARRIVED and (contacts is None or miss <= allowed)
        shortest, source = self.shortest
        spl = success * shortest / max(shortest, self._length, 1e-9) if shortest else float(success)
        return {
            "success": success if is_scored else None,
            "judged_by": "odometry alone" if contacts is None else "the true pose",
            "seconds": seconds,
            "path_length": self._length,
            "shortest_length": shortest,
            "shortest_is": source,
            "spl": spl if is_scored else None,
            "distance_left": miss,
            "contacts": None if contacts is None else contacts - self._contacts,
            "stops": self._stops,
            "latency_median_ms": self._latency(0.5),
            "latency_p99_ms": self._latency(0.99),
        }

    def _latency(self, quantile: float) -> int | None:
        if not self._latencies:
            return None
        values, counts = np.array(sorted(self._latencies.items())).T
        return int(values[np.searchsorted(np.cumsum(counts), quantile * counts.sum())])
