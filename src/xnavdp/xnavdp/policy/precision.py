"""bfloat16 where the processor makes it several times as fast, and float32 elsewhere."""

import os
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


def best_device() -> torch.device:
    """The processes that `torchrun` starts take the GPUs in turn."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())


def has_bfloat16(device: torch.device) -> bool:
    on_gpu = device.type == "cuda"
    return torch.cuda.is_bf16_supported() if on_gpu else torch.cpu._is_avx512_bf16_supported()


def fast_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def tolerable_bfloat16(device: torch.device) -> AbstractContextManager[Any]:
    """For code that insists on bfloat16, whose products take 20 times as long without support."""
    return nullcontext() if has_bfloat16(device) else _WidenedProducts()


class _WidenedProducts(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func not in (torch.addmm, torch.Tensor.matmul):
            return func(*args, **kwargs or {})
        return func(*(factor.float() for factor in args), **kwargs or {}).to(args[0].dtype)
