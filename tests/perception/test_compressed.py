import io
import struct
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from xnavdp.errors import Refusal
from xnavdp.perception.compressed import as_raw
from xnavdp.perception.images import decode_color, decode_depth

SAMPLES = np.array([[0, 0, 1500], [1499, 0, 1503]], np.uint16)
HEADER = struct.pack("<iff", 0, 3000.0, -500.0)
# 2 zeros, 2 readings: +1500 (3000 is 0o5670) and -1; then 1 zero, 1 reading: +4 (8 is 0o10).
RVL = struct.pack("<IIII", 3, 2, 0x228FE511, 0x18100000)


def encoded(pixels, kind):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, kind)
    return stream.getvalue()


def raw(description, data):
    return as_raw(SimpleNamespace(format=description, data=data))


@pytest.mark.parametrize(
    ("suffix", "payload"),
    [("", encoded(SAMPLES, "PNG")), (" png", encoded(SAMPLES, "PNG")), (" rvl", RVL)],
    ids=["bare", "png", "rvl"],
)
def test_compressed_depth_is_millimetres_or_inverse_depth(suffix, payload):
    whole = decode_depth(raw(f"16UC1; compressedDepth{suffix}", HEADER + payload))
    assert whole == pytest.approx(SAMPLES / 1000)
    inverse = decode_depth(raw(f"32FC1; compressedDepth{suffix}", HEADER + payload))
    assert inverse == pytest.approx(np.array([[0, 0, 1.5], [3000 / 1999, 0, 3000 / 2003]]))


def test_a_jpeg_is_rgb_whatever_its_format_says():
    orange = np.full((8, 16, 3), (250, 120, 0), np.uint8)
    decoded = decode_color(raw("rgb8; jpeg compressed bgr8", encoded(orange, "JPEG")))
    assert decoded.astype(int) == pytest.approx(orange.astype(int), abs=3)


@pytest.mark.parametrize(
    ("suffix", "payload", "cause"),
    [
        ("png", encoded(SAMPLES, "PNG")[:45], "not whole"),
        ("rvl", RVL[:-4], "not whole"),
        ("rvl", b"", "not whole"),
        ("rvl", struct.pack("<II", 10**9, 2), "over 4096"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_one_is_refused(suffix, payload, cause):
    with pytest.raises(Refusal, match=cause):
        decode_depth(raw(f"16UC1; compressedDepth {suffix}", HEADER + payload))


@given(st.binary(max_size=64))
def test_any_rvl_is_an_image_or_a_refusal(payload):
    with suppress(Refusal):
        assert decode_depth(raw("16UC1; compressedDepth rvl", HEADER + RVL[:8] + payload)).size == 6
