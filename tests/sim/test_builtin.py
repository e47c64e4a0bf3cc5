import math

import numpy as np
import pytest

from worlds import START, ahead, hall, spawned
from xnavdp.geometry import STILL, Velocity, rigid
from xnavdp.perception.camera import Intrinsics
from xnavdp.robots.description import Camera, load_robot
from xnavdp.sim import raycast, stereo
from xnavdp.sim.interface import Spawn
from xnavdp.sim.motion import DeadReckoning, respond
from xnavdp.sim.scene import Material, Walk

LENS = Intrinsics(101, 101, 50.0, 50.0, 50.0, 50.0)


def exact_depth(scene, tilt=0.0, people=()):
    mount = Camera(position=(0, 0, 1.0), tilt_deg=tilt, fov_deg=90).mount
    camera = rigid((START.x, START.y, 0)) @ mount
    return raycast.cast(scene, np.reshape(people, (-1, 2)).astype(float), camera, LENS)[0]


def test_depth_is_along_the_optical_axis_and_left_is_left():
    scene = hall()
    scene.add_slab(ahead(3.05, 2.5), 0.1, 5.0)
    depth = exact_depth(scene)
    assert depth[50, 10:48] == pytest.approx(3.0, abs=1e-3)
    assert depth[50, 55] == 0  # the far wall is out of range
    assert depth[100, 50] == pytest.approx(1.0)  # the floor, 45 degrees down from 1 m
    assert exact_depth(hall(), tilt=30)[50, 50] == pytest.approx(2.0)


def test_rays_pass_over_boxes_under_shelves_into_pits_and_stop_at_people():
    scene = hall()
    scene.add_slab(ahead(1.0), 0.4, 1.0, top=0.5)
    scene.add_slab(ahead(2.0), 0.4, 1.0, top=1.5, bottom=1.2)
    scene.add_pit(ahead(4.0), 3.0, 1.0, depth=0.25)
    column = exact_depth(scene, people=[ahead(6.0).xy])[:, 50]
    assert column[75] == pytest.approx(1.0, abs=1e-3)  # the box's top
    assert column[45] == pytest.approx(2.0, abs=1e-3)  # the shelf's underside
    assert column[65] == pytest.approx(1.25 / 0.3, abs=1e-3)  # the pit's bottom
    assert column[50] == pytest.approx(6.0 - 0.22)


def test_noise_grows_with_the_square_of_range_and_near_things_are_holes():
    def spoilt(metres):
        depth = np.full((200, 160), metres, np.float32)
        return stereo.spoil(
            depth,
            80.0,
            Camera(position=(0, 0, 1), tilt_deg=0, fov_deg=90),
            np.random.default_rng(0),
        )

    assert [spoilt(z)[spoilt(z) > 0].std() for z in (1, 4)] == pytest.approx([0.0035, 0.056], 0.1)
    assert (spoilt(1.0) == 0).mean() == pytest.approx(0.02, abs=0.01)
    assert not spoilt(0.15).any()


def test_a_depthless_surface_shows_in_colour_only(dingo):
    scene = hall()
    scene.add_slab(ahead(2.0), 0.1, 4.0, material=Material.DEPTHLESS)
    (frame,) = spawned(dingo, scene)[0].render(160, color=True)
    assert not frame.depth[:40, 40:120].any()
    assert frame.color[20, 80].max() < 50 < frame.color[85, 80].min()


def test_the_base_has_a_dead_band_a_lag_and_an_acceleration_limit():
    go2 = load_robot("go2")
    assert respond(go2, STILL, Velocity(0.09, 0), 1.0) == STILL
    assert respond(go2, STILL, Velocity(0.2, 0), 0.16).forward == pytest.approx(
        0.2 * (1 - 1 / math.e)
    )
    assert respond(go2, STILL, Velocity(5, 0), 0.1).forward == pytest.approx(0.15)


def test_robots_in_a_batch_touch_by_their_own_height():
    scene = hall()
    scene.add_slab(ahead(2.0), 0.4, 2.0, top=0.9, bottom=0.6)
    simulator, _ = spawned(load_robot("dingo"), scene)
    simulator.reset(1, Spawn(load_robot("go2"), scene, START, 0))
    dingo, go2 = simulator.step([Velocity(0.5, 0)] * 2, 8.0)
    assert (dingo.touching, go2.touching) == (True, False)
    assert dingo.pose.x == pytest.approx(START.x + 1.8 - 0.551 / 2, abs=0.03)
    assert go2.pose.x > START.x + 3.5


def test_driving_over_an_edge_is_contact(dingo):
    scene = hall()
    scene.add_pit(ahead(2.0), 1.0, 1.0, 1.0)
    assert spawned(dingo, scene)[0].step([Velocity(0.5, 0)], 5.0)[0].touching


def test_people_walk_but_never_into_a_standing_robot(dingo):
    scene = hall()
    scene.walks.append(Walk(ahead(4.0).xy, ahead(-1.0).xy, 0.8))
    simulator, _ = spawned(dingo, scene)
    states = [simulator.step([STILL], 0.5)[0] for _ in range(60)]
    assert not any(state.touching for state in states)
    assert np.ptp([state.people[0, 0] for state in states]) > 2.5


def test_odometry_drifts_by_about_the_stated_share():
    def error(seed):
        odometer = DeadReckoning(0.003, np.random.default_rng(seed))
        for _ in range(100):
            odometer.advance(0.1, 0.0)
        return odometer.pose.xy - (10, 0)

    assert np.std([error(seed) for seed in range(200)], axis=0) == pytest.approx([0.03, 0.031], 0.2)


def test_a_gait_sways_the_body_and_odometry_reports_it():
    simulator, _ = spawned(load_robot("g1"), hall())
    rolls = [simulator.step([Velocity(0.5, 0)], 0.05)[0].odometry.roll for _ in range(80)]
    assert math.degrees(max(rolls)) == pytest.approx(3.6, abs=0.4)
