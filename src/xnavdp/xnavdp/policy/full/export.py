"""`xnavdp export`: a post-trained full policy as a file that the authors' code loads."""

import io
from pathlib import Path

import torch

from xnavdp.errors import Refusal
from xnavdp.files import check_writable, write_atomically
from xnavdp.policy.full.checkpoint import read_checkpoint
from xnavdp.policy.locations import is_full, locate_policy


def export(policy: str, out: Path) -> None:
    """One flat state dict in float32."""
    if out.exists():
        raise Refusal(f"{out}: already exists")
    check_writable(out)
    if not is_full(path := locate_policy(policy)):
        raise Refusal(f"{path}: not the authors' network, so their code could not load it")
    stream = io.BytesIO()
    torch.save(read_checkpoint(path).tensors, stream)
    write_atomically(out, stream.getbuffer())
