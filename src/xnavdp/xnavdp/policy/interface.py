"""What the planner needs of a policy, and the compact network as one."""

from functools import partial
from typing import Protocol

import numpy as np
import torch
from numpy.random import Generator

from xnavdp.geometry import Array, Pose
from xnavdp.perception.grid import Grid
from xnavdp.policy.compact import CompactNetwork
from xnavdp.policy.diffusion import sample
from xnavdp.policy.observation import body_vector, polar_view
from xnavdp.policy.paths import WAYPOINTS, to_paths
from xnavdp.policy.rtc import guidance_from
from xnavdp.policy.weights import load_network
from xnavdp.robots.description import Robot


class Policy(Protocol):
    def propose(
        self, grid: Grid, pose: Pose, goals: Array, previous: Array | None, rng: Generator
    ) -> Array:
        """One path [25, 2] for each row of `goals` [n, 2]; a row of NaN asks for any good path.

        Goals, paths and the `previous` path are in the frame of `pose`.
        """


class CompactPolicy:
    def __init__(self, network: CompactNetwork, robot: Robot) -> None:
        self._network, self._robot = network, robot
        self._body = torch.from_numpy(body_vector(robot))[None]

    def propose(
        self, grid: Grid, pose: Pose, goals: Array, previous: Array | None, rng: Generator
    ) -> Array:
        view = torch.from_numpy(polar_view(grid, pose, self._robot))[None]
        distinct, which = np.unique(goals @ (1, 1j), return_inverse=True)
        distinct = np.stack([distinct.real, distinct.imag], axis=-1, dtype=np.float32)
        context = self._network.encode(view, self._body, torch.from_numpy(distinct)[None])[0, which]
        shape = (self._network.config.steps, len(goals), WAYPOINTS, 2)
        noise = torch.from_numpy(rng.standard_normal(shape, np.float32))
        guidance = None if previous is None else guidance_from(previous, len(goals))
        increments = sample(partial(self._network.denoise, context), noise, guidance)
        return to_paths(increments.numpy().astype(float))


def load_policy(policy: str, robot: Robot) -> Policy:
    # The products are too small to gain from threads, which would only starve the other nodes.
    torch.set_num_threads(1)
    return CompactPolicy(load_network(policy), robot)
