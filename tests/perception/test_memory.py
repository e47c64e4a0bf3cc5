import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from worlds import ahead, hall, spawned, window
from xnavdp.errors import Refusal
from xnavdp.geometry import Pose, Velocity, rigid
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.grid import BLANK, DROP, FREE, HIDDEN, OBSTACLE, UNSEEN
from xnavdp.perception.memory import LocalMemory
from xnavdp.perception.odometry import Odometry
from xnavdp.robots.description import load_robot
from xnavdp.sim.scene import Material
from xnavdp.training.bodies import random_robot


def look(robot, scene, memory=None, command=(0, 0), frames=5, width=160):
    memory = memory or LocalMemory(robot)
    simulator, _ = spawned(robot, scene)
    for _ in range(frames):
        (state,) = simulator.step([Velocity(*command)], 0.1)
        (frame,) = simulator.render(width)
        grid = memory.update(frame.depth, frame.intrinsics, robot.camera.mount, state.odometry)
    return grid


def hall_with(*size, at=(2.0, 0.0), **slab):
    scene = hall()
    scene.add_slab(ahead(*at), *size, **slab)
    return scene


@pytest.mark.parametrize("width", [160, 640])
def test_a_box_is_placed_where_it_stands_and_hides_what_is_behind(dingo, width):
    grid = look(dingo, hall_with(0.4, 0.4, at=(2.2, 0.6), top=1.0), width=width)
    assert np.abs(grid.blocked_points - (2.2, 0.6)).max() < 0.3
    assert (window(grid, (1.95, 2.05), (0.45, 0.75)) == OBSTACLE).any(axis=1).all()
    assert (window(grid, (1.2, 3.5), (-0.5, 0.2)) == FREE).all()
    assert (window(grid, (2.8, 3.0), (0.7, 0.9)) == HIDDEN).all()
    assert (window(grid, (4.0, 4.2), (1.1, 1.3)) == UNSEEN).all()
    assert (window(grid, (0.4, 0.9), (-0.2, 0.2)) == UNSEEN).all()  # under the view
    assert (window(grid, (-0.2, 0.2), (-0.2, 0.2)) == FREE).all()  # under the robot


@example(299)  # the nearest floor is closer than the camera's minimum range
@given(st.integers(0, 1000))
def test_bare_floor_is_no_obstacle_for_any_mount_or_gait(seed):
    grid = look(random_robot(np.random.default_rng(seed)), hall(), command=(0.5, 0))
    assert (window(grid, (-1, 4), (-3, 3)) <= FREE).all()
    assert (grid.cells == FREE).sum() > 300


def test_an_overhang_blocks_only_the_robots_it_would_hit(dingo):
    scene = hall_with(0.4, 2.0, top=0.9, bottom=0.62)
    assert len(look(dingo, scene).blocked_points) > 30
    assert len(look(load_robot("go2"), scene).blocked_points) == 0


def test_low_boxes_and_thin_legs_are_seen(dingo):
    assert len(look(dingo, hall_with(0.3, 0.3, top=0.1)).blocked_points) >= 5
    assert len(look(dingo, hall_with(0.05, 0.05, top=0.7)).blocked_points) >= 1


def test_a_stairwell_is_a_drop_from_its_near_edge(dingo):
    scene = hall()
    scene.add_pit(ahead(2.5), 2.0, 2.0, depth=0.2)
    grid = look(dingo, scene)
    assert (window(grid, (1.6, 2.2), (-0.8, 0.8)) == DROP).all()
    assert grid.blocked_points[:, 0].min() == pytest.approx(1.5, abs=0.08)


@pytest.mark.parametrize("distance", [0.8, 2.0])
def test_a_wall_that_returns_no_depth_is_never_free_and_bars_the_way(dingo, distance):
    grid = look(dingo, hall_with(0.1, 0.8, at=(distance, 0), material=Material.DEPTHLESS))
    assert FREE not in window(grid, (distance, distance + 2), (-0.3, 0.3))
    assert (window(grid, (0.3, distance + 0.1), (-0.3, 0.3)) == BLANK).any(axis=1).all()


def test_an_obstacle_is_forgotten_only_when_it_is_seen_through(dingo):
    memory = LocalMemory(dingo)
    seen = len(look(dingo, hall_with(0.4, 0.4, top=1.0), memory).blocked_points)
    lens = Intrinsics.of(dingo.camera, 160)
    holes = np.zeros((lens.height, lens.width))
    for _ in range(10):
        grid = memory.update(holes, lens, dingo.camera.mount, Odometry(0.0, Pose()))
    assert (grid.cells == OBSTACLE).sum() == seen > 0
    assert OBSTACLE not in window(look(dingo, hall(), memory), (0, 4), (-2, 2))


def test_a_low_box_is_remembered_under_the_view_and_as_the_window_moves(dingo):
    grid = look(dingo, hall_with(0.3, 0.3, at=(2, 0.5), top=0.15), command=(0.5, 0), frames=120)
    assert grid.origin[0] > -6
    assert (window(grid, (1.8, 2.2), (0.3, 0.7)) == OBSTACLE).sum() > 10


@pytest.mark.parametrize("position", [(300, 0, 0.5), (0, 0, -0.5), (np.nan, 0, 0.5)])
def test_an_impossible_mount_is_refused(dingo, position):
    lens = Intrinsics.of(dingo.camera, 16)
    with pytest.raises(Refusal, match="not above the floor and within"):
        LocalMemory(dingo).update(np.ones((9, 16)), lens, rigid(position), Odometry(0.0, Pose()))


def test_the_lane_of_someone_who_left_the_view_is_shunned_for_a_while(dingo):
    scene, memory = hall(), LocalMemory(dingo)
    simulator, _ = spawned(dingo, scene)
    lanes = []
    for tick in range(130):
        if tick in (20, 23):
            now = hall_with(0.4, 0.4, at=(2.0, 0.7), top=1.7) if tick == 20 else hall()
            vars(scene).clear()
            vars(scene).update(vars(now))
        (state,) = simulator.step([Velocity(0.5 * (tick < 55), 0)], 0.1)
        (frame,) = simulator.render(160)
        grid = memory.update(frame.depth, frame.intrinsics, dingo.camera.mount, state.odometry)
        lanes.append((window(grid, (2.5, 3.0), (0.55, 0.75)) == HIDDEN).all())
    assert (lanes[15], lanes[60], lanes[-1]) == (False, True, False)
