import numpy as np
import pytest

from live import operating
from xnavdp.errors import Refusal
from xnavdp.geometry import rigid
from xnavdp.perception.frames import FrameTree
from xnavdp.ros import messages
from xnavdp.ros.node import OK
from xnavdp.ros.rgbd import RgbdFeed
from xnavdp.ros.stack_node import StackNode


class Host(StackNode):
    def health(self):
        return OK, ""


def test_only_fresh_aligned_pairs_make_a_view():
    with operating() as operator:
        operator.spinner.add_node(host := Host("host"))
        frames, mount = FrameTree(), rigid((0.1, 0, 0.5))
        frames.set("base_link", "rgb", mount)
        frames.set("rgb", "infrared", rigid((0.015, 0, 0)))
        feed = RgbdFeed(host, frames)
        with pytest.raises(Refusal, match="no color image on /color"):
            feed()
        colors, depths = (
            operator.create_publisher(messages.Image, topic, 1) for topic in ("color", "depth")
        )
        operator.until(lambda: colors.get_subscription_count() and depths.get_subscription_count())

        def shown(stamp, frame="rgb", shape=(18, 32), skew=0.0, times=2):
            color, depth = np.full((9, 16, 3), 7, np.uint8), np.full(shape, 1500, "<u2")
            for _ in range(times):
                colors.publish(messages.image_message(messages.header(stamp, "rgb"), color, "rgb8"))
                late = messages.header(stamp + skew, frame)
                depths.publish(messages.image_message(late, depth, "16UC1"))
                operator.pause(0.15)
            return feed()

        view = shown(10.0, skew=0.03)
        assert (view.stamp, view.mount.tolist()) == (10.0, mount.tolist())
        assert [image.max() for image in view.images()] == [7, pytest.approx(1.5)]
        with pytest.raises(Refusal, match="no new colour and depth"):
            shown(10.0, times=8)
        with pytest.raises(Refusal, match="depth in 'infrared'; this policy needs depth aligned"):
            shown(11.0, frame="infrared")
        with pytest.raises(Refusal, match="colour is 16x9 and depth 32x24"):
            shown(12.0, shape=(24, 32))
