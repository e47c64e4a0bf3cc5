"""image_transport's `compressed` and `compressedDepth` messages, read as raw images."""

import io
import struct
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit
from PIL import Image

from xnavdp.errors import Refusal
from xnavdp.geometry import Array
from xnavdp.perception.images import RawImage, check_size

_QUANTISATION, _RVL_SIZE = struct.Struct("<4xff"), struct.Struct("<II")
_FAULTS = (OSError, SyntaxError, ValueError, struct.error, Image.DecompressionBombError)


def as_raw(message: Any) -> RawImage:
    """An `Image` as it is. A `CompressedImage` is decoded only once its `data` is read."""
    return _Unpacked(message.format, message.data) if hasattr(message, "format") else message


def packed_depth(depth: Array) -> tuple[str, bytes]:
    """The `format` and `data` of a `compressedDepth` message, from metres."""
    picture = Image.fromarray(np.rint(depth * 1000).astype("<u2"))
    picture.save(content := io.BytesIO(), "PNG", compress_level=1)
    return "16UC1; compressedDepth png", bytes(_QUANTISATION.size) + content.getvalue()


def packed_color(color: Array) -> tuple[str, bytes]:
    Image.fromarray(color).save(content := io.BytesIO(), "JPEG", quality=85)
    return "rgb8; jpeg compressed bgr8", content.getvalue()


class _Unpacked:
    is_bigendian = 0

    def __init__(self, description: str, content: Any) -> None:
        self._broken = Refusal(f"the compressed image ('{description:.60}') is not whole")
        self._content, self._picture = memoryview(content), None
        self._quantisation: tuple[float, ...] = ()
        try:
            if "compressedDepth" in description:
                if description.startswith("32FC1"):
                    self._quantisation = _QUANTISATION.unpack_from(content)
                self._content = self._content[_QUANTISATION.size :]
            if description.endswith("rvl"):
                self.width, self.height = _RVL_SIZE.unpack_from(self._content)
            else:
                self._picture = Image.open(io.BytesIO(self._content), formats=("JPEG", "PNG"))
                self.width, self.height = self._picture.size
        except _FAULTS as error:
            raise self._broken from error
        check_size(self.width, self.height)
        if self._picture and not self._picture.mode.startswith("I"):
            self.encoding, self.step = "rgb8", 3 * self.width
        elif self._quantisation:
            self.encoding, self.step = "32FC1", 4 * self.width
        else:
            self.encoding, self.step = "16UC1", 2 * self.width

    @cached_property
    def data(self) -> Any:
        try:
            if self._picture and self.encoding == "rgb8":
                return self._picture.convert("RGB").tobytes()
            if self._picture:
                samples = np.asarray(self._picture, "<u2")
            else:
                words = np.frombuffer(self._content[_RVL_SIZE.size :], "<u4")
                samples = _from_rvl(words, self.width * self.height)
        except _FAULTS as error:
            raise self._broken from error
        if not self._quantisation:
            return samples.tobytes()
        scale, offset = self._quantisation
        with np.errstate(all="ignore"):
            return np.where(samples > 0, scale / (samples - offset), 0).astype("<f4").tobytes()


@njit(cache=True)
def _from_rvl(words: Array, pixels: int) -> Array:
    """Wilson's RVL: a count of zeros, a count of readings, their differences, and so on."""
    numbers, count, shift = np.zeros(min(8 * len(words), 3 * pixels + 8) + 1, np.int64), 0, 0
    for index in range(8 * len(words)):
        nibble = (np.int64(words[index // 8]) >> (28 - 4 * (index % 8))) & 15
        if shift > 30 or count == len(numbers):
            break
        numbers[count] |= (nibble & 7) << shift
        count, shift = (count, shift + 3) if nibble & 8 else (count + 1, 0)

    samples, filled, taken, last = np.zeros(pixels, np.uint16), 0, 0, 0
    while filled < pixels:
        if taken + 2 > count:
            raise ValueError("too few runs")
        filled, readings, taken = filled + numbers[taken], numbers[taken + 1], taken + 2
        if filled + readings > pixels or taken + readings > count:
            raise ValueError("a run is too long")
        for zigzag in numbers[taken : taken + readings]:
            last += (zigzag >> 1) ^ -(zigzag & 1)
            samples[filled], filled = last & 0xFFFF, filled + 1
        taken += readings
    return samples
