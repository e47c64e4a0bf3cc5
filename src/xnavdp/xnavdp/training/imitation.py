"""The imitation loss, on batches of demonstrations."""

import torch
from torch import Tensor
from torch.nn import functional

from xnavdp.policy.diffusion import add_noise
from xnavdp.policy.observation import BEARINGS
from xnavdp.policy.paths import WAYPOINTS
from xnavdp.policy.precision import fast_precision
from xnavdp.policy.sampler import signal_level
from xnavdp.training.demonstrations import LESSONS, Demonstrations
from xnavdp.training.network import CompactNetwork

LESSONS_PER_STATE = 4
NOISE_DRAWS = 2

# The start of a path is what gets driven.
_WAYPOINT_WEIGHTS = torch.linspace(1.6, 0.4, WAYPOINTS)[:, None]
MIRRORED_BEARINGS = -torch.arange(BEARINGS) % BEARINGS


def mirror(views: Tensor, goals: Tensor, increments: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The same lessons with left and right swapped."""
    flip = torch.tensor([1.0, -1.0])
    return views[:, MIRRORED_BEARINGS], goals * flip, increments * flip


def draw_batch(data: Demonstrations, size: int, generator: torch.Generator) -> list[Tensor]:
    """Views, bodies, goals and increments; half of them mirrored."""
    states = torch.randint(len(data.views), (size,), generator=generator)
    lessons = torch.rand(size, LESSONS, generator=generator).argsort()[:, :LESSONS_PER_STATE]
    views, bodies, goals, increments = (torch.from_numpy(column) for column in data)
    chosen = states[:, None], lessons
    views, goals, increments = views[states], goals[chosen], increments[chosen].float()
    views[::2], goals[::2], increments[::2] = mirror(views[::2], goals[::2], increments[::2])
    return [views, bodies[states], goals, increments]


def imitation_loss(
    network: CompactNetwork, batch: list[Tensor], generator: torch.Generator
) -> Tensor:
    device = next(network.parameters()).device
    views, bodies, goals, clean = (part.to(device) for part in batch)
    clean = clean.expand(NOISE_DRAWS, *clean.shape)
    # Most is learnt where noise hides the answer and the network must look at the scene.
    times = torch.rand(clean.shape[:-2], generator=generator).sqrt()
    signal = signal_level(times).to(device)
    noisy = add_noise(clean, signal, torch.randn(clean.shape, generator=generator).to(device))
    with fast_precision(device):
        predicted = network.denoise(network.encode(views, bodies, goals), noisy, signal)
    errors = functional.mse_loss(predicted, clean, reduction="none")
    return (errors * _WAYPOINT_WEIGHTS.to(device)).mean()
