"""What the planner needs of a policy."""

import numpy as np
from numpy.random import Generator

from xnavdp.geometry import Array
from xnavdp.planning.situation import Situation
from xnavdp.robots.description import Robot


class Policy:
    """Paths are [25, 2], and start at the robot."""

    candidates = 24
    agnostic_share = 0.25  # these offer ways out that the goal would never suggest
    sees_pictures = False  # whether it reads `Situation.history`
    planning_delay = 0.08  # what evaluation allows for one plan, in seconds

    def agnostic(self, candidates: int = 0) -> Array:
        """Which of so many candidates, or of the policy's own number, should ignore the goal."""
        count = candidates or self.candidates
        return np.arange(count) >= count - int(count * self.agnostic_share)

    def check_mount(self, robot: Robot, transform: Array) -> None:
        """Refuse a camera, given as its optical frame on the base, that it cannot work with."""

    def propose(
        self, situation: Situation, agnostic: Array, previous: Array | None, rng: Generator
    ) -> tuple[Array, Array]:
        """A path and its score for each of `agnostic`; true asks for one that ignores the goal."""
        raise NotImplementedError
