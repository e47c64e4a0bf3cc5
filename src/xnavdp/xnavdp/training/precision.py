"""bfloat16 where the processor makes it several times as fast, and float32 elsewhere."""

import torch


def fast_precision(device: torch.device) -> torch.autocast:
    on_gpu = device.type == "cuda"
    fast = torch.cuda.is_bf16_supported() if on_gpu else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=fast)
