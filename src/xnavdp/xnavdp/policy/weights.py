"""Policy files: safetensors, with the configuration and versions in their metadata."""

import json
from pathlib import Path
from typing import Any, Literal

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from xnavdp.errors import Refusal
from xnavdp.files import Model, validate, write_atomically
from xnavdp.policy.compact import CompactConfig, CompactNetwork
from xnavdp.policy.locations import locate_policy
from xnavdp.policy.observation import OBSERVATION_VERSION

FORMAT_VERSION = 2  # adds twin Q; version 1 is the same file without
MAX_BYTES = 512 * 2**20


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
    write_atomically(path, save(network.state_dict(), {"xnavdp": header.model_dump_json()}))


def load_network(policy: str) -> CompactNetwork:
    path = locate_policy(policy)
    if path.stat().st_size > MAX_BYTES:
        raise Refusal(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        with safe_open(path, "pt") as stored:
            header = _read_header(path, stored.metadata() or {})
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise Refusal(f"{path}: not a whole safetensors file: {error}") from error

    network = CompactNetwork(header.config)
    expected = network.state_dict()
    for name in sorted(expected.keys() | tensors.keys()):
        if name not in tensors or name not in expected:
            raise Refusal(f"{path}: tensor {name}: {'unknown' if name in tensors else 'missing'}")
        shape, needed = list(tensors[name].shape), list(expected[name].shape)
        if shape != needed:
            raise Refusal(f"{path}: tensor {name}: has shape {shape}, but must have {needed}")
        if not tensors[name].isfinite().all():
            raise Refusal(f"{path}: tensor {name}: holds NaN or infinity")
    network.load_state_dict(tensors)
    return network.eval().requires_grad_(False)


def _read_header(path: Path, metadata: dict[str, str]) -> Header:
    try:
        fields = dict(json.loads(metadata["xnavdp"]))
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise Refusal(
            f"{path}: metadata: no xnavdp header, so it is not an xnavdp policy"
        ) from error
    # Versions come first: another version's other fields may well differ.
    versions = {
        "format_version": (1, FORMAT_VERSION),
        "observation_version": (OBSERVATION_VERSION,),
    }
    for field, known in versions.items():
        if fields.get(field) not in known:
            readable = " and ".join(map(str, known))
            raise Refusal(
                f"{path}: {field}: is {fields.get(field)}, but this release reads {readable}"
            )
    return validate(Header, fields, path)
