import math

import numpy as np
import pytest

from worlds import ahead, hall, spawned
from xnavdp.geometry import Pose, rigid
from xnavdp.perception.clocks import CameraClock
from xnavdp.perception.frames import FrameTree
from xnavdp.perception.odometry import Odometry, OdometryHistory
from xnavdp.perception.pipeline import DepthFrame, Perception


@pytest.fixture
def frame(dingo):
    """Captured at t = 1.1 s, of a post 2 m ahead."""
    scene = hall()
    scene.add_slab(ahead(2.1), 0.2, 0.2)
    (seen,) = spawned(dingo, scene)[0].render(160)
    return DepthFrame(1.1, seen.depth, seen.intrinsics, dingo.camera.mount)


def test_a_frame_waits_for_odometry_and_gets_the_pose_at_its_capture(dingo, frame):
    perception = Perception(dingo)
    perception.add_odometry(Odometry(1.0, Pose(0, 0, 0.2)))
    assert perception.add_depth(frame) is None
    x, y = perception.add_odometry(Odometry(1.2, Pose(0, 0, 0.6))).blocked_points.mean(axis=0)
    assert math.atan2(y, x) == pytest.approx(0.4, abs=0.02)


def test_clocks_that_disagree_are_named(dingo, frame):
    perception = Perception(dingo)
    perception.add_odometry(Odometry(61.1, Pose()))
    assert perception.add_depth(frame) is None
    assert "-60.0 s from odometry's" in perception.fault


def test_an_image_of_holes_is_not_fresh_depth(dingo, frame):
    perception = Perception(dingo)
    perception.add_odometry(Odometry(1.1, Pose()))
    assert perception.add_depth(frame._replace(depth=0 * frame.depth)) is None
    assert perception.fault == "the depth image is all holes"


def test_a_jump_in_odometry_wipes_the_memory(dingo, frame):
    perception = Perception(dingo)
    perception.add_odometry(Odometry(1.1, Pose()))
    perception.add_depth(frame)
    perception.add_odometry(Odometry(1.2, Pose(0, 3, 0)))
    assert perception.add_depth(frame._replace(stamp=1.2)).blocked_points[:, 1].min() > 2.5


def test_heading_is_interpolated_the_short_way_round():
    history = OdometryHistory()
    history.add(Odometry(0.0, Pose(0, 0, 3.0)))
    history.add(Odometry(0.4, Pose(0.4, 0, -3.0)))
    assert history.at(0.1).pose == pytest.approx((0.1, 0, 3.0708), abs=1e-4)
    assert history.at(-0.1) is None


def test_frames_are_joined_through_a_common_ancestor():
    tree = FrameTree()
    tree.set("map", "odom", rigid((1, 0, 0), yaw=math.pi / 2))
    tree.set("/map", "dock", rigid((1, 2, 0)))
    tree.set("loop", "back", np.eye(4))
    tree.set("back", "loop", np.eye(4))
    assert tree.lookup("odom", "dock")[:3, 3] == pytest.approx([2, 0, 0])
    assert tree.lookup("odom", "dock", avoiding="map") is None
    assert tree.lookup("odom", "loop") is None


def test_a_backlog_that_grows_is_never_taken_for_another_clock():
    def offset(lags):
        clock = CameraClock()
        for tick, lag in enumerate(lags):
            clock.note_frame(1000 + tick - lag)
            clock.note_odometry(1000 + tick)
        return clock.offset

    assert offset(np.arange(0, 60, 0.5)) == 0
    assert offset([0, 0, 0, 30]) == 0, "one stale frame after an outage"
    assert offset([0, 0, 300, 300.02, 300.4]) == pytest.approx(300.02 - 0.05)


def test_holes_are_no_fault_while_a_known_wall_fills_the_view(dingo):
    scene, perception = hall(), Perception(dingo)
    scene.add_slab(ahead(0.85), 0.1, 4.0)
    (seen,) = spawned(dingo, scene)[0].render(160)

    def add(stamp, yaw, depth):
        perception.add_odometry(Odometry(stamp, Pose(0, 0, yaw)))
        return perception.add_depth(DepthFrame(stamp, depth, seen.intrinsics, dingo.camera.mount))

    assert add(1.0, 0.0, seen.depth) and add(1.1, 0.0, 0 * seen.depth)
    assert add(1.5, 1.0, 0 * seen.depth) is None, "turned away"
    assert add(9.1, 0.0, 0 * seen.depth) is None, "for too long"
