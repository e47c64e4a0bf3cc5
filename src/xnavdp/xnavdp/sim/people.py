"""Moving obstacles: people who walk a beat, and give way to the robot."""

import math

import numpy as np
from numpy.random import Generator

from xnavdp.geometry import Array
from xnavdp.sim.scene import Walk

PERSON_RADIUS = 0.22
PERSON_HEIGHT = 1.7
PERSONAL_SPACE = 0.4
PATIENCE = 1.5


class Crowd:
    def __init__(
        self, walks: list[Walk], robot: Array, robot_radius: float, rng: Generator
    ) -> None:
        self._keep_off = robot_radius + PERSON_RADIUS + PERSONAL_SPACE
        self._walks = walks
        self._outbound = [True] * len(walks)
        self._waited = [0.0] * len(walks)
        self.positions = np.zeros((len(walks), 2))
        for index, walk in enumerate(walks):
            place = walk.start + rng.random() * (walk.end - walk.start)
            if math.dist(place, robot) < self._keep_off:
                place = max(walk.start, walk.end, key=lambda end: math.dist(end, robot))
            self.positions[index] = place

    def step(self, robot: Array, dt: float) -> None:
        for index, walk in enumerate(self._walks):
            here = self.positions[index]
            target = walk.end if self._outbound[index] else walk.start
            remaining, stride = math.dist(here, target), walk.speed * dt
            ahead = here + (target - here) * stride / max(remaining, stride)
            if math.dist(ahead, robot) < min(self._keep_off, math.dist(here, robot)):
                self._waited[index] += dt
            else:
                self.positions[index] = ahead
            if remaining <= stride or self._waited[index] > PATIENCE:
                self._outbound[index] = not self._outbound[index]
                self._waited[index] = 0.0
