"""Any policy, by its name."""

from xnavdp.errors import require
from xnavdp.policy.compact_policy import CompactPolicy
from xnavdp.policy.interface import Policy
from xnavdp.policy.lean import LeanNetwork
from xnavdp.policy.locations import is_full, locate_policy
from xnavdp.policy.weights import read_compact
from xnavdp.settings import FullSettings

_DEFAULTS = FullSettings()


def load_policy(
    policy: str,
    settings: FullSettings = _DEFAULTS,
    threads: int | None = 1,
    picture_goals: bool = False,
) -> Policy:
    """All but the name concern the full network alone. No `threads` leaves their number be."""
    path = locate_policy(policy)
    if is_full(path):
        require("transformers", "torch")
        # Importing torch and the ViT takes seconds.
        import torch

        from xnavdp.policy.full.loading import load_full

        torch.set_num_threads(threads or torch.get_num_threads())
        return load_full(path, settings, picture_goals)
    return CompactPolicy(LeanNetwork(*read_compact(str(path))))
