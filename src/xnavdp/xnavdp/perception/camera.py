"""The pinhole model."""

import math
from typing import NamedTuple

from xnavdp.errors import Refusal
from xnavdp.geometry import Array
from xnavdp.robots.description import Camera


class Intrinsics(NamedTuple):
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def of(cls, camera: Camera, width: int) -> "Intrinsics":
        """An ideal camera as a robot file describes it."""
        height = round(width / camera.aspect)
        focal = width / 2 / math.tan(math.radians(camera.fov_deg) / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    @classmethod
    def from_matrix(cls, matrix: Array, width: int, height: int, name: str) -> "Intrinsics":
        """`matrix` is K, row by row."""
        fx, _, cx, _, fy, cy = (float(value) for value in matrix[:6])
        if not (1 < fx < 1e6 and 1 < fy < 1e6 and 0 < cx < width and 0 < cy < height):
            raise Refusal(f"{name} is not that of a calibrated camera of {width}x{height} pixels")
        return cls(width, height, fx, fy, cx, cy)

    def half_turned(self) -> "Intrinsics":
        """The camera whose picture is `image[::-1, ::-1]`."""
        return self._replace(cx=self.width - 1 - self.cx, cy=self.height - 1 - self.cy)

    def strided(self, stride: int) -> "Intrinsics":
        """The camera whose picture is `image[::stride, ::stride]`."""
        return Intrinsics(
            math.ceil(self.width / stride),
            math.ceil(self.height / stride),
            self.fx / stride,
            self.fy / stride,
            self.cx / stride,
            self.cy / stride,
        )
