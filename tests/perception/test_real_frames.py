"""Frames from real cameras, with each mount measured from the floor in view."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from xnavdp.doctor.floor import find_floor
from xnavdp.geometry import Pose, rigid
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.grid import BLANK, CELL, FREE, OBSTACLE
from xnavdp.perception.images import decode_depth
from xnavdp.perception.memory import LocalMemory
from xnavdp.perception.odometry import Odometry
from xnavdp.ros.messages import header, image_message

OPTICAL = rigid((0, 0, 0), roll=-np.pi / 2, yaw=-np.pi / 2)


def cells_by_pixel(path, robot):
    """What the memory holds under each pixel within 4 m; masked elsewhere."""
    camera = json.loads((path.parent / "camera.json").read_text())
    lens = Intrinsics(*(camera[name] for name in Intrinsics._fields))
    depth = decode_depth(image_message(header(0, ""), np.array(Image.open(path), "<u2"), "16UC1"))
    height, tilt, roll = find_floor(depth, lens, np.array([0, -1, 0]))
    mount = rigid((0.29, 0, height - robot.base_height), roll, tilt) @ OPTICAL
    memory = LocalMemory(robot)
    for _ in range(4):
        grid = memory.update(depth, lens, mount, Odometry(0.0, Pose()))
    rows, columns = np.indices(depth.shape)
    rays = np.stack([(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, 1 + 0 * rows], -1)
    points = (rays * depth[..., None]) @ mount[:2, :3].T + mount[:2, 3]
    x, y = np.clip((points - grid.origin) // CELL, 0, 399).astype(int).T
    return np.ma.masked_where((depth == 0) | (depth > 4), grid.cells[y, x].T)


def test_a_polished_corridor_is_free_where_its_authors_labelled_it_drivable(outside_data, dingo):
    folder = outside_data / "rgbd/d415_corridor"
    cells, label = (
        cells_by_pixel(folder / "depth.png", dingo),
        np.array(Image.open(folder / "label.png")),
    )
    # Floor at the foot of a wall shares that wall's cell.
    open_floor = ndimage.distance_transform_edt(label == 1) > 70
    drivable, bottle = cells[open_floor].compressed(), cells[label == 2].compressed()
    assert (drivable == FREE).mean() > 0.98 and (drivable >= BLANK).mean() < 0.01
    assert (bottle == OBSTACLE).mean() > 0.5


@pytest.mark.parametrize(
    ("frame", "floor", "legs"),
    [
        (4, np.s_[380:460, 230:460], [(305, 312), (305, 382), (285, 437)]),
        (5, np.s_[410:460, 250:520], [(305, 350), (305, 422), (280, 485)]),
    ],
)
def test_a_carpet_is_free_and_a_chairs_legs_are_not(outside_data, dingo, frame, floor, legs):
    cells = cells_by_pixel(outside_data / f"rgbd/kinect_home/depth_{frame}.pgm", dingo)
    assert cells[floor].max() == FREE
    for row, column in legs:
        assert cells[row - 4 : row + 4, column - 4 : column + 4].max() == OBSTACLE
