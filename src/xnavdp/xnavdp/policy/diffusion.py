"""The DDPM sampler, with real-time chunking (RTC) guidance. It serves any denoiser."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

# (noisy increments, signal level) -> clean increments
Denoiser = Callable[[Tensor, Tensor], Tensor]


class Guidance(NamedTuple):
    """Pulls samples towards what is left of the last plan."""

    target: Tensor  # [waypoints, channels] increments
    weights: Tensor  # [candidates, waypoints, 1 or channels]
    share: float  # of the steps, counted from the last


def signal_level(time: Tensor) -> Tensor:
    """sqrt(alpha-bar) of the cosine schedule, from 1 at time 0 to 0 at time 1."""
    return torch.cos((time + 0.008) / 1.008 * math.pi / 2) / math.cos(0.008 / 1.008 * math.pi / 2)


@cache
def alpha_bars(steps: int) -> list[float]:
    levels = signal_level(torch.linspace(0, 1, steps + 1, dtype=torch.float64)) ** 2
    return (levels[1:] / levels[:-1]).clamp(min=0.001).cumprod(0).tolist()


def add_noise(clean: Tensor, signal: Tensor, noise: Tensor) -> Tensor:
    signal = signal[..., None, None]
    return signal * clean + (1 - signal**2).clamp(min=0).sqrt() * noise


def sample(denoise: Denoiser, noise: Tensor, guidance: Guidance | None = None) -> Tensor:
    """Turn standard normal `noise` [steps, ..., waypoints, channels] into clean increments."""
    *_, clean = sampling_steps(denoise, noise, guidance)
    return clean


def sampling_steps(denoise: Denoiser, noise: Tensor, guidance: Guidance | None) -> Iterator[Tensor]:
    steps = len(noise)
    bars = [1.0, *alpha_bars(steps)]
    current = noise[0]
    for step in range(steps, 0, -1):
        bar, next_bar = bars[step], bars[step - 1]
        # On the host, so that a denoiser can look at it while a CUDA graph is recorded.
        signal = torch.tensor(math.sqrt(bar))
        if guidance is not None and step <= math.ceil(guidance.share * steps):
            clean, pull = _denoise_guided(denoise, current, signal, guidance)
        else:
            with torch.no_grad():
                clean, pull = denoise(current, signal).clamp(-1, 1), None
        beta = 1 - bar / next_bar
        from_clean = math.sqrt(next_bar) * beta / (1 - bar)
        from_current = math.sqrt(1 - beta) * (1 - next_bar) / (1 - bar)
        current = from_clean * clean + from_current * current
        if step > 1:
            current += math.sqrt(beta * (1 - next_bar) / (1 - bar)) * noise[step - 1]
        if pull is not None:
            current += signal * pull
        yield current


def _denoise_guided(
    denoise: Denoiser, noisy: Tensor, signal: Tensor, guidance: Guidance
) -> tuple[Tensor, Tensor]:
    """The clean estimate, and its weighted error carried back through the denoiser."""
    with torch.enable_grad():
        noisy = noisy.detach().requires_grad_()
        clean = denoise(noisy, signal).clamp(-1, 1)
        error = guidance.weights * (guidance.target - clean.detach())
        (pull,) = torch.autograd.grad(clean, noisy, error)
    return clean.detach(), pull
