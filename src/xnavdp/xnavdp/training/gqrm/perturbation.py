"""Self-bootstrapped exploration: new candidates made out of the policy's own samples.

A path is its steps [..., waypoints, channels] in metres. The first two channels are x and y.
"""

import torch
from torch import Tensor

from xnavdp.training.gqrm.recipe import Perturbation

STRAIGHT_LENGTHS = (1.5, 3.5)


def lengths(steps: Tensor) -> Tensor:
    return steps[..., :2].norm(dim=-1, keepdim=True).sum(-2, keepdim=True)


def perturb(plain: Tensor, agnostic: Tensor, chances: Perturbation) -> Tensor:
    """Vary each `plain` sample with the goal-agnostic one beside it, by independent draws."""

    def uniform(low: float, high: float, axes: int = 1) -> Tensor:
        return plain.new_empty((*plain.shape[:-2], 1, axes)).uniform_(low, high)

    def sometimes(chance: float, then: Tensor, otherwise: Tensor) -> Tensor:
        return torch.where(uniform(0, 1) < chance, then, otherwise)

    # Mixing a forward path with a backward one would leave next to nothing.
    opposed = plain[..., :2, :1].sum(-2, keepdim=True) * agnostic[..., :2, :1].sum(-2, keepdim=True)
    agnostic = agnostic.clone()
    agnostic[..., :1] *= torch.where(opposed < 0, -1, 1)
    straight = torch.zeros_like(plain)
    straight[..., :1] = uniform(*STRAIGHT_LENGTHS) / plain.shape[-2]

    share = uniform(-chances.mixing, chances.mixing)
    mixed = share * agnostic * lengths(plain) / lengths(agnostic).clamp(min=1e-3)
    varied = sometimes(chances.straight, straight, plain) + mixed
    varied = sometimes(chances.agnostic, agnostic, varied)
    signs = torch.where(uniform(0, 1, 2) < chances.flip, -1, 1)
    varied[..., :2] *= signs * uniform(1 - chances.stretch, 1 + chances.stretch, 2)
    return sometimes(chances.plain, plain, varied)


def respace(steps: Tensor, longest: float) -> Tensor:
    """The same curve in even steps, cut off at `longest` metres."""
    count = steps.shape[-2]
    sizes = steps[..., :2].norm(dim=-1).clamp(min=1e-6)
    along = sizes.cumsum(-1)
    shares = torch.arange(count + 1, device=steps.device) / count
    wanted = along[..., -1:].clamp(max=longest) * shares
    step = torch.searchsorted(along, wanted).clamp(max=count - 1)
    overshoot = (along.gather(-1, step) - wanted) / sizes.gather(-1, step)
    ends, strides = (part.take_along_dim(step[..., None], -2) for part in (steps.cumsum(-2), steps))
    return (ends - overshoot[..., None] * strides).diff(dim=-2)
