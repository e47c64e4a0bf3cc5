"""What GQRM needs of a policy."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from xnavdp.geometry import Array
from xnavdp.planning.situation import Situation
from xnavdp.policy.diffusion import Denoiser
from xnavdp.policy.observation import Observations
from xnavdp.policy.sampler import alpha_bars


def batch_of(states: Sequence[dict[str, Array]]) -> Observations:
    return {key: torch.from_numpy(np.stack([state[key] for state in states])) for key in states[0]}


class Agent(nn.Module):
    """A diffusion policy with twin Q. Actions are increments [states, candidates, *shape]."""

    shape: tuple[int, int]  # waypoints and channels, of which the first two are x and y
    scale: float  # increments per metre
    steps: int  # of the sampler
    sees_pictures = False

    def observe(self, situation: Situation) -> dict[str, Array]:
        """What to store of one state. Anything that training cannot change is computed here."""
        raise NotImplementedError

    def mirrored(self, seen: Observations) -> Observations:
        raise NotImplementedError

    def denoiser(self, seen: Observations, agnostic: bool = False, tuned: bool = True) -> Denoiser:
        """Without `tuned`, as it was before post-training."""
        raise NotImplementedError

    def tuned_levels(self) -> tuple[Tensor, Tensor]:
        """The signal levels at which the tuned denoiser runs, and the weight of its error there."""
        signals = torch.tensor(alpha_bars(self.steps)).sqrt()
        return signals, torch.ones_like(signals)

    def settle(self, increments: Tensor) -> Tensor:
        """A sample as the planner would use it."""
        return increments

    def tidy(self, increments: Tensor) -> Tensor:
        """A perturbed action as one that the sampler could have drawn."""
        return increments.clamp(-1, 1)

    def values(self, seen: Observations, increments: Tensor, target: bool = False) -> Tensor:
        """[2, states, candidates]"""
        raise NotImplementedError

    def actor_weights(self) -> Iterator[nn.Parameter]:
        raise NotImplementedError

    def critic_weights(self) -> Iterator[nn.Parameter]:
        raise NotImplementedError

    def target_pairs(self) -> Iterator[tuple[nn.Parameter, nn.Parameter]]:
        """Each weight of the target network, and the weight that it follows."""
        raise NotImplementedError

    def save(self, path: Path, training: dict[str, Any]) -> None:
        """As a file that `load_policy` reads."""
        raise NotImplementedError
