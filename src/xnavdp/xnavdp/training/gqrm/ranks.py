"""The processes that `torchrun` starts for one run. Alone, a process is rank 0 of 1."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from xnavdp.policy.precision import best_device


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    count: int = 1
    device: torch.device = torch.device("cpu")  # noqa: RUF009

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share_of(self, total: int) -> int:
        """Rounded up, so that every rank has some."""
        return -(-total // self.count)

    def sum(self, values: Sequence[float]) -> list[float]:
        """Over all ranks. It also waits for them."""
        total = torch.tensor(values, dtype=torch.float64, device=self.device)
        if self.count > 1:
            distributed.all_reduce(total)
        return total.tolist()

    def average(self, tensors: list[Tensor]) -> None:
        if self.count > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.count
            distributed.all_reduce(flat)
            for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
                tensor.copy_(part.view_as(tensor))


@contextmanager
def joined() -> Iterator[Ranks]:
    device, gpus = best_device(), torch.cuda.device_count()
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if not distributed.is_torchelastic_launched():
        yield Ranks(device=device)
        return
    if os.environ["LOCAL_WORLD_SIZE"] == os.environ["WORLD_SIZE"]:
        for variable in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
            os.environ.setdefault(variable, "lo")
    # NCCL refuses ranks that share a GPU.
    has_own_gpu = device.type == "cuda" and int(os.environ["LOCAL_WORLD_SIZE"]) <= gpus
    distributed.init_process_group("nccl" if has_own_gpu else "gloo")
    try:
        yield Ranks(distributed.get_rank(), distributed.get_world_size(), device)
    finally:
        distributed.destroy_process_group()
