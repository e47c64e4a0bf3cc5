"""The compact network's files."""

from pathlib import Path
from typing import Any, Literal

from xnavdp.errors import Refusal
from xnavdp.files import Model, validate
from xnavdp.policy import storage
from xnavdp.policy.compact import CompactConfig, CompactNetwork
from xnavdp.policy.locations import locate_policy
from xnavdp.policy.observation import OBSERVATION_VERSION

FORMAT_VERSION = 2  # adds twin Q; version 1 is the same file without
MAX_BYTES = 512 * 2**20

_READABLE = {"format_version": (1, FORMAT_VERSION), "observation_version": (OBSERVATION_VERSION,)}


class Header(Model):
    format_version: int
    observation_version: int
    network: Literal["compact"]
    config: CompactConfig
    training: dict[str, Any]


def save_network(network: CompactNetwork, path: Path, training: dict[str, Any]) -> None:
    """`training` records how the weights were made."""
    header = Header(
        format_version=FORMAT_VERSION,
        observation_version=OBSERVATION_VERSION,
        network="compact",
        config=network.config,
        training=training,
    )
    storage.write(path, network.state_dict(), header)


def load_network(policy: str) -> CompactNetwork:
    path = locate_policy(policy)
    storage.check_size(path, MAX_BYTES)
    tensors, fields = storage.read(path, _READABLE)
    network = CompactNetwork(validate(Header, fields, path).config)
    shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
    if unknown := tensors.keys() - shapes.keys():
        raise Refusal(f"{path}: tensor {min(unknown)}: unknown")
    storage.check_tensors(path, tensors, shapes)
    network.load_state_dict(tensors)
    return network.eval().requires_grad_(False)
