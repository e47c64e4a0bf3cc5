"""Parts that the compact actor and its twin Q are both built from."""

import math
from collections.abc import Sequence

import numpy as np

from xnavdp.planning.costmap import GOAL_HORIZON
from xnavdp.policy.arrays import Numbers, constant, joined, lengths, library_of
from xnavdp.policy.observation import BEARINGS

SECTORS = BEARINGS // 2
GOAL_FEATURES = 6

# Each layer's sizes, by its name in a policy file: a linear one's inputs and outputs, or a norm's
# width. Stored training runs depend on their order.
Layout = dict[str, tuple[int, ...]]

_SECTOR_BEARINGS = (np.arange(SECTORS) + 0.25) * math.tau / SECTORS


class Layers:
    """Applies a layout's layers by name. NumPy and torch each supply the first six methods."""

    def linear(self, name: str, inputs: Numbers) -> Numbers:
        raise NotImplementedError

    def normed(self, name: str, inputs: Numbers) -> Numbers:
        raise NotImplementedError

    def relu(self, inputs: Numbers) -> Numbers:
        raise NotImplementedError

    def silu(self, inputs: Numbers) -> Numbers:
        raise NotImplementedError

    def least_so_far(self, inputs: Numbers, axis: int) -> Numbers:
        raise NotImplementedError

    def interpolated(self, images: Numbers, points: Numbers) -> Numbers:
        """[states, ..., layers] of `images` [states, layers, y, x], which span -1 to 1."""
        raise NotImplementedError

    def mlp(self, name: str, inputs: Numbers) -> Numbers:
        return self.linear(f"{name}.2", self.silu(self.linear(f"{name}.0", inputs)))

    def precise_mlp(self, name: str, inputs: Numbers) -> Numbers:
        """In float32, whatever the rest is in."""
        return self.mlp(name, inputs)

    def residuals(self, name: str, count: int, hidden: Numbers) -> Numbers:
        for block in range(count):
            normed = self.normed(f"{name}.{block}.0", hidden)
            hidden = hidden + self.mlp(f"{name}.{block}.1", normed)
        return hidden

    def around(self, name: str, dilations: Sequence[int], ring: Numbers) -> Numbers:
        """Residual convolutions around the circle of bearings, on [..., sectors, channels]."""
        roll = library_of(ring).roll
        for block, dilation in enumerate(dilations):
            neighbours = joined(roll(ring, dilation, -2), ring, roll(ring, -dilation, -2))
            ring = ring + self.relu(self.linear(f"{name}.{block}.mix", neighbours))
        return ring


def mlp_layout(name: str, inputs: int, hidden: int, outputs: int) -> Layout:
    return {f"{name}.0": (inputs, hidden), f"{name}.2": (hidden, outputs)}


def residuals_layout(name: str, count: int, width: int) -> Layout:
    layout: Layout = {}
    for block in range(count):
        layout[f"{name}.{block}.0"] = (width,)
        layout |= mlp_layout(f"{name}.{block}.1", width, width, width)
    return layout


def around_layout(name: str, dilations: Sequence[int], channels: int) -> Layout:
    return {f"{name}.{block}.mix": (3 * channels, channels) for block in range(len(dilations))}


def in_sectors(views: Numbers) -> Numbers:
    """uint8 [states, BEARINGS, FEATURES] as [states, SECTORS, 2 * FEATURES] from -1 to 1."""
    return views.reshape(len(views), SECTORS, -1) / constant([127.5], views) - 1


def goal_features(goals: Numbers) -> tuple[Numbers, Numbers]:
    """The goal as each sector sees it, and as the robot does; all zero for no goal."""
    xp, distance = library_of(goals), lengths(goals)
    near, far = distance.clip(max=3.0) / 3.0, distance / GOAL_HORIZON
    off = xp.arctan2(goals[..., 1:], goals[..., :1]) - constant(_SECTOR_BEARINGS, goals)
    facing, all_round = xp.exp(12 * (xp.cos(off) - 1)), xp.ones_like(off)
    per_sector = xp.cos(off), xp.sin(off), facing, facing * far, all_round * near, all_round * far
    overall = joined(goals / distance.clip(min=3.0), near)
    return xp.nan_to_num(xp.stack(per_sector, -1)), xp.nan_to_num(overall)
