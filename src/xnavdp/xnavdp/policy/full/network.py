"""The encoder and the stacks of one checkpoint, and which of them denoises each step."""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from xnavdp.policy.diffusion import Denoiser
from xnavdp.policy.full.checkpoint import Checkpoint
from xnavdp.policy.full.encoder import Encoder
from xnavdp.policy.full.stacks import (
    STEPS,
    BaseStack,
    Context,
    DenoiserStack,
    NoisePredictor,
    TwinQStack,
)
from xnavdp.policy.full.weights import CPU, Weights
from xnavdp.policy.sampler import alpha_bars

EMBODIMENTS = ("wheeled", "humanoid", "quadruped")
TUNED_STEPS = 6  # the last ones
SHAPE = (24, 3)
SCALE = 4.0  # increments per metre
SIGNALS = torch.tensor(alpha_bars(STEPS)).sqrt()


class Mode(NamedTuple):
    name: str = "exact"
    device: torch.device = CPU
    dtype: torch.dtype = torch.float32
    base_dtype: torch.dtype = torch.float32  # the first step multiplies its errors by 200


class FullNetwork:
    def __init__(self, checkpoint: Checkpoint, mode: Mode) -> None:
        weights = Weights(checkpoint.tensors, mode.device, mode.dtype)
        self.encoder = Encoder(weights)
        checkpoint.release_pages()
        self.base = BaseStack(Weights(checkpoint.tensors, mode.device, mode.base_dtype))
        self.post_trained = checkpoint.kind == "x-navdp"
        if self.post_trained:
            checkpoint.release_pages()
            self.tuned, self.twin_q = DenoiserStack(weights, "_ft"), TwinQStack(weights)
        self._point = weights.exact().linear("point_encoder.")
        checkpoint.release_pages()

    def point_tokens(self, goals: Tensor) -> Tensor:
        """Goals [states, 3] as a `Context.goal`."""
        return self._point(goals)[:, None].expand(-1, 3, -1)

    def denoiser(self, context: Context, tuned: bool) -> Denoiser:
        """It takes one signal level, or several of the tuned ones, which lead the actions' axes."""

        @cache
        def predictor(use_tuned: bool) -> NoisePredictor:
            return (self.tuned if use_tuned else self.base).given(context)

        def denoise(noisy: Tensor, signal: Tensor) -> Tensor:
            steps = (signal.reshape(-1, 1).cpu() - SIGNALS).abs().argmin(1).tolist()
            predict = predictor(tuned and max(steps) < TUNED_STEPS)
            noise = predict(noisy.flatten(0, -4), steps).float().view_as(noisy)
            signal = signal[..., None, None] if signal.ndim else signal
            return (noisy - (1 - signal**2).sqrt() * noise) / signal

        return denoise
