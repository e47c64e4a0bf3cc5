"""A transformer decoder layer whose context is projected once, for all candidates and steps."""

import torch
from torch import Tensor
from torch.nn import functional

from xnavdp.policy.full.weights import Weights

WIDTH, HEADS = 384, 8

_FEW_KEYS = 24  # a path's own tokens, which are all that is ever masked


class DecoderLayer:
    def __init__(self, weights: Weights) -> None:
        self.norms = [weights.norm(f"norm{number}.") for number in (1, 2, 3)]
        self.widen, self.narrow = weights.linear("linear1."), weights.linear("linear2.")
        self.keys_and_values = weights.linear("multihead_attn.in_proj_", slice(WIDTH, None))
        self._queries = weights.linear("multihead_attn.in_proj_", slice(WIDTH))
        self._from_context = weights.linear("multihead_attn.out_proj.")
        self._own_thirds = weights.linear("self_attn.in_proj_")
        self._from_self = weights.linear("self_attn.out_proj.")

    def attend_to_self(self, x: Tensor, causal: bool = False) -> Tensor:
        """x is [..., tokens, WIDTH]."""
        thirds = self._own_thirds(x.reshape(-1, *x.shape[-2:])).chunk(3, -1)
        return self._from_self(_attend(*thirds, causal=causal)).view_as(x)

    def attend_to_context(self, x: Tensor, keys_and_values: Tensor) -> Tensor:
        """All of a state's tokens in x [states, ..., WIDTH] query one copy of its context."""
        queries = self._queries(x.flatten(1, -2))
        return self._from_context(_attend(queries, *keys_and_values.chunk(2, -1))).view_as(x)


def _attend(*parts: Tensor, causal: bool = False) -> Tensor:
    queries, keys, values = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts)
    is_half = queries.is_cpu and queries.dtype == torch.bfloat16
    if queries.is_cpu and keys.shape[-2] > _FEW_KEYS and (is_half or queries.requires_grad):
        # PyTorch's fused CPU kernel is slow in bfloat16, and its gradient in any precision.
        mixed = (queries * keys.shape[-1] ** -0.5 @ keys.mT).softmax(-1) @ values
    elif not is_half:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, is_causal=causal)
    else:
        with torch.autocast("cpu", enabled=False):
            exact = queries.float(), keys.float(), values.float()
            mixed = functional.scaled_dot_product_attention(*exact, is_causal=causal)
    return mixed.transpose(1, 2).flatten(2)
