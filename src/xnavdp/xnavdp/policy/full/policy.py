"""One planning step of the authors' servers, and that step as a policy for our planner."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from xnavdp.geometry import Array
from xnavdp.perception.pictures import History, at_ages
from xnavdp.planning.situation import Situation
from xnavdp.policy.diffusion import sample
from xnavdp.policy.full.blocks import WIDTH
from xnavdp.policy.full.capture import captured
from xnavdp.policy.full.checkpoint import Checkpoint
from xnavdp.policy.full.conventions import CONVENTIONS, NAVDP_AGES
from xnavdp.policy.full.encoder import PictureGoal
from xnavdp.policy.full.goals import Goal
from xnavdp.policy.full.guidance import GUIDED_SHARE, guidance_from
from xnavdp.policy.full.mounts import check_mount
from xnavdp.policy.full.network import EMBODIMENTS, SCALE, SHAPE, FullNetwork, Mode
from xnavdp.policy.full.shaping import with_origin
from xnavdp.policy.full.stacks import STEPS, Context
from xnavdp.policy.full.weights import Weights
from xnavdp.policy.interface import Policy
from xnavdp.policy.paths import landed
from xnavdp.policy.sampler import Guidance
from xnavdp.robots.description import Robot

GUIDED_AFTER = 0.8  # seconds into an episode
STUCK_RADIUS, STUCK_TIME = 0.25, 4.0  # long enough to turn about on the spot
NAVDP_GOAL_BOX = ((0, -10), (10, 10))
NAVDP_GIVES_UP_BELOW = -3.0
IDLE_RADIUS, IDLE_PRICE = 1.0, 10.0  # with no goal, paths that end this close are shunned


class Proposal(NamedTuple):
    paths: Array  # [candidates, 24, 3], without the origin
    values: Array


class FullPolicy(Policy):
    agnostic_share, sees_pictures, planning_delay = 0.0, True, 1.0

    def __init__(self, checkpoint: Checkpoint, mode: Mode, picture_goals: bool = False) -> None:
        self.mode, self.network = mode, FullNetwork(checkpoint, mode)
        self.candidates = 8 if self.network.post_trained else 16
        self.conventions = CONVENTIONS[checkpoint.header.conventions]
        if not self.network.post_trained:
            self.conventions = self.conventions._replace(ages=NAVDP_AGES)
        self._mounts = checkpoint.header.mounts
        if picture_goals:
            weights = Weights(checkpoint.tensors, mode.device, mode.dtype)
            self._image, self._mask = PictureGoal(weights, "image"), PictureGoal(weights, "pixel")
        self._samplers = {tuned: captured(partial(self._sample, tuned)) for tuned in (False, True)}
        self._twin_q = captured(self._twin_values)

    def check_mount(self, robot: Robot, transform: Array) -> None:
        # NavDP is not told its embodiment, so any of the mounts will do.
        own = [mount for mount in self._mounts if mount.embodiment == robot.embodiment]
        check_mount(robot, transform, own if self.network.post_trained and own else self._mounts)

    def propose(
        self, situation: Situation, agnostic: Array, previous: Array | None, rng: Generator
    ) -> tuple[Array, Array]:
        history, goal = situation.history, Goal(None if agnostic.all() else situation.goal)
        noise = self.noise(len(agnostic), rng)
        proposal = self.draw(history, goal, situation.robot, previous, noise)
        best, path = self.choose(proposal, history, rng)
        paths, scores = proposal.paths.copy(), proposal.values.copy()
        paths[best], scores[best] = path, np.nextafter(scores.max(), np.inf)
        # The authors call 0.5 m from the goal an arrival, so their paths may stop that far off.
        return landed(with_origin(paths[..., :2]), situation.goal), scores

    @staticmethod
    def noise(candidates: int, rng: Generator) -> Tensor:
        return torch.from_numpy(rng.standard_normal((STEPS, candidates, *SHAPE), np.float32))

    @torch.no_grad()
    def draw(
        self, history: History, goal: Goal, robot: Robot, previous: Array | None, noise: Tensor
    ) -> Proposal:
        """`previous` is the last path [25, 2] in the present frame."""
        context = self.context(history, goal, EMBODIMENTS.index(robot.embodiment))
        noise = noise[:, None].to(self.mode.device)
        if not (self.network.post_trained and goal.is_given):
            return self._draw_as_navdp(context, noise, goal)
        settled = history[-1].stamp - history[0].stamp >= GUIDED_AFTER and not is_stuck(history)
        guidance = None
        if previous is not None and settled:
            guidance = guidance_from(previous, noise.shape[2])
        pull = [part.to(noise) for part in guidance[:2]] if guidance else []
        paths = self._samplers[True](*context, noise, *pull)[0].cpu().numpy().cumsum(1) / SCALE
        curves = np.stack([self.conventions.shaped(path) for path in paths])
        smoothed = torch.from_numpy(SCALE * np.diff(with_origin(curves[:, 1:]), axis=1))
        twins = self._twin_q(*context, smoothed[None].to(noise))[:, 0].cpu().double().numpy()
        values = twins.min(0) if self.conventions.takes_lower_twin else twins.mean(0)
        return Proposal(curves[:, 1:] - curves[:, :1], values)

    def choose(
        self,
        proposal: Proposal,
        history: History,
        rng: Generator,
        gives_up_below: float | None = None,
    ) -> tuple[int, Array]:
        """Which candidate to follow, and the path to follow for it."""
        paths, values = proposal
        best = int(values.argmax())
        if self.network.post_trained:
            best = int(rng.integers(len(paths))) if is_stuck(history) else best
            return best, paths[best]
        path = paths[best].copy()
        if values[best] < (NAVDP_GIVES_UP_BELOW if gives_up_below is None else gives_up_below):
            path[:, :2] = 0, np.sign(path[:, 1].mean())
        return best, path

    def context(self, history: History, goal: Goal, embodiment: int) -> Context:
        present, device = history[-1], self.mode.device
        memory = self.network.encoder(at_ages(history, self.conventions.ages), present)
        tokens = torch.zeros(1, 3, WIDTH, device=device)
        if goal.image is not None:
            tokens[:] = self._image(goal.image, present.color)
        if goal.mask is not None:
            tokens[:] = self._mask(goal.mask, present.color)
        if goal.point is not None:
            point = self.conventions.goal(goal.point, embodiment)
            if not self.network.post_trained:
                point[:] = *np.clip(goal.point, *NAVDP_GOAL_BOX), 0
            slots = slice(None) if goal.image is None else slice(1, 2)
            tokens[:, slots] = self.network.point_tokens(torch.tensor(point[None]).to(device))[
                :, :1
            ]
        return Context(memory, tokens, torch.tensor([embodiment], device=device))

    def _draw_as_navdp(self, context: Context, noise: Tensor, goal: Goal) -> Proposal:
        increments = self._samplers[False](*context, noise)
        values = self.network.base.values(context.memory, increments)[0].cpu().double().numpy()
        paths = increments[0].cpu().double().numpy().cumsum(1) / SCALE
        idle = np.linalg.norm(paths[:, -1, :2], axis=-1) < IDLE_RADIUS
        return Proposal(paths, values if goal.is_given else values - IDLE_PRICE * idle)

    def _sample(
        self, tuned: bool, memory: Tensor, goal: Tensor, body: Tensor, noise: Tensor, *pull: Tensor
    ) -> Tensor:
        guidance = Guidance(pull[0], pull[1], GUIDED_SHARE) if pull else None
        return sample(self.network.denoiser(Context(memory, goal, body), tuned), noise, guidance)

    def _twin_values(self, memory: Tensor, goal: Tensor, body: Tensor, actions: Tensor) -> Tensor:
        shown = self.conventions.for_critic(actions)
        return self.network.twin_q.values(Context(memory, goal, body), shown)


def is_stuck(history: History) -> bool:
    """Never, where the poses are unknown (NaN)."""
    present = history[-1]
    for picture in reversed(history):
        if not math.dist(picture.pose[:2], present.pose[:2]) <= STUCK_RADIUS:
            return False
        if present.stamp - picture.stamp >= STUCK_TIME:
            return True
    return False
