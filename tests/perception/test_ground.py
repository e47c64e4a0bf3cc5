"""Ramps, crouching, the robot's own body and odd mounts, on exactly computed images."""

import math

import numpy as np
import pytest

from worlds import window
from xnavdp.errors import Refusal
from xnavdp.geometry import Pose, rigid
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.coverage import check_coverage
from xnavdp.perception.grid import BLANK, DROP, FREE, OBSTACLE
from xnavdp.perception.memory import LocalMemory
from xnavdp.perception.odometry import Odometry
from xnavdp.perception.pipeline import DepthFrame
from xnavdp.robots.description import Camera, load_robot

SLOPE = math.tan(math.radians(5))


def picture(robot, terrain, base):
    """Marches each ray to the height field `terrain(x, y)`."""
    lens, camera = Intrinsics.of(robot.camera, 160), base @ robot.camera.mount
    rows, columns = np.indices((lens.height, lens.width))
    rays = np.stack([(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, 1 + 0 * rows], -1)
    rays = rays @ camera[:3, :3].T

    def is_under(depth):
        x, y, z = np.moveaxis(camera[:3, 3] + depth[..., None] * rays, -1, 0)
        return z < terrain(x, y)

    depth = np.zeros(rows.shape)
    for reach in np.arange(6.0, 0.1, -0.06):
        depth[is_under(np.full(rows.shape, reach))] = reach
    for step in (0.03, 0.015, 0.008, 0.004, 0.002):
        depth -= step * (is_under(depth - step) & (depth > 0))
    return depth, lens


def remember(robot, terrain, x=0.0, sink=0.0, memory=None):
    """Wheels and four legs lean with the ground; a humanoid stays upright."""
    level, slope = terrain(x, 0.0), (terrain(x + 0.2, 0.0) - terrain(x - 0.2, 0.0)) / 0.4
    pitch = 0.0 if robot.embodiment == "humanoid" else -math.atan(slope)
    depth, lens = picture(robot, terrain, rigid((x, 0, level + robot.base_height - sink), 0, pitch))
    memory = memory or LocalMemory(robot)
    for _ in range(4):
        grid = memory.update(depth, lens, robot.camera.mount, Odometry(0, Pose(x), pitch=pitch))
    return grid


def ramp(slope, box=0.0):
    def terrain(x, y):
        return slope * np.clip(x - 2, 0, 3) + box * ((abs(x - 3.5) < 0.2) & (abs(y) < 0.3))

    return terrain


@pytest.mark.parametrize("slope", [SLOPE, -SLOPE], ids=["up", "down"])
@pytest.mark.parametrize("name", ["dingo", "go2", "g1"])
def test_a_5_degree_ramp_is_floor_from_before_it_on_it_and_at_its_end(name, slope):
    robot = load_robot(name)
    for x in (0.0, 1.2, 1.7, 3.0, 4.4):
        grid = remember(robot, ramp(slope), x)
        assert grid.cells.max() < BLANK, x
        assert (window(grid, (x + 1.6, x + 2.5), (-0.5, 0.5)) == FREE).all(), x


@pytest.mark.parametrize("slope", [SLOPE, -SLOPE], ids=["up", "down"])
def test_a_low_box_on_a_ramp_is_seen_and_remembered_under_the_view(dingo, slope):
    memory = LocalMemory(dingo)
    for x in (1.5, 2.3, 2.6, 2.9):
        grid = remember(dingo, ramp(slope, box=0.12), x, memory=memory)
        assert (window(grid, (3.25, 3.4), (-0.25, 0.25)) == OBSTACLE).any(axis=1).all(), x


@pytest.mark.parametrize(
    ("terrain", "value"),
    [
        (lambda x, y: 0.1 * (x > 1.8), OBSTACLE),
        (lambda x, y: -0.17 * (x > 1.8), DROP),
        (lambda x, y: math.tan(math.radians(20)) * np.maximum(x - 1.8, 0), OBSTACLE),
        (lambda x, y: 0.1 * (x > 0.6), OBSTACLE),
    ],
    ids=["kerb", "stair", "bank", "platform that begins under the view"],
)
def test_steps_and_steep_slopes_still_bar_the_way(dingo, terrain, value):
    assert (window(remember(dingo, terrain), (0.6, 2.4), (-0.5, 0.5)) == value).any(axis=1).all()


def test_a_crouching_quadruped_does_not_take_the_floor_for_an_obstacle():
    assert remember(load_robot("go2"), ramp(0.0), sink=0.06).cells.max() == FREE


def test_the_robots_own_deck_is_no_obstacle_and_leaves_no_trail(dingo):
    camera = Camera(position=(-0.27, 0, 0.625), tilt_deg=35, fov_deg=100)
    robot = dingo.model_copy(update={"camera": camera})

    def terrain(x, y):
        return 0.2 * ((abs(x) < 0.28) & (abs(y) < 0.26)) + 0.3 * (np.hypot(x - 1, y) < 0.1)

    depth, lens = picture(robot, terrain, rigid((0, 0, robot.base_height)))
    grid = LocalMemory(robot).update(depth, lens, camera.mount, Odometry(0, Pose()))
    assert len(grid.blocked_points) and np.abs(grid.blocked_points - (1, 0)).max() < 0.15


def test_an_upside_down_camera_gives_the_upright_frame(dingo):
    lens, depth = Intrinsics(4, 3, 2, 2, 1.0, 0.5), np.arange(12.0).reshape(3, 4)
    turned = dingo.camera.mount @ rigid((0, 0, 0), yaw=math.pi)
    frame = DepthFrame(0.0, depth, lens, turned).upright()
    assert frame.mount == pytest.approx(dingo.camera.mount)
    assert (frame.depth[0, 0], frame.intrinsics.cx, frame.intrinsics.cy) == (11, 2.0, 1.5)


@pytest.mark.parametrize(
    ("height", "tilt", "fov", "says"),
    [
        (1.2, 5, 87, "sees the floor only from 1.84 m"),
        (1.25, 47.6, 69, "sees the floor only out to 2.51 m"),
        (0.1, 5, 87, "has a height of 0.1 m; the policy knows 0.25 to 1.3 m"),
        (0.5, 10, 125, "has a field of view of 125°"),
        (0.25, 20, 69, "sees nothing above 0.29 m, so a robot 0.68 m tall would hit"),
        (0.5, -30, 87, "sees no floor"),
    ],
)
def test_a_mount_that_will_not_do_is_refused_with_the_cause(dingo, height, tilt, fov, says):
    camera = Camera(position=(0, 0, height), tilt_deg=tilt, fov_deg=fov)
    with pytest.raises(Refusal, match=says):
        check_coverage(
            camera.mount, dingo.model_copy(update={"base_height": 0.0}), Intrinsics.of(camera, 640)
        )
