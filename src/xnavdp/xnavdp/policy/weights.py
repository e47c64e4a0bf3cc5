"""The compact network's files."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from xnavdp.errors import Refusal
from xnavdp.files import Model, validate
from xnavdp.geometry import Array
from xnavdp.policy import storage
from xnavdp.policy.compact import CompactConfig, layout
from xnavdp.policy.layers import Layout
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


def write_compact(
    path: Path, config: CompactConfig, tensors: dict[str, Array], training: dict[str, Any]
) -> None:
    """`training` records how the weights were made."""
    header = Header(
        format_version=FORMAT_VERSION,
        observation_version=OBSERVATION_VERSION,
        network="compact",
        config=config,
        training=training,
    )
    storage.write(path, tensors, header)


def read_compact(policy: str) -> tuple[CompactConfig, dict[str, Array]]:
    path = locate_policy(policy)
    storage.check_size(path, MAX_BYTES)
    tensors, fields = storage.read(path, _READABLE, "numpy")
    config = validate(Header, fields, path).config
    shapes: Layout = {}
    for name, sizes in layout(config).items():
        shapes |= {f"{name}.weight": sizes[::-1], f"{name}.bias": sizes[-1:]}
    if unknown := tensors.keys() - shapes.keys():
        raise Refusal(f"{path}: tensor {min(unknown)}: unknown")
    storage.check_tensors(path, tensors, shapes)
    return config, {name: tensor.astype(np.float32, copy=False) for name, tensor in tensors.items()}
