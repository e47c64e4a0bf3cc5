"""Noising and sampling for a denoiser in torch."""

from collections.abc import Callable

import torch
from torch import Tensor

from xnavdp.policy.sampler import CarryBack, Estimator, Guidance, sampling_steps

# (noisy increments, signal level) -> clean increments
Denoiser = Callable[[Tensor, Tensor], Tensor]


def add_noise(clean: Tensor, signal: Tensor, noise: Tensor) -> Tensor:
    signal = signal[..., None, None]
    return signal * clean + (1 - signal**2).clamp(min=0).sqrt() * noise


def sample(denoise: Denoiser, noise: Tensor, guidance: Guidance | None = None) -> Tensor:
    """Turn standard normal `noise` [steps, ..., waypoints, channels] into clean increments."""
    *_, clean = sampling_steps(by_autograd(denoise), noise, guidance)
    return clean


def by_autograd(denoise: Denoiser) -> Estimator:
    def estimate(noisy: Tensor, signal: float, with_gradient: bool) -> tuple[Tensor, CarryBack]:
        noisy = noisy.detach().requires_grad_(with_gradient)
        with torch.set_grad_enabled(with_gradient):
            # On the host, so that a denoiser can look at it while a CUDA graph is recorded.
            clean = denoise(noisy, torch.tensor(signal))
        return clean.detach(), lambda pull: torch.autograd.grad(clean, noisy, pull)[0]

    return estimate
