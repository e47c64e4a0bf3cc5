"""The compact network as a policy."""

import numpy as np
from numpy.random import Generator

from xnavdp.geometry import Array
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.coverage import check_coverage
from xnavdp.planning import ranking
from xnavdp.planning.situation import Situation
from xnavdp.policy.interface import Policy
from xnavdp.policy.lean import LeanNetwork
from xnavdp.policy.observation import for_actor, for_critic
from xnavdp.policy.paths import WAYPOINTS, landed, to_increments, to_paths
from xnavdp.policy.rtc import along_route, fickleness, guidance_from
from xnavdp.policy.sampler import sampling_steps
from xnavdp.robots.description import Robot


class CompactPolicy(Policy):
    def __init__(self, network: LeanNetwork) -> None:
        self._network = network

    def check_mount(self, robot: Robot, transform: Array) -> None:
        check_coverage(transform, robot, Intrinsics.of(robot.camera, 640))

    def propose(
        self, situation: Situation, agnostic: Array, previous: Array | None, rng: Generator
    ) -> tuple[Array, Array]:
        network, seen = self._network, _as_batch(for_actor(situation))
        goals = np.stack([seen["goal"], seen["goal"] * np.nan], 1)
        context = network.encode(seen["view"], seen["body"], goals)[0, agnostic.astype(int)]
        shape = (network.config.steps, len(agnostic), WAYPOINTS, 2)
        noise = rng.standard_normal(shape, np.float32)
        guidance = None if previous is None else guidance_from(previous, len(agnostic))
        if situation.route is not None:
            routed = (np.arange(len(agnostic)) % 2 == 1) & ~agnostic
            guidance = along_route(guidance, situation.route, routed)
        *_, increments = sampling_steps(network.estimator(context), noise, guidance)
        paths = to_paths(increments.astype(float))
        if not np.isfinite(paths).all():
            return paths, np.full(len(paths), np.nan)
        if not network.config.critic_width:
            return paths, ranking.by_geometry(situation, paths)
        # Reward hardly depends on a path's far end, so post-training blurs it.
        paths = landed(paths, situation.goal)
        increments = to_increments(paths).astype(np.float32)
        values = network.values(seen | _as_batch(for_critic(situation)), increments[None])
        price = 0.0 if previous is None else fickleness(paths, previous)
        # The critic learnt with no guard, which does not let a blind corner be cut.
        price += ranking.HIDDEN_PRICE * ranking.blind_cuts(situation, paths)
        price += ranking.STRAY_PRICE * ranking.straying(situation, paths)
        return paths, values.min(0)[0] - network.config.metre_value * price


def _as_batch(state: dict[str, Array]) -> dict[str, Array]:
    return {name: part[None] for name, part in state.items()}
