"""Where policies are kept."""

import json
import re
from pathlib import Path

from safetensors import SafetensorError, safe_open

from xnavdp.errors import Refusal

POLICY_FILE, LATEST_FILE = "policy.safetensors", "latest.safetensors"  # a run's best, and its last

SHIPPED = {
    name: Path(__file__).parent / "shipped" / f"{name}.safetensors"
    for name in ("compact", "compact-imitation")
}

_ON_HUB = re.compile(r"hf://(?P<repo_id>[^/@]+/[^/@]+)(@(?P<revision>[^/]+))?/(?P<filename>.+)")


def locate_policy(policy: str) -> Path:
    """The file behind a shipped name, a training folder, a path or an hf:// address."""
    if policy.startswith("hf://"):
        return _downloaded(policy)
    path = SHIPPED.get(policy, Path(policy).expanduser())
    if path.is_dir():
        path /= POLICY_FILE
    if not path.is_file():
        raise Refusal(f"{path}: no such policy file; the shipped policies are {', '.join(SHIPPED)}")
    return path


def is_torch_file(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            return stream.read(4) == b"PK\x03\x04"
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}") from error


def is_full(path: Path) -> bool:
    """Whether the file claims to hold the authors' network. Its loader checks the claim."""
    if is_torch_file(path):
        return True
    try:
        with safe_open(path, "numpy") as stored:
            return json.loads(stored.metadata()["xnavdp"])["network"] == "full"
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError):
        return False


def _downloaded(address: str) -> Path:
    from huggingface_hub import hf_hub_download

    if not (parts := _ON_HUB.fullmatch(address)):
        raise Refusal(f"{address}: must have the form hf://OWNER/REPOSITORY[@REVISION]/FILE")
    try:
        return Path(
            hf_hub_download(parts["repo_id"], parts["filename"], revision=parts["revision"])
        )
    except Exception as error:  # the hub's errors share no base class, and vary by release
        raise Refusal(f"{address}: cannot be downloaded: {' '.join(str(error).split())}") from error
