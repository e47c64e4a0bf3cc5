"""The error that users are meant to read."""

import sys
from importlib.util import find_spec

REFUSED = 2  # the exit status of a refusal


class Refusal(Exception):
    """Input that cannot be used. The message names the cause; no traceback is shown."""


_EXTRAS = {
    "tensorboard": "train",
    "torch": "train",
    "flask": "serve",
    "requests": "serve",
    "waitress": "serve",
    "huggingface_hub": "checkpoints",
    "transformers": "checkpoints",
    "av": "replay",
    "mujoco": "mujoco",
    "onnxruntime": "mujoco",
}


def missing_library(error: ImportError) -> str:
    """What is missing, and how to get it."""
    if extra := _EXTRAS.get((error.name or "").partition(".")[0]):
        return f"this needs the extra '{extra}': in xnavdp's checkout, pip install '.[{extra}]'"
    remedy = "Start it through ./run, or build the workspace as the README says."
    return f"{sys.executable} lacks a library: {error}. {remedy}"


def require(*libraries: str) -> None:
    """Refuse now what would fail to import later, in another process."""
    for name in libraries:
        if find_spec(name) is None:
            raise Refusal(missing_library(ImportError(f"No module named '{name}'", name=name)))
