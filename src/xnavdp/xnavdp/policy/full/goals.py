"""The kinds of goal that the authors' networks take."""

from typing import NamedTuple

from xnavdp.geometry import Array

_SQUARE = 10  # half the side of a pixel goal's mark


class Goal(NamedTuple):
    """A point, a photograph, both, or a mask. With none of them the robot explores."""

    point: Array | None = None  # in the robot's frame
    image: Array | None = None  # uint8, letterboxed as the camera's picture is
    mask: Array | None = None

    @property
    def is_given(self) -> bool:
        return any(part is not None for part in self)


def mark_pixel(mask: Array, x: int, y: int) -> Array:
    """A square around the pixel, or a band along the border that the square would touch."""
    height, width = mask.shape[:2]
    if x <= _SQUARE:
        mask[:, :_SQUARE] = 255
    elif y <= _SQUARE:
        mask[:_SQUARE] = 255
    elif x >= width - _SQUARE:
        mask[:, -_SQUARE:] = 255
    elif y >= height - _SQUARE:
        mask[-_SQUARE:] = 255
    else:
        mask[y - _SQUARE : y + _SQUARE, x - _SQUARE : x + _SQUARE] = 255
    return mask
