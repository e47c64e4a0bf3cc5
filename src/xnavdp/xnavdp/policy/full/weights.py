"""Named tensors as layers: parameters stay live for training, the rest is laid out for speed."""

import platform
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Layer = Callable[[Tensor], Tensor]

CPU = torch.device("cpu")


@dataclass(frozen=True)
class Weights:
    tensors: Mapping[str, Tensor]
    device: torch.device = CPU
    dtype: torch.dtype = torch.float32  # of matrix products; sums and norms stay in float32
    prefix: str = ""

    def under(self, prefix: str) -> "Weights":
        return replace(self, prefix=self.prefix + prefix)

    def exact(self) -> "Weights":
        return replace(self, dtype=torch.float32)

    def __getitem__(self, name: str) -> Tensor:
        """A frozen tensor is copied, so that the file it was mapped from can go."""
        tensor = self.tensors[self.prefix + name]
        return tensor if isinstance(tensor, nn.Parameter) else tensor.to(self.device, copy=True)

    def linear(self, stem: str, rows: slice = slice(None)) -> Layer:
        weight, bias = self.tensors[f"{self.prefix}{stem}weight"], self[f"{stem}bias"]
        if isinstance(weight, nn.Parameter):
            return lambda x: functional.linear(x, weight[rows], bias[rows])
        return frozen_linear(weight[rows].to(self.device), bias[rows], self.dtype)

    def norm(self, stem: str) -> Layer:
        weight, bias = self[f"{stem}weight"], self[f"{stem}bias"]
        return lambda x: functional.layer_norm(x, weight.shape, weight, bias)


def frozen_linear(weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Layer:
    """It makes one copy of `weight`: a second, though soon freed, would fragment the heap."""
    bias = bias.to(dtype)
    if weight.is_cpu and platform.machine() == "x86_64":
        return _Packed(weight.to(dtype), bias)
    weight = weight.to(dtype, copy=True)
    return lambda x: functional.linear(x.to(dtype), weight, bias)


class _Packed:
    """oneDNN's product, with the weights rearranged once instead of at every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 192)
        self._bias, self._dtype = bias, weight.dtype

    @cached_property
    def transposed(self) -> "_Packed":
        return _Packed(self._weight.to_dense().T, None)

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self._dtype)
        if x.requires_grad and torch.is_grad_enabled():
            return _ThroughPacked.apply(x, self)
        return torch.ops.mkldnn._linear_pointwise.default(
            x, self._weight, self._bias, "none", [], ""
        )


class _ThroughPacked(torch.autograd.Function):
    """Guidance needs the gradient of the input alone, so nothing is saved for the weights'."""

    @staticmethod
    def forward(context: Any, x: Tensor, product: _Packed) -> Tensor:
        context.product = product
        return product(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.product.transposed(gradient), None
