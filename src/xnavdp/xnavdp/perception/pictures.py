"""Colour and depth as the `full` network takes them, and the last seconds of such pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xnavdp.geometry import Array, Pose

SIDE = 224
NEAREST, FARTHEST = 0.1, 5.0
HISTORY_SPAN, HISTORY_GAP = 10.0, 0.1


@dataclass(frozen=True, eq=False)
class Picture:
    stamp: float
    pose: Pose
    color: Array  # uint8 RGB [SIDE, SIDE, 3]
    depth: Array  # metres [SIDE, SIDE]

    @classmethod
    def of(cls, stamp: float, pose: Pose, color: Array, depth: Array) -> "Picture":
        """From images of any size that show the same view."""
        small = letterboxed(np.nan_to_num(depth, posinf=0, neginf=0)[..., None])[..., 0]
        small[(small < NEAREST) | (small > FARTHEST)] = 0
        return cls(stamp, pose, letterboxed(color), small)


History = tuple[Picture, ...]  # oldest first


def letterboxed(image: Array) -> Array:
    """[height, width, channels] shrunk and padded to a square, as the authors do with OpenCV."""
    # Only the authors' network takes pictures; the rest of the stack needs no torch.
    import torch
    from torch.nn import functional

    def resized(planes: torch.Tensor, size: Sequence[int]) -> torch.Tensor:
        return functional.interpolate(planes, tuple(size), mode="bilinear")

    height, width = (max(round(side * SIDE / max(image.shape[:2])), 1) for side in image.shape[:2])
    above, beside = (SIDE - height) // 2, (SIDE - width) // 2
    planes = torch.from_numpy(image.astype(np.float32)).permute(2, 0, 1)[None]
    padded = functional.pad(resized(planes, (height, width)), (beside, beside, above, above))
    square = resized(padded, (SIDE, SIDE))[0].permute(1, 2, 0).numpy()
    return np.rint(square).astype(np.uint8) if image.dtype == np.uint8 else square


def extended(history: History, picture: Picture) -> History:
    """With `picture` last. However fast pictures come, only so many are kept."""
    kept = [old for old in history if 0 < picture.stamp - old.stamp <= HISTORY_SPAN]
    if len(kept) > 1 and kept[-1].stamp - kept[-2].stamp < HISTORY_GAP:
        kept.pop()
    return (*kept, picture)


def at_ages(history: History, ages: Sequence[float]) -> list[Picture | None]:
    """The earlier picture nearest to each age in seconds; None where the history is too short."""
    *earlier, latest = history

    def nearest(stamp: float) -> Picture | None:
        if not earlier or stamp < earlier[0].stamp - HISTORY_GAP:
            return None
        return min(earlier, key=lambda picture: abs(picture.stamp - stamp))

    return [nearest(latest.stamp - age) for age in ages]
