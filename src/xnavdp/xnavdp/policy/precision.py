"""bfloat16 where the processor makes it several times as fast, and float32 elsewhere."""

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    on_gpu = device.type == "cuda"
    return torch.cuda.is_bf16_supported() if on_gpu else torch.cpu._is_avx512_bf16_supported()


def fast_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
