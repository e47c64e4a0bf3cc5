from types import SimpleNamespace

import numpy as np
import pytest

from xnavdp.errors import Refusal
from xnavdp.perception.images import decode_color, decode_depth


def image(pixels, encoding, padding=0, **changes):
    rows = [row.tobytes() + b"\xff" * padding for row in pixels]
    fields = {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": encoding,
        "is_bigendian": pixels.dtype.byteorder == ">",
        "step": len(rows[0]),
        "data": b"".join(rows),
    }
    return SimpleNamespace(**fields | changes)


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("order", "<>")
def test_both_depth_encodings_give_metres_and_zero_for_no_reading(order, padding):
    millimetres = np.array([[1500, 0], [65535, 250]], f"{order}u2")
    metres = np.array([[1.5, np.nan, -np.inf], [np.inf, -1, 0.25]], f"{order}f4")
    assert decode_depth(image(millimetres, "16UC1", padding)) == pytest.approx(
        np.array([[1.5, 0], [0, 0.25]])
    )
    assert decode_depth(image(metres, "32FC1", padding)).tolist() == [[1.5, 0, 0], [0, 0, 0.25]]


@pytest.mark.parametrize(
    ("encoding", "pixels", "rgb"),
    [
        ("rgb8", [(200, 90, 10)] * 2, (200, 90, 10)),
        ("bgr8", [(10, 90, 200)] * 2, (200, 90, 10)),
        ("rgba8", [(200, 90, 10, 0)] * 2, (200, 90, 10)),
        ("bgra8", [(10, 90, 200, 0)] * 2, (200, 90, 10)),
        ("mono8", [(7,)] * 2, (7, 7, 7)),
        ("yuv422", [(85, 76), (255, 76)], (254, 0, 0)),
        ("yuv422_yuy2", [(76, 85), (76, 255)], (254, 0, 0)),
    ],
)
def test_colour_comes_out_as_rgb(encoding, pixels, rgb):
    decoded = decode_color(image(np.array([pixels], np.uint8), encoding, padding=2))
    assert decoded[0, 1].tolist() == pytest.approx(rgb, abs=1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"encoding": "rgb8"}, "'rgb8' is not one of 16UC1"),
        ({"data": b"123"}, "3 bytes .* too few"),
        ({"step": 2}, "rows of 2"),
        ({"width": 0}, "empty"),
        ({"height": 10**6}, "over 4096"),
    ],
)
def test_a_malformed_image_is_refused(changes, message):
    good = image(np.ones((2, 2), "u2"), "16UC1")
    with pytest.raises(Refusal, match=message):
        decode_depth(SimpleNamespace(**vars(good) | changes))
