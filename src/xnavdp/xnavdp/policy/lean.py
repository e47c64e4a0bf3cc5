"""The compact network in NumPy, for planning.

At this size torch spends twice as long on dispatch and on its tape as on arithmetic, and importing
it takes half a gigabyte. So the denoiser's gradient is written out; a test holds it to autograd's.
"""

from functools import cache, partial

import numpy as np
from numba import njit
from scipy import ndimage

from xnavdp.geometry import Array
from xnavdp.policy.arrays import flat_from, thirds
from xnavdp.policy.compact import Compact, CompactConfig, layout, level_features
from xnavdp.policy.sampler import CarryBack, Estimator


class LeanNetwork(Compact):
    def __init__(self, config: CompactConfig, tensors: dict[str, Array]) -> None:
        self.config = config
        self._layers = {
            name: (tensors[f"{name}.weight"], tensors[f"{name}.bias"]) for name in layout(config)
        }
        self._blocks = [
            (self._with_norm(f"blocks.{block}.1.0", f"blocks.{block}.0"), f"blocks.{block}.1.2")
            for block in range(config.blocks)
        ]

    def linear(self, name: str, inputs: Array) -> Array:
        weight, bias = self._layers[name]
        rows = inputs.reshape(-1, inputs.shape[-1]) @ weight.T
        rows += bias
        return rows.reshape(*inputs.shape[:-1], -1)

    def normed(self, name: str, inputs: Array) -> Array:
        weight, bias = self._layers[name]
        rows, _ = _standardised(inputs.reshape(-1, len(weight)))
        return (rows * weight + bias).reshape(inputs.shape)

    def relu(self, inputs: Array) -> Array:
        return np.maximum(inputs, 0)

    def silu(self, inputs: Array) -> Array:
        return _silu_and_slope(inputs, np.tanh(0.5 * inputs))[0]

    def least_so_far(self, inputs: Array, axis: int) -> Array:
        return np.minimum.accumulate(inputs, axis)

    def interpolated(self, images: Array, points: Array) -> Array:
        cells = np.moveaxis(points[..., ::-1] + 1, -1, 1) * (images.shape[-1] - 1) / 2
        read = partial(ndimage.map_coordinates, output=np.float32, order=1, mode="nearest")
        found = [
            [read(layer, at) for layer in image] for image, at in zip(images, cells, strict=True)
        ]
        return np.moveaxis(np.array(found), 1, -1)

    def estimator(self, context: Array) -> Estimator:
        """`denoise`, for increments [candidates, WAYPOINTS, 2] with a row of `context` each."""
        (shifted, scale, offset), (weight, bias) = thirds(context), self._layers["norm"]
        return partial(self._estimate, shifted, weight * (1 + scale), bias * (1 + scale) + offset)

    def _estimate(
        self, shifted: Array, gain: Array, shift: Array, noisy: Array, signal: float, _: bool
    ) -> tuple[Array, CarryBack]:
        inputs = np.hstack([flat_from(noisy, 1), _levels(signal, len(noisy))])
        hidden, tape = self.linear("path_input", inputs) + shifted, []
        for inner, outer in self._blocks:
            normed, spread = _standardised(hidden)
            raw = self.linear(inner, normed)
            gated, slope = _silu_and_slope(raw, np.tanh(0.5 * raw))
            hidden += self.linear(outer, gated)
            tape.append((inner, outer, normed, spread, slope))
        ending = _standardised(hidden)

        def carry_back(pull: Array) -> Array:
            pull = self._back("path_output", flat_from(pull, 1)) * gain
            pull = _through_standardising(pull, *ending)
            for inner, outer, normed, spread, slope in reversed(tape):
                at_raw = self._back(outer, pull) * slope
                pull += _through_standardising(self._back(inner, at_raw), normed, spread)
            return self._back("path_input", pull)[:, : noisy[0].size].reshape(noisy.shape)

        return self.linear("path_output", ending[0] * gain + shift).reshape(noisy.shape), carry_back

    def _back(self, name: str, pull: Array) -> Array:
        return pull @ self._layers[name][0]

    def _with_norm(self, name: str, norm: str) -> str:
        """Adds a copy of a linear layer, with the norm's scale and shift folded in."""
        scale, shift = self._layers[norm]
        self._layers[f"{norm}+{name}"] = self._layers[name][0] * scale, self.linear(name, shift)
        return f"{norm}+{name}"


@njit(cache=True, fastmath={"contract"})
def _silu_and_slope(inputs: Array, tanh_of_half: Array) -> tuple[Array, Array]:
    """The tanh is left to NumPy, whose own is vectorised."""
    outputs, slopes, one = np.empty_like(inputs), np.empty_like(inputs), np.float32(1)
    for i in range(inputs.size):
        gate = np.float32(0.5) * (one + tanh_of_half.flat[i])
        outputs.flat[i] = output = inputs.flat[i] * gate
        slopes.flat[i] = gate + output * (one - gate)
    return outputs, slopes


@cache
def _levels(signal: float, rows: int) -> Array:
    return level_features(np.full(rows, signal, np.float32))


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
