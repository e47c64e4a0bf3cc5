"""Checkpoints of the published shapes with made-up weights, for parity tests and the benchmark."""

import math
import zlib

import numpy as np
import torch
from torch import Tensor

from xnavdp.policy.full.checkpoint import Checkpoint, Kind, listing

_TABLES = ("embedding.weight", "pos_embed", "cls_token", "mask_token")
_RESIDUAL_OUTPUTS = ("out_proj.weight", "attn.proj.weight", "linear2.weight", "fc2.weight")


def synthetic_checkpoint(kind: Kind) -> Checkpoint:
    return Checkpoint(kind, {name: _filled(name, row.shape) for name, row in listing(kind).items()})


def _filled(name: str, shape: tuple[int, ...]) -> Tensor:
    normal = np.random.default_rng(zlib.crc32(name.encode())).standard_normal(shape)
    if name.endswith(_TABLES):
        values = 0.5 * normal
    elif len(shape) < 2:
        values = 1 + 0.1 * normal if name.endswith((".weight", ".gamma")) else 0.02 * normal
    else:
        values = (0.25 if name.endswith(_RESIDUAL_OUTPUTS) else 1) * normal
        values /= math.sqrt(math.prod(shape[1:]))
    return torch.as_tensor(values).float()
