"""A training run's folder: never overwritten, used by one run at a time, and resumable."""

import fcntl
import io
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from xnavdp.errors import Refusal
from xnavdp.files import write_atomically

CHECKPOINT = "checkpoint.pt"


@contextmanager
def claimed(out: Path, resume: bool) -> Iterator[None]:
    if not resume and out.exists() and not is_blank(out):
        raise Refusal(f"{out}: is not empty; choose another --out, or continue it with --resume")
    try:
        if not resume:
            out.mkdir(parents=True, exist_ok=True)
        folder = os.open(out, os.O_RDONLY)
    except OSError as error:
        raise Refusal(f"{out}: {error.strerror}") from error
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise Refusal(f"{out}: another process is training there") from error
        yield
    finally:
        os.close(folder)


def is_blank(out: Path) -> bool:
    """An empty folder, or one with only the scratch file of a first write that was cut short."""
    return out.is_dir() and all(path.match(".*.partial") for path in out.iterdir())


def check_unchanged(given: dict[str, Any], stored: dict[str, Any], where: str) -> None:
    """A resumed run keeps the recipe that it began with."""
    for name, value in given.items():
        if isinstance(value, dict):
            check_unchanged(value, stored[name], f"{where}{name}.")
        elif value != stored[name]:
            raise Refusal(f"{where}{name}: the run began with {stored[name]}")


def save_tensors(path: Path, content: object) -> None:
    stream = io.BytesIO()
    torch.save(content, stream)
    write_atomically(path, stream.getvalue())


def load_tensors(path: Path) -> Any:
    try:
        return torch.load(path, "cpu", weights_only=True)
    except (OSError, EOFError, RuntimeError, ValueError, pickle.UnpicklingError) as error:
        raise Refusal(f"{path}: is damaged, or was not written by xnavdp") from error
