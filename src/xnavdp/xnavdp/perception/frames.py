"""The latest tf tree. Enough for mounts and goals; poses over time come from odometry."""

import numpy as np

from xnavdp.geometry import Array


class FrameTree:
    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Array]] = {}

    def set(self, parent: str, child: str, transform: Array) -> None:
        """`transform` is the child's 4x4 pose in the parent."""
        self._parents[_name(child)] = (_name(parent), transform)

    def lookup(self, target: str, source: str, avoiding: str = "") -> Array | None:
        """The pose of `source` in `target`; None unless a chain without `avoiding` joins them."""
        above_target = self._ancestors(target, avoiding)
        for frame, source_in_frame in self._ancestors(source, avoiding).items():
            if frame in above_target:
                return np.linalg.inv(above_target[frame]) @ source_in_frame
        return None

    def _ancestors(self, frame: str, avoiding: str) -> dict[str, Array]:
        """The frame's pose in itself and in each frame above it."""
        poses: dict[str, Array] = {}
        frame, pose = _name(frame), np.eye(4)
        while frame not in poses and frame != _name(avoiding):
            poses[frame] = pose
            frame, step = self._parents.get(frame, (frame, pose))
            pose = step @ pose
        return poses


def _name(frame: str) -> str:
    return frame.lstrip("/")
