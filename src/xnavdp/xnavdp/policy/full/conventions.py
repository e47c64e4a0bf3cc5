"""The authors feed their network one way in training, and another in deployment."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from xnavdp.geometry import Array
from xnavdp.policy.full.network import SCALE
from xnavdp.policy.full.shaping import reverse_cut, smooth

REQUEST_PERIOD = 0.2  # their server counts requests, where we count seconds
GOAL_HORIZON = 25.0


def _ages(*requests: int) -> tuple[float, ...]:
    return tuple(REQUEST_PERIOD * count for count in requests)


class Conventions(NamedTuple):
    ages: tuple[float, ...]  # of the seven past frames
    goal_heights: tuple[float, float, float]  # by embodiment
    slack: float  # of the spline
    cuts_reverse: bool
    values_increments: bool  # twin Q is shown increments, and not waypoints
    takes_lower_twin: bool  # and not the mean

    def goal(self, goal: Array, embodiment: int) -> Array:
        shortened = goal * GOAL_HORIZON / max(np.hypot(*goal), GOAL_HORIZON)
        return np.array([*shortened, self.goal_heights[embodiment]], np.float32)

    def shaped(self, path: Array) -> Array:
        """A sampled path [24, 3] as a smooth one [25, 3]."""
        return smooth(reverse_cut(path) if self.cuts_reverse else path, self.slack)

    def for_simulated_walker(self) -> "Conventions":
        """The authors' server looks further back for legged robots, but only in simulation."""
        deployed = self == CONVENTIONS["deployment"]
        return self._replace(ages=_ages(40, 34, 27, 21, 14, 8, 1)) if deployed else self

    def for_critic(self, increments: Tensor) -> Tensor:
        return increments if self.values_increments else increments.cumsum(-2) / SCALE


CONVENTIONS = {
    "deployment": Conventions(_ages(16, 14, 11, 9, 6, 4, 1), (0, 0, 0), 0.5, False, False, False),
    "training": Conventions(
        (9.5, 8.1, 6.5, 5.1, 3.5, 2.1, 0.5), (1.4, 0.8, 1.1), 0.2, True, True, True
    ),
}
NAVDP_AGES = _ages(7, 6, 5, 4, 3, 2, 1)
