"""Decodes `sensor_msgs/Image`, or anything with its fields."""

from typing import Any, Protocol

import numpy as np
from PIL import Image

from xnavdp.errors import Refusal
from xnavdp.geometry import Array

MAX_SIDE = 4096
MAX_DEPTH = 60.0  # RealSense cameras send 65535 mm for "no reading"

# encoding: (sample type, metres per unit)
_DEPTH = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
# encoding: (channels, where red, green and blue are)
_COLOR = {
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
}
# encoding: which byte of each pixel is luma
_YUV = {"yuv422": 1, "uyvy": 1, "yuv422_yuy2": 0, "yuyv": 0}


class RawImage(Protocol):
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int

    @property
    def data(self) -> Any: ...


def decode_depth(image: RawImage) -> Array:
    """float32 metres [height, width], with 0 wherever there is no reading."""
    depth = depth_readings(image)
    depth[~((depth > 0) & (depth < MAX_DEPTH))] = 0
    return depth


def depth_readings(image: RawImage) -> Array:
    """In metres, however absurd."""
    if image.encoding not in _DEPTH:
        raise Refusal(f"depth encoding '{image.encoding}' is not one of {', '.join(_DEPTH)}")
    kind, scale = _DEPTH[image.encoding]
    samples = _samples(image, np.dtype((">" if image.is_bigendian else "<") + kind), 1)[..., 0]
    return np.multiply(samples, scale, dtype=np.float32)


def decode_color(image: RawImage) -> Array:
    """uint8 RGB [height, width, 3]."""
    if image.encoding in _COLOR:
        channels, order = _COLOR[image.encoding]
        return _samples(image, np.dtype("u1"), channels)[..., order]
    if image.encoding not in _YUV:
        known = ", ".join([*_COLOR, *_YUV])
        raise Refusal(f"colour encoding '{image.encoding}' is not one of {known}")
    if image.width % 2:
        raise Refusal(f"a {image.encoding} image must have an even width (got {image.width})")
    pixels, luma = _samples(image, np.dtype("u1"), 2), _YUV[image.encoding]
    chroma = [pixels[:, first::2, 1 - luma].repeat(2, axis=1) for first in (0, 1)]
    planes = [Image.fromarray(plane) for plane in (pixels[..., luma], *chroma)]
    return np.asarray(Image.merge("YCbCr", planes).convert("RGB"))


def check_size(width: int, height: int) -> None:
    if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
        raise Refusal(f"a {width}x{height} image is empty or over {MAX_SIDE} pixels a side")


def _samples(image: RawImage, dtype: np.dtype[Any], channels: int) -> Array:
    """A view [height, width, channels] without the rows' padding."""
    height, width, pixel = image.height, image.width, dtype.itemsize * channels
    check_size(width, height)
    if image.step < width * pixel or len(image.data) < height * image.step:
        raise Refusal(
            f"{len(image.data)} bytes in rows of {image.step} "
            f"are too few for a {width}x{height} {image.encoding} image"
        )
    strides = (image.step, pixel, dtype.itemsize)
    return np.ndarray((height, width, channels), dtype, image.data, strides=strides)
