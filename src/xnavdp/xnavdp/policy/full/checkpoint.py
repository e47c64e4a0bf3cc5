"""The authors' checkpoints, and the same tensors as a policy file of ours."""

import csv
import pickle
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from xnavdp.errors import Refusal
from xnavdp.files import Model, validate
from xnavdp.policy import storage
from xnavdp.policy.full.mounts import AUTHORS_MOUNTS, Mount
from xnavdp.policy.locations import is_torch_file

Kind = Literal["x-navdp", "navdp"]

FORMAT_VERSION = 2
MAX_BYTES = 2 * 2**30


class Listed(NamedTuple):
    shape: tuple[int, ...]
    used: bool


class Header(Model):
    """What our files record. The defaults describe the authors' files."""

    format_version: int = FORMAT_VERSION
    network: Literal["full"] = "full"
    conventions: Literal["deployment", "training"] = "deployment"
    mounts: tuple[Mount, ...] = AUTHORS_MOUNTS
    training: dict[str, Any] | None = None


class Checkpoint(NamedTuple):
    kind: Kind
    tensors: dict[str, Tensor]
    header: Header = Header()
    source: Path | None = None  # the file that the tensors are mapped from

    def release_pages(self) -> None:
        """Call after copying some tensors, or the file and its copy would both be in memory."""
        if self.source:
            storage.release_pages(self.source)


@cache
def listing(kind: Kind) -> dict[str, Listed]:
    """Every tensor of the published file."""
    with (Path(__file__).parent / f"{kind}-tensors.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    return {
        row["key"]: Listed(
            tuple(int(size) for size in row["shape"].split("x") if size != "scalar"),
            # Post-training leaves NavDP's critic alone, so it still ranks goal-less paths.
            row["use"] != "unused" or row["key"].startswith("critic_head."),
        )
        for row in rows
    }


def read_checkpoint(path: Path) -> Checkpoint:
    storage.check_size(path, MAX_BYTES)
    if is_torch_file(path):
        tensors, header = _unpickled(path), Header()
    else:
        tensors, fields = storage.read(path, {"format_version": (FORMAT_VERSION,)}, "pt")
        header = validate(Header, fields, path)
    # One tensor of post-training is enough: a file that lacks the others is damaged, not NavDP.
    post_trained = listing("x-navdp").keys() - listing("navdp").keys()
    kind: Kind = "x-navdp" if post_trained & tensors.keys() else "navdp"
    if not listing(kind).keys() & tensors.keys():
        first = ", ".join(f"{name!s:.40}" for name in list(tensors)[:3]) or "nothing"
        raise Refusal(f"{path}: neither an X-NavDP nor a NavDP checkpoint; it holds {first}")
    needed = {name: row.shape for name, row in listing(kind).items() if row.used}
    storage.check_tensors(path, tensors, needed)
    known = {name: tensors[name] for name in listing(kind) if isinstance(tensors.get(name), Tensor)}
    storage.release_pages(path)
    exact = {name: part.detach().float() for name, part in known.items()}
    return Checkpoint(kind, exact, header, path)


def write_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    tensors = {
        name: tensor.contiguous().numpy(force=True) for name, tensor in checkpoint.tensors.items()
    }
    storage.write(path, tensors, checkpoint.header)


def _unpickled(path: Path) -> dict[str, Any]:
    try:
        content = torch.load(path, "cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError as error:
        raise Refusal(f"{path}: damaged, or holds more than tensors and could run code") from error
    except Exception as error:  # a damaged archive can fail in almost any way
        size = path.stat().st_size
        raise Refusal(f"{path}: cut short at {size:,} bytes, or no PyTorch checkpoint") from error
    if not isinstance(content, dict):
        raise Refusal(f"{path}: holds a {type(content).__name__}, not a checkpoint's named tensors")
    return content
