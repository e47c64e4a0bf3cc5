"""Our policy files: safetensors, with a versioned header in their metadata."""

import ctypes
import json
import math
import mmap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from xnavdp.errors import Refusal
from xnavdp.files import Model, write_atomically
from xnavdp.geometry import Array
from xnavdp.policy.arrays import Numbers


def write(path: Path, tensors: dict[str, Array], header: Model) -> None:
    write_atomically(path, save(tensors, {"xnavdp": header.model_dump_json()}))


def read(
    path: Path, versions: Mapping[str, Sequence[int]], library: str
) -> tuple[dict[str, Numbers], dict[str, Any]]:
    """The tensors and the header's fields. `versions` lists what this release can read."""
    try:
        with safe_open(path, library) as stored:
            fields = _header(path, stored.metadata() or {}, versions)
            return {name: stored.get_tensor(name) for name in stored.keys()}, fields  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise Refusal(
            f"{path}: not a whole safetensors file, nor a PyTorch checkpoint: {error}"
        ) from error
    except TypeError as error:
        raise Refusal(f"{path}: its tensors must be float32: {error}") from error


def release_pages(path: Path) -> None:
    """What was only read of a mapped file stops counting as memory, until it is read again."""
    name = str(path.resolve())
    for part in psutil.Process().memory_maps(grouped=False):
        if part.path == name and not part.anonymous:
            start, end = (int(address, 16) for address in part.addr.split("-"))
            span = ctypes.c_void_p(start), ctypes.c_size_t(end - start)
            ctypes.CDLL(None).madvise(*span, mmap.MADV_DONTNEED)


def check_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise Refusal(f"{path}: larger than the limit of {limit // 2**20} MiB")


def check_tensors(
    path: Path, tensors: Mapping[str, Numbers], shapes: Mapping[str, Sequence[int]]
) -> None:
    for name, needed in sorted(shapes.items()):
        tensor, fault = tensors.get(name), ""
        if tensor is None or not hasattr(tensor, "shape"):
            fault = "missing"
        elif list(tensor.shape) != list(needed):
            fault = f"has shape {list(tensor.shape)}, but must have {list(needed)}"
        elif "float" not in str(tensor.dtype):
            fault = f"holds {tensor.dtype}, not floating-point numbers"
        elif not (math.isfinite(tensor.min()) and math.isfinite(tensor.max())):
            fault = "holds NaN or infinity"
        if fault:
            raise Refusal(f"{path}: tensor {name}: {fault}")


def _header(
    path: Path, metadata: dict[str, str], versions: Mapping[str, Sequence[int]]
) -> dict[str, Any]:
    try:
        fields = dict(json.loads(metadata["xnavdp"]))
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise Refusal(
            f"{path}: metadata: no xnavdp header, so it is not an xnavdp policy"
        ) from error
    # Versions come first: another version's other fields may well differ.
    for field, known in versions.items():
        if fields.get(field) not in known:
            readable = " and ".join(map(str, known))
            raise Refusal(
                f"{path}: {field}: is {fields.get(field)}, but this release reads {readable}"
            )
    return fields
