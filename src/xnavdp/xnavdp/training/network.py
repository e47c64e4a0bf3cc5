"""The compact network in torch, for learning."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from xnavdp.policy.compact import Compact, CompactConfig, layout
from xnavdp.policy.weights import read_compact, write_compact


class CompactNetwork(Compact, nn.Module):
    def __init__(self, config: CompactConfig) -> None:
        super().__init__()
        self.config = config
        for name, sizes in layout(config).items():
            self._add(name, nn.Linear(sizes[0], sizes[1]) if sizes[1:] else nn.LayerNorm(sizes[0]))
        for weight in self.get_submodule("embodiment_film").parameters():
            nn.init.zeros_(weight)

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        return self.get_submodule(name)(inputs)

    normed = linear

    def relu(self, inputs: Tensor) -> Tensor:
        return inputs.relu()

    def silu(self, inputs: Tensor) -> Tensor:
        return functional.silu(inputs)

    def least_so_far(self, inputs: Tensor, axis: int) -> Tensor:
        return inputs.cummin(axis).values

    def interpolated(self, images: Tensor, points: Tensor) -> Tensor:
        return functional.grid_sample(
            images.float(), points, padding_mode="border", align_corners=True
        ).permute(0, 2, 3, 1)

    def precise_mlp(self, name: str, inputs: Tensor) -> Tensor:
        with torch.autocast(inputs.device.type, enabled=False):
            return self.mlp(name, inputs.float())

    def denoise(self, context: Tensor, noisy: Tensor, signal: Tensor) -> Tensor:
        return super().denoise(context, noisy, signal).float()

    def _add(self, name: str, layer: nn.Module) -> None:
        parent: nn.Module = self
        *groups, last = name.split(".")
        for group in groups:
            if not hasattr(parent, group):
                parent.add_module(group, nn.Module())
            parent = parent.get_submodule(group)
        parent.add_module(last, layer)


def save_network(network: CompactNetwork, path: Path, training: dict[str, Any]) -> None:
    tensors = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    write_compact(path, network.config, tensors, training)


def load_network(policy: str) -> CompactNetwork:
    config, tensors = read_compact(policy)
    network = CompactNetwork(config)
    network.load_state_dict({name: torch.from_numpy(one) for name, one in tensors.items()})
    return network.eval().requires_grad_(False)
