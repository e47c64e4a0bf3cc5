"""CUDA graphs: a planning step is thousands of small kernels, each dearer to launch than to run."""

from collections.abc import Callable

import torch
from torch import Tensor


def captured(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """On CUDA, record `function` once for each shape of its tensors, and replay that."""
    recordings: dict[tuple[torch.Size, ...], Callable[..., Tensor]] = {}

    def call(*inputs: Tensor) -> Tensor:
        if not inputs[0].is_cuda:
            return function(*inputs)
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in recordings:
            recordings[shapes] = _recorded(function, [tensor.clone() for tensor in inputs])
        return recordings[shapes](*inputs)

    return call


def _recorded(function: Callable[..., Tensor], slots: list[Tensor]) -> Callable[..., Tensor]:
    # Libraries set themselves up in a first run, which must not be recorded.
    rehearsal = torch.cuda.Stream()
    rehearsal.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(rehearsal):
        function(*slots)
    torch.cuda.current_stream().wait_stream(rehearsal)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = function(*slots)

    def replay(*inputs: Tensor) -> Tensor:
        for slot, tensor in zip(slots, inputs, strict=True):
            slot.copy_(tensor)
        graph.replay()
        return output.clone()

    return replay
