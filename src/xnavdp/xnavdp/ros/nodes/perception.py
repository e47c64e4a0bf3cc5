"""Camera and odometry in; the local memory out."""

import math
import sys

from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import CameraInfo, Image

from xnavdp.errors import Refusal
from xnavdp.geometry import Array
from xnavdp.latest import Latest
from xnavdp.perception.compressed import as_raw
from xnavdp.perception.coverage import check_coverage, check_optical
from xnavdp.perception.grid import Grid
from xnavdp.perception.images import decode_color, decode_depth
from xnavdp.perception.pipeline import DepthFrame, Perception
from xnavdp.perception.preview import preview
from xnavdp.ros import messages, readers
from xnavdp.ros.node import ERROR, NEWEST, OK, WARN, Health, run
from xnavdp.ros.stack_node import StackNode
from xnavdp.settings import SENSOR_TIMEOUT, PerceptionSettings

TF_PATIENCE = 2.0
PREVIEW_PERIOD = 0.2


class PerceptionNode(StackNode):
    def __init__(self) -> None:
        super().__init__("perception")
        settings = self.declare(PerceptionSettings)
        self._min_interval, self._mount_will_do = 0.9 / settings.max_rate, settings.any_mount
        self._any_mount = settings.any_mount
        self._perception = Perception(self.robot)
        self._perception.warm_up()
        self._info: CameraInfo | None = None
        self._color: Latest[Image] = Latest(1.0)
        self._depth: Latest[Array] = Latest(SENSOR_TIMEOUT)
        self._heard_depth: Latest[bool] = Latest(SENSOR_TIMEOUT)
        self._grid: Latest[Grid] = Latest(SENSOR_TIMEOUT)
        self._used_at = self._first_depth_at = math.nan
        self._mounted_by_file = self._follows_color = False
        self._fault = self._color_fault = ""

        self._memory = self.create_publisher(OccupancyGrid, "memory", NEWEST)
        self._preview = self.create_publisher(Image, "camera_preview", NEWEST)
        self._frames = self.follow_tf()
        self.follow_odometry(
            lambda reading: self._publish(self._perception.add_odometry(reading)), 20
        )
        self.subscribe_as_published(CameraInfo, "camera_info", self._on_info)
        self.subscribe_as_published(Image, "depth", self._on_depth)
        self.every(PREVIEW_PERIOD, self._publish_preview)

    def health(self) -> Health:
        if not self._heard_depth.get(self.now()):
            return ERROR, f"no depth image on {self.resolve_topic_name('depth')}"
        if self._grid.get(self.now()) is None:
            waiting = f"no odometry on {self.resolve_topic_name('odom')}"
            return ERROR, self._fault or self.odometry_fault or self._perception.fault or waiting
        if self._mounted_by_file:
            return WARN, "tf does not place the camera; using the mount in the robot's file"
        if offset := self._perception.clock.offset:
            apart = f"the camera's clock is {-offset:+.0f} s from odometry's"
            return WARN, f"{apart}; pairing them as they arrive"
        return (WARN, self._color_fault) if self._color_fault else (OK, "seeing")

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _on_depth(self, image: Image) -> None:
        self._heard_depth.set(True, self.now())
        self.stamp_if_unstamped(image.header)
        stamp = readers.seconds(image.header.stamp)
        # This also drops a frozen camera's repeats, which must not pass for fresh depth.
        if 0 <= stamp - self._used_at < self._min_interval:
            self._fault = self._fault or "the depth image's stamp does not advance"
            return
        self._used_at = stamp
        try:
            if self._info is None:
                raise Refusal(f"no camera_info on {self.resolve_topic_name('camera_info')}")
            raw = as_raw(image)
            intrinsics = readers.read_intrinsics(self._info, raw)
            frame = DepthFrame(stamp, decode_depth(raw), intrinsics, self._mount(image)).upright()
            if not self._mount_will_do:
                check_coverage(frame.mount, self.robot, frame.intrinsics)
                self._mount_will_do = True  # a head that nods must not keep stopping the robot
        except Refusal as refusal:
            self._fault = str(refusal)
            return
        self._fault = ""
        self._depth.set(frame.depth, self.now())
        self._publish(self._perception.add_depth(frame))

    def _mount(self, image: Image) -> Array:
        frame = image.header.frame_id
        mount = self._frames.lookup(self.base_frame, frame)
        if mount is None:
            if math.isnan(self._first_depth_at):
                self._first_depth_at = self.now()
            if 0 <= self.now() - self._first_depth_at < TF_PATIENCE:
                raise Refusal(f"waiting for tf from '{self.base_frame}' to '{frame}'")
            self._mounted_by_file = True
            return self.robot.camera.mount
        check_optical(mount, frame)
        if self._mounted_by_file:
            self._mounted_by_file, self._mount_will_do = False, self._any_mount
            self._perception.forget()
        return mount

    def _publish(self, grid: Grid | None) -> None:
        if grid:
            self._grid.set(grid, self.now())
            self._memory.publish(messages.grid_message(grid, self.odom_frame))

    def _publish_preview(self) -> None:
        """The compact policy needs no colour, so it is received only once someone watches."""
        depth, image = self._depth.get(self.now()), self._color.get(self.now())
        if depth is None or not self._preview.get_subscription_count():
            return
        if not self._follows_color:
            self._follows_color = True
            self.subscribe_as_published(
                Image, "color", lambda new: self._color.set(new, self.now())
            )
        try:
            color, self._color_fault = decode_color(as_raw(image)) if image else None, ""
        except Refusal as refusal:
            color, self._color_fault = None, str(refusal)
        stamped = messages.header(self._used_at, self.base_frame)
        self._preview.publish(messages.image_message(stamped, preview(depth, color), "rgb8"))


def main() -> int:
    return run(PerceptionNode)


if __name__ == "__main__":
    sys.exit(main())
