"""One buffer for the whole fleet: a ring of rounds, each holding one transition per robot."""

from typing import NamedTuple

import torch
from torch import Tensor

from xnavdp.policy.observation import Observations


class Round(NamedTuple):
    """One entry per robot. The state that follows is that robot's in the next round."""

    seen: Observations
    increments: Tensor
    rewards: Tensor
    final: Tensor  # nothing more is to be expected
    cut_short: Tensor  # the episode ended, but not finally, so what follows is unknown


class Batch(NamedTuple):
    seen: Observations
    increments: Tensor
    rewards: Tensor
    final: Tensor
    next_seen: Observations


class Replay:
    def __init__(self, rounds: int) -> None:
        self._capacity, self._added = rounds, 0
        self._columns: dict[str, Tensor] = {}

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, columns: dict[str, Tensor]) -> None:
        """Takes what `as_columns` gives."""
        for name, values in columns.items():
            if name not in self._columns:
                self._columns[name] = values.new_empty((self._capacity, *values.shape))
            self._columns[name][self._added % self._capacity] = values
        self._added += 1

    def break_off(self) -> None:
        """The next round will not follow from the last."""
        if self._added:
            last = (self._added - 1) % self._capacity
            self._columns["cut_short"][last] = ~self._columns["final"][last]

    def can_sample(self) -> bool:
        return bool(len(self._usable()))

    def sample(self, size: int, device: torch.device) -> Batch:
        """Uniform, with replacement."""
        usable, robots = self._usable(), self._columns["rewards"].shape[1]
        picks = usable[torch.randint(len(usable), (size,))]
        following = (picks + robots) % (self._capacity * robots)

        def column(name: str, rows: Tensor) -> Tensor:
            return self._columns[name].flatten(0, 1).index_select(0, rows).to(device)

        def seen(rows: Tensor) -> Observations:
            names = (name for name in self._columns if name.startswith("seen."))
            return {name.removeprefix("seen."): column(name, rows) for name in names}

        increments, rewards, final = (
            column(name, picks) for name in ("increments", "rewards", "final")
        )
        return Batch(seen(picks), increments, rewards, final, seen(following))

    def _usable(self) -> Tensor:
        """The transitions whose next state is known."""
        known = ~self._columns["cut_short"][: len(self)]
        known[(self._added - 1) % self._capacity] = False
        return known.flatten().nonzero()[:, 0]


def as_columns(played: Round) -> dict[str, Tensor]:
    columns = played._asdict()
    return {f"seen.{name}": values for name, values in columns.pop("seen").items()} | columns
