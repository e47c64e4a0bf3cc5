"""Pairs colour with depth that is aligned to it, for a policy that sees pictures."""

import math
from collections import deque
from itertools import product

import numpy as np
from sensor_msgs.msg import Image

from xnavdp.errors import Refusal
from xnavdp.latest import Latest
from xnavdp.perception.compressed import as_raw
from xnavdp.perception.frames import FrameTree
from xnavdp.perception.images import RawImage, decode_color, decode_depth
from xnavdp.planning.sight import View
from xnavdp.ros.readers import seconds
from xnavdp.ros.stack_node import StackNode

MAX_SKEW, MAX_AGE = 0.1, 1.0

_REMEDY = "this policy needs depth aligned to colour, such as aligned_depth_to_color/image_raw"


class RgbdFeed:
    """A `Camera`. It subscribes when first asked, so that other policies never pay for images."""

    def __init__(self, node: StackNode, frames: FrameTree) -> None:
        self._node, self._frames = node, frames
        self._recent: dict[str, deque[Image]] = {}
        self._heard: dict[str, Latest[bool]] = {}
        self._pair: Latest[tuple[Image, Image]] = Latest(MAX_AGE)
        self._paired_stamp = math.nan

    def __call__(self) -> View:
        node = self._node
        for topic in ("color", "depth"):
            if topic not in self._recent:
                self._follow(topic)
        if (pair := self._pair.get(node.now())) is None:
            for topic, heard in self._heard.items():
                if not heard.get(node.now()):
                    raise Refusal(f"no {topic} image on {node.resolve_topic_name(topic)}")
            raise Refusal(f"no new colour and depth images stamped within {MAX_SKEW:g} s")
        color, depth = map(as_raw, pair)
        frames = [image.header.frame_id for image in pair]
        self._check_aligned(frames, color, depth)
        mount = self._frames.lookup(node.base_frame, frames[0])
        return View(
            seconds(pair[0].header.stamp),
            node.robot.camera.mount if mount is None else mount,
            lambda: (decode_color(color), decode_depth(depth)),
        )

    def _follow(self, topic: str) -> None:
        self._recent[topic], self._heard[topic] = deque(maxlen=4), Latest(MAX_AGE)

        def receive(image: Image) -> None:
            self._node.stamp_if_unstamped(image.header)
            self._recent[topic].appendleft(image)
            self._heard[topic].set(True, self._node.now())
            self._pair_newest()

        self._node.subscribe_as_published(Image, topic, receive)

    def _pair_newest(self) -> None:
        for color, depth in product(self._recent["color"], self._recent["depth"]):
            stamp = seconds(color.header.stamp)
            if abs(stamp - seconds(depth.header.stamp)) < MAX_SKEW - 1e-6:
                # A frozen camera's repeats must not pass for new pictures.
                if stamp != self._paired_stamp:
                    self._pair.set((color, depth), self._node.now())
                self._paired_stamp = stamp
                return

    def _check_aligned(self, frames: list[str], color: RawImage, depth: RawImage) -> None:
        between = self._frames.lookup(*frames)
        if between is None or not np.allclose(between, np.eye(4), atol=1e-3):
            raise Refusal(f"colour is in frame '{frames[0]}' and depth in '{frames[1]}'; {_REMEDY}")
        if not math.isclose(color.width * depth.height, depth.width * color.height, rel_tol=0.02):
            sizes = [f"{image.width}x{image.height}" for image in (color, depth)]
            raise Refusal(f"colour is {sizes[0]} and depth {sizes[1]}; {_REMEDY}")
