"""DINOv2's ViT-S/14, from Hugging Face transformers, with the authors' weights."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Dinov2Config, Dinov2Model
from transformers.utils import logging

from xnavdp.errors import Refusal
from xnavdp.perception.pictures import SIDE
from xnavdp.policy.full.weights import Weights, frozen_linear

WIDTH, DEPTH, HEADS, PATCH = 384, 12, 6, 14

_TRAINED_GRID = 37
_IN_BLOCK = {
    "norm1": "norm1",
    "norm2": "norm2",
    "attn.proj": "attention.output.dense",
    "mlp.fc1": "mlp.fc1",
    "mlp.fc2": "mlp.fc2",
}


class Vit:
    def __init__(self, weights: Weights) -> None:
        self._model = library_vit(weights)
        for part in self._model.modules():
            if isinstance(part, nn.Linear):
                part.forward = frozen_linear(part.weight, part.bias, weights.dtype)  # type: ignore[assignment]
                del part.weight, part.bias

    def __call__(self, images: Tensor) -> Tensor:
        """[n, channels, SIDE, SIDE] as patch tokens [n, 256, WIDTH]."""
        return self._model(images).last_hidden_state[:, 1:]


def library_vit(weights: Weights) -> Dinov2Model:
    state = _in_hub_names(weights)
    config = Dinov2Config(
        hidden_size=WIDTH,
        num_hidden_layers=DEPTH,
        num_attention_heads=HEADS,
        image_size=SIDE,
        patch_size=PATCH,
        num_channels=weights["patch_embed.proj.weight"].shape[1],
        use_mask_token=False,
    )
    logging.disable_progress_bar()
    answer: Any = Dinov2Model.from_pretrained(
        None, config=config, state_dict=state, output_loading_info=True
    )
    model, loaded = answer
    # The library would only warn, and fill them at random.
    if missing := loaded["missing_keys"]:
        raise Refusal(f"this release of transformers wants an unknown tensor, {min(missing)}")
    return nn.Module.to(model, weights.device).eval().requires_grad_(False)


def _in_hub_names(weights: Weights) -> dict[str, Tensor]:
    """The names in Hugging Face's own DINOv2 files, which every release of theirs must read."""
    state = {
        "embeddings.cls_token": weights["cls_token"],
        "embeddings.position_embeddings": _resampled(weights["pos_embed"]),
    }
    names = {"patch_embed.proj": "embeddings.patch_embeddings.projection", "norm": "layernorm"}
    for index in range(DEPTH):
        block, layer = f"blocks.{index}", f"encoder.layer.{index}"
        names |= {f"{block}.{old}": f"{layer}.{new}" for old, new in _IN_BLOCK.items()}
        for number in (1, 2):
            state[f"{layer}.layer_scale{number}.lambda1"] = weights[f"{block}.ls{number}.gamma"]
        for end in ("weight", "bias"):
            thirds = weights[f"{block}.attn.qkv.{end}"].chunk(3)
            for role, third in zip(("query", "key", "value"), thirds, strict=True):
                state[f"{layer}.attention.attention.{role}.{end}"] = third
    for old, new in names.items():
        state |= {f"{new}.{end}": weights[f"{old}.{end}"] for end in ("weight", "bias")}
    return state


def _resampled(positions: Tensor) -> Tensor:
    """Once, and by DINOv2's scale factor: the library's own resampling reads other places."""
    grid = positions[:, 1:].unflatten(1, (_TRAINED_GRID, _TRAINED_GRID)).permute(0, 3, 1, 2)
    scale = (SIDE // PATCH + 0.1) / _TRAINED_GRID
    grid = functional.interpolate(grid, scale_factor=scale, mode="bicubic")
    return torch.cat([positions[:, :1], grid.flatten(2).mT], 1)
