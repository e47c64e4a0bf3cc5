"""Eight colour frames and one depth frame, as the 128 tokens that every stack attends to."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from xnavdp.geometry import Array
from xnavdp.perception.pictures import SIDE, Picture
from xnavdp.policy.full.blocks import DecoderLayer
from xnavdp.policy.full.capture import captured
from xnavdp.policy.full.vit import Vit
from xnavdp.policy.full.weights import Weights

_MEAN, _SPREAD = np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32)


def planes(image: Array) -> Tensor:
    """[height, width, channels] as a batch of one."""
    return torch.from_numpy(image.astype(np.float32)).permute(2, 0, 1)[None]


def color_planes(color: Array) -> Tensor:
    return planes((color / np.float32(255) - _MEAN) / _SPREAD)


def depth_planes(depth: Array) -> Tensor:
    return planes(depth[..., None].repeat(3, -1))


class Encoder:
    def __init__(self, weights: Weights) -> None:
        weights, self._device = weights.under("rgbd_encoder."), weights.device
        self._color, self._depth = (
            captured(Vit(weights.under(name))) for name in ("rgb_model.", "depth_model.")
        )
        self._layers = [DecoderLayer(weights.under(f"former_net.layers.{i}.")) for i in (0, 1)]
        self._positions = weights["former_pe.position_embedding.weight"]
        self._project = weights.exact().linear("project_layer.")
        self._queries = self._mixed(0, weights["former_query.position_embedding.weight"][None])
        self._fuse = captured(self._fused)
        self._black = self.color_tokens(np.zeros((SIDE, SIDE, 3), np.uint8))
        self._encoded: WeakKeyDictionary[Picture, Tensor] = WeakKeyDictionary()

    def color_tokens(self, color: Array) -> Tensor:
        return self._color(color_planes(color).to(self._device))

    def depth_tokens(self, depth: Array) -> Tensor:
        return self._depth(depth_planes(depth).to(self._device))

    def __call__(self, past: Sequence[Picture | None], present: Picture) -> Tensor:
        """[1, 128, WIDTH]. A colour frame is encoded once, however long it stays in the history."""
        tokens = [*map(self._remembered, (*past, present)), self.depth_tokens(present.depth)]
        return self._fuse(torch.cat(tokens, 1))

    def _remembered(self, picture: Picture | None) -> Tensor:
        if picture is None:
            return self._black
        if picture not in self._encoded:
            self._encoded[picture] = self.color_tokens(picture.color)
        return self._encoded[picture]

    def _fused(self, tokens: Tensor) -> Tensor:
        context, x = tokens + self._positions, self._queries
        for index, layer in enumerate(self._layers):
            x = self._mixed(index, x) if index else x
            x = layer.norms[1](x + layer.attend_to_context(x, layer.keys_and_values(context)))
            x = layer.norms[2](x + layer.narrow(layer.widen(x).relu()))
        return self._project(x)

    def _mixed(self, index: int, x: Tensor) -> Tensor:
        layer = self._layers[index]
        return layer.norms[0](x + layer.attend_to_self(x))


class PictureGoal:
    """NavDP's token for a goal given as a photograph, or as a mask over the present frame."""

    def __init__(self, weights: Weights, kind: str) -> None:
        weights, self._device = weights.under(f"{kind}_encoder."), weights.device
        self._vit = Vit(weights.under(f"{kind}goal_encoder."))
        self._project = weights.exact().linear("project_layer.")

    def __call__(self, goal: Array, present: Array) -> Tensor:
        stacked = planes(np.concatenate([goal, present], -1)).to(self._device)
        return self._project(self._vit(stacked / 255).mean(1))
