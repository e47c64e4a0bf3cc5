"""Pairs each depth frame with the pose at its capture, and adds it to the memory."""

from collections import deque
from typing import NamedTuple

import numpy as np

from xnavdp.errors import Refusal
from xnavdp.geometry import Array, Pose, rigid
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.clocks import CameraClock
from xnavdp.perception.grid import Grid
from xnavdp.perception.memory import LocalMemory
from xnavdp.perception.odometry import Odometry, OdometryHistory, jumped
from xnavdp.robots.description import Robot

MIN_VALID_SHARE = 0.01
MAX_EXCUSED_BLINDNESS = 8.0


class DepthFrame(NamedTuple):
    stamp: float
    depth: Array  # metres along the optical axis; 0 is a hole
    intrinsics: Intrinsics
    mount: Array  # the optical frame in the base frame

    def upright(self) -> "DepthFrame":
        """Cameras are often mounted upside down, and the memory reads images from the floor up."""
        if self.mount[2, 1] <= 0:
            return self
        mount = self.mount @ rigid((0, 0, 0), yaw=np.pi)
        return DepthFrame(self.stamp, self.depth[::-1, ::-1], self.intrinsics.half_turned(), mount)


class Perception:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._memory = LocalMemory(robot)
        self._history = OdometryHistory()
        self._waiting: deque[DepthFrame] = deque(maxlen=8)
        self._saw_at = -np.inf
        self.clock, self.fault = CameraClock(), ""

    def warm_up(self) -> None:
        """Compile or load the kernels now, not while the robot moves."""
        camera = self._robot.camera
        lens = Intrinsics.of(camera, 16)
        depth = np.ones((lens.height, lens.width))
        LocalMemory(self._robot).update(depth, lens, camera.mount, Odometry(0.0, Pose()))

    def forget(self) -> None:
        self._memory.clear()
        self._waiting.clear()

    def add_odometry(self, reading: Odometry) -> Grid | None:
        """The memory, if a frame was waiting for this reading."""
        if jumped(self._history.latest, reading):
            self.forget()
            self._history = OdometryHistory()
        self._history.add(reading)
        self.clock.note_odometry(reading.stamp)
        return self._absorb()

    def add_depth(self, frame: DepthFrame) -> Grid | None:
        """The memory, unless the frame is unusable or must wait for odometry."""
        if self._is_blind(frame):
            self.fault = "the depth image is all holes"
            return None
        self.clock.note_frame(frame.stamp)
        frame = frame.upright()._replace(stamp=frame.stamp + self.clock.offset)
        while self._waiting and self._waiting[-1].stamp > frame.stamp:
            self._waiting.pop()
        if len(self._waiting) == self._waiting.maxlen:
            self._explain_unpaired(frame)
        self._waiting.append(frame)
        return self._absorb()

    def _is_blind(self, frame: DepthFrame) -> bool:
        """Face to face with a blank wall that it knows of, the robot must be able to turn away."""
        sample, latest = frame.depth[::4, ::4], self._history.latest
        if np.count_nonzero(sample) >= MIN_VALID_SHARE * sample.size:
            self._saw_at = frame.stamp
            return False
        if not 0 <= frame.stamp - self._saw_at < MAX_EXCUSED_BLINDNESS:
            return True
        return not (latest and self._memory.explains_blindness(*frame[2:], latest))

    def _absorb(self) -> Grid | None:
        latest, frame = self._history.latest, None
        while latest and self._waiting and self._waiting[0].stamp <= latest.stamp:
            frame = self._waiting.popleft()
        if frame is None:
            return None
        odometry = self._history.at(frame.stamp)
        if odometry is None:
            self._explain_unpaired(frame)
            return None
        try:
            self.fault = ""
            return self._memory.update(frame.depth, frame.intrinsics, frame.mount, odometry)
        except Refusal as refusal:
            self.fault = str(refusal)
            return None

    def _explain_unpaired(self, frame: DepthFrame) -> None:
        latest = self._history.latest
        self.fault = "no odometry for the moment of the depth image"
        if latest:
            self.fault += f": its stamp is {frame.stamp - latest.stamp:+.1f} s from odometry's"
