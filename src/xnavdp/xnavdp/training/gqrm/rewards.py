"""What following one plan earned."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from xnavdp.evaluation.scoring import TIME_LIMIT
from xnavdp.geometry import Array, Pose, arc_lengths, wrap
from xnavdp.policy.paths import MAX_LENGTH
from xnavdp.sim.interface import State
from xnavdp.training.gqrm.courses import Course
from xnavdp.training.gqrm.recipe import Rewards

DWELL = 4.0  # seconds for which an arrival or a fall counts
STUCK_RADIUS, STUCK_AFTER, GIVE_UP_AFTER = 0.2, 6.0, 12.0
MOST_WASTE = 5.0

_CHECKPOINTS = [8, 16, 24]


@dataclass
class Stretch:
    """What happened under one plan."""

    seconds: float = 0.0
    progress: float = 0.0  # metres
    turned: float = 0.0
    forwards: bool = True
    waste: float = 0.0
    impacts: float = 0.0
    stuck_seconds: float = 0.0
    fell: bool = False
    arrival: tuple[float, float] | None = None  # the distance and speed that it arrived with


def terms(stretch: Stretch, weights: Rewards) -> dict[str, float]:
    arrival = 0.0
    if stretch.arrival:
        distance, speed = stretch.arrival
        arrival = DWELL * (1 + 1 / (distance + 0.5) - 5 * speed)
    parts = {
        "alive": -weights.alive * stretch.seconds,
        "arrival": weights.arrival * arrival,
        "collision": -weights.collision * min(stretch.impacts, weights.most_impacts),
        "stuck": -weights.stuck * stretch.stuck_seconds,
        "fall": -weights.fall * DWELL * stretch.fell,
        "progress": weights.progress * _progress(stretch, weights.shaped_progress),
        "waste": -weights.waste * stretch.waste,
    }
    seconds = stretch.seconds + DWELL * bool(stretch.arrival or stretch.fell)
    scale = weights.averaged_over / seconds if weights.averaged_over else 1.0
    return {name: scale * value for name, value in parts.items()}


def _progress(stretch: Stretch, shaped: bool) -> float:
    """In tenths of a metre."""
    gained, turned = stretch.progress * 10, math.degrees(abs(stretch.turned))
    if not shaped:
        return min(max(gained, -50), 50)
    if stretch.arrival or stretch.fell:
        return 0.0
    if gained > 2:
        return min(gained * stretch.forwards, 15)
    return 0.0 if turned > (20 if gained >= -1 else 60) else max(1.5 * (gained - 4), -15)


def waste(course: Course, path: Array) -> float:
    """Metres that a true `path` [25, 2] costs beyond what it gains, or falls short by.

    Only a plan's start is driven, so nothing else would keep its far end out of the walls.
    """
    along = arc_lengths(path)
    spent = np.cumsum(np.diff(along, prepend=0) * course.cost(path))[_CHECKPOINTS]
    here, *there = course.to_goal(path[[0, *_CHECKPOINTS]])
    short = max(min(here, MAX_LENGTH) - along[-1], 0) if there[-1] > 0.2 else 0.0
    return min(float(np.clip(spent + there - here, 0, MOST_WASTE).mean()) + short / 2, MOST_WASTE)


class Referee:
    """Watches one episode, control step by control step."""

    def __init__(self, course: Course, goal: Array, rules: Rewards) -> None:
        """`goal` is in the odometry frame: arriving is what the robot believes it to be."""
        self._course, self._goal, self._rules = course, tuple(goal), rules
        self._recent: deque[tuple[float, Pose]] = deque()
        self._impact_site, self._repeats = (math.inf, math.inf), 0
        self._stuck_for = 0.0
        self.touched = self.arrived = self.fell = self.gave_up = False

    @property
    def ended(self) -> bool:
        return self.arrived or self.fell or self.gave_up

    def begin(self, state: State, path: Array) -> None:
        """`path` is the new plan, in the robot's frame."""
        self._start = state.pose
        self._stretch = Stretch(waste=waste(self._course, state.pose.to_world(path)))

    def watch(self, state: State, dt: float) -> None:
        stretch, now, here = self._stretch, state.odometry.stamp, state.pose[:2]
        stretch.seconds += dt
        if state.touching:
            if math.dist(here, self._impact_site) > 1.0:
                self._impact_site, self._repeats = here, 0
            stretch.impacts += self._rules.repeat_discount**self._repeats
            self._repeats += 1
            self.touched = True

        self._recent.append((now, state.pose))
        while self._recent[0][0] < now - STUCK_AFTER:
            self._recent.popleft()
        stuck = now > STUCK_AFTER and all(
            math.dist(here, pose[:2]) < STUCK_RADIUS for _, pose in self._recent
        )
        self._stuck_for = (self._stuck_for + dt) * stuck
        stretch.stuck_seconds += dt * stuck

        distance = math.dist(state.odometry.pose[:2], self._goal)
        speed = abs(state.velocity.forward)
        self.fell = stretch.fell = state.fallen
        if distance <= self._rules.arrival_distance and speed < self._rules.arrival_speed:
            self.arrived, stretch.arrival = not self.fell, None if self.fell else (distance, speed)
        self.gave_up = self._stuck_for >= GIVE_UP_AFTER or now >= TIME_LIMIT

    def finish(self, state: State) -> dict[str, float]:
        """The reward for the plan that just ended, term by term."""
        stretch, start, end = self._stretch, self._start, state.pose
        before, after = self._course.to_goal(np.array([start.xy, end.xy]))
        stretch.progress, stretch.turned = float(before - after), wrap(end.yaw - start.yaw)
        stretch.forwards = bool(end.to_local(start.xy)[0] < 0)
        return terms(stretch, self._rules)
