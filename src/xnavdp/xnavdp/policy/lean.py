"""`CompactNetwork.denoise` and its gradient in NumPy, for planning.

At this size torch spends twice as long on dispatch and on its tape as on arithmetic. A test holds
the two together.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn

from xnavdp.geometry import Array
from xnavdp.policy.compact import CompactNetwork, level_features
from xnavdp.policy.diffusion import Denoiser

Backward = Callable[[Array], Array]


class _Product:
    """A linear layer, with the scale and shift of the norm before it folded in."""

    def __init__(self, layer: nn.Linear, norm: nn.LayerNorm | None = None) -> None:
        weight, bias = layer.weight, layer.bias
        if norm:
            weight, bias = weight * norm.weight, layer(norm.bias)
        self.weight, self._bias = weight.detach().numpy(), bias.detach().numpy()

    def __call__(self, inputs: Array) -> Array:
        return inputs @ self.weight.T + self._bias


class LeanDenoiser:
    def __init__(self, network: CompactNetwork) -> None:
        self._first, self._last = _Product(network.path_input), _Product(network.path_output)
        parts: Any = network.blocks
        self._blocks = [(_Product(mlp[0], norm), _Product(mlp[2])) for norm, mlp in parts]
        self._norm = network.norm

    def given(self, context: Tensor) -> Denoiser:
        """For increments [candidates, WAYPOINTS, 2], with a row of `context` each."""
        shifted, scale, offset = context.chunk(3, -1)
        gain, shift = self._norm.weight * (1 + scale), self._norm.bias * (1 + scale) + offset
        terms = [term.detach().contiguous().numpy() for term in (shifted, gain, shift)]
        return lambda noisy, signal: _AsOneStep.apply(noisy, self._run, signal, *terms)

    def _run(
        self, noisy: Array, signal: Tensor, shifted: Array, gain: Array, shift: Array
    ) -> tuple[Array, Backward]:
        level = _levels(signal.item(), len(noisy))
        hidden, tape = self._first(np.hstack([noisy, level])) + shifted, []
        for inner, outer in self._blocks:
            normed, spread = _standardised(hidden)
            raw = inner(normed)
            gate = 0.5 + 0.5 * np.tanh(0.5 * raw)
            hidden += outer(raw * gate)
            tape.append((inner, outer, normed, spread, raw, gate))
        ending = _standardised(hidden)

        def backward(pull: Array) -> Array:
            pull = _through_standardising(pull @ self._last.weight * gain, *ending)
            for inner, outer, normed, spread, raw, gate in reversed(tape):
                at_raw = pull @ outer.weight * gate * (1 + raw * (1 - gate))
                pull += _through_standardising(at_raw @ inner.weight, normed, spread)
            return pull @ self._first.weight[:, : noisy.shape[1]]

        return self._last(ending[0] * gain + shift), backward


@lru_cache(maxsize=256)
def _levels(signal: float, rows: int) -> Array:
    return np.tile(level_features(torch.tensor(signal)).numpy(), (rows, 1))


class _AsOneStep(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, noisy: Tensor, run: Any, *terms: Any) -> Tensor:
        clean, context.carry_back = run(noisy.detach().numpy().reshape(len(noisy), -1), *terms)
        return torch.from_numpy(clean.reshape(noisy.shape))

    @staticmethod
    def backward(context: Any, pull: Tensor) -> tuple[Tensor | None, ...]:
        carried = context.carry_back(pull.numpy().reshape(len(pull), -1)).reshape(pull.shape)
        return torch.from_numpy(carried), *[None] * (len(context.needs_input_grad) - 1)


@njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _standardised(rows: Array) -> tuple[Array, Array]:
    """And each row's standard deviation, as `nn.LayerNorm` takes it."""
    normed, spreads = np.empty_like(rows), np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        row, mean, squares = rows[i], np.float32(0), np.float32(0)
        for j in range(len(row)):
            mean += row[j]
        mean /= np.float32(len(row))
        for j in range(len(row)):
            squares += (row[j] - mean) * (row[j] - mean)
        spreads[i] = spread = np.float32(np.sqrt(squares / len(row) + 1e-5))
        for j in range(len(row)):
            normed[i, j] = (row[j] - mean) / spread
    return normed, spreads


@njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _through_standardising(pull: Array, normed: Array, spreads: Array) -> Array:
    carried, width = np.empty_like(pull), pull.shape[1]
    for i in range(len(pull)):
        mean = along = np.float32(0)
        for j in range(width):
            mean += pull[i, j]
            along += pull[i, j] * normed[i, j]
        mean, along, spread = np.float32(mean / width), np.float32(along / width), spreads[i]
        for j in range(width):
            carried[i, j] = (pull[i, j] - mean - along * normed[i, j]) / spread
    return carried
