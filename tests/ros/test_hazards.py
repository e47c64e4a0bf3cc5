"""Through the real multi-process graph: bad sensors, bad bases and dangerous places."""

import math

import numpy as np
import pytest
import yaml
from std_msgs.msg import Bool

from staged import playing
from worlds import ahead, hall
from xnavdp.robots.description import DeadBand, load_robot
from xnavdp.sim.scene import Material


@pytest.fixture(scope="class")
def play():
    with playing() as play:
        yield play


def hall_with_post():
    scene = hall()
    scene.add_slab(ahead(1.8), 0.3, 0.3)
    return scene


def corridor(half_width=0.9):
    scene = hall()
    for side in (-1, 1):
        scene.add_slab(ahead(4.0, side * half_width), 12.0, 0.1)
    return scene


class TestDingo:
    @pytest.mark.parametrize("patch", [1, 4])
    def test_with_30_percent_of_the_image_in_holes(self, play, patch):
        rng = np.random.default_rng(0)

        def riddled(depth):
            holes = (rng.random(depth.shape) < 0.3).repeat(patch, 0).repeat(patch, 1)
            return depth * ~holes[: len(depth), : depth.shape[1]]

        play.begin(hall_with_post())
        play.stage.spoil_depth = riddled
        play.arrive(3.2)

    @pytest.mark.parametrize(
        ("stamp", "says"),
        [
            (lambda now: now + 300, "the camera's clock is -300 s from odometry's"),
            (lambda now: now - 600, "the camera's clock is +600 s from odometry's"),
            (lambda now: 0.0, "seeing"),
            (lambda now: now - 0.05 * (now % 2 > 1), "seeing"),
        ],
        ids=["ahead", "behind", "zero", "stepping back"],
    )
    def test_with_odometry_on_a_bad_clock(self, play, stamp, says):
        play.begin(hall_with_post())
        play.stage.odometry_stamp = stamp
        play.wait(1.0)
        play.arrive(3.2)
        assert play.operator.says("perception").startswith(says)

    def test_with_a_base_that_is_deaf_and_slow_though_its_file_does_not_say_so(self, play):
        sluggish = {"lag": 0.35, "dead_band": DeadBand(speed=0.1, turn_rate=0.1)}
        play.begin(hall_with_post(), play.stage.robot.model_copy(update=sluggish))
        play.arrive(3.2)
        play.arrive(3.2, 0.4)

    def test_with_plans_a_second_late(self, play):
        play.begin(hall_with_post())
        play.stage.plan_delay = 1.0
        play.arrive(3.2)

    @pytest.mark.parametrize("goal", [(2.0, 0.0), (4.0, 0.4)], ids=["behind", "beside"])
    def test_near_goals_end_within_tolerance(self, play, goal):
        play.begin(hall())
        play.arrive(4.0)
        goal = play.stage.position + np.subtract(goal, (4.0, 0.0))
        play.arrive(*goal)
        assert math.dist(play.stage.position, goal) <= 0.25

    def test_a_person_who_steps_into_view(self, play):
        play.begin(hall())
        play.send(4.5)
        play.until(lambda: play.stage.state.velocity.forward > 0.45)
        scene, (x, y) = hall(), play.stage.position
        scene.add_slab(ahead(x + 1.5, y), 0.4, 0.5, top=1.7, material=Material.PERSON)
        play.stage.rebuild(scene)
        assert np.abs(play.arrive(4.5, sent=True)[:, 1]).max() > 0.5

    def test_a_way_that_has_cleared_is_used_again(self, play):
        blocked = corridor()
        blocked.add_slab(ahead(2.0), 0.1, 1.8)
        play.begin(blocked)
        play.send(3.5)
        play.wait(3.0)
        assert play.stage.position[0] < 1.7
        play.stage.rebuild(corridor())
        play.arrive(3.5, sent=True)

    @pytest.mark.parametrize("hazard", ["stairwell", "wall without depth"])
    def test_it_does_not_drive_into_a(self, play, hazard):
        scene = corridor()
        if hazard == "stairwell":
            scene.add_pit(ahead(3.0), 2.0, 1.8, depth=1.0)
        else:
            scene.add_slab(ahead(2.05), 0.1, 1.8, material=Material.DEPTHLESS)
        play.begin(scene)
        play.send(5.0)
        play.wait(12.0)
        assert not play.stage.touched and np.max(play.stage.trail, axis=0)[0] < 1.75

    @pytest.mark.parametrize("hazard", ["stairwell", "wall without depth"])
    def test_hemmed_in_it_does_not_back_into_a(self, play, hazard):
        scene = corridor(half_width=0.6)
        scene.add_slab(ahead(0.7), 0.1, 1.2)
        if hazard == "stairwell":
            scene.add_pit(ahead(-1.15), 1.2, 1.1, depth=1.0)
        else:
            scene.add_slab(ahead(-0.6), 0.1, 1.1, material=Material.DEPTHLESS)
        play.begin(scene)
        play.send(-1.9)
        play.wait(12.0)
        assert not play.stage.touched and np.min(play.stage.trail, axis=0)[0] > -0.3

    def test_a_base_that_ignores_it_is_reported(self, play):
        play.begin(hall(), play.stage.robot.model_copy(update={"lag": 1e6}))
        play.send(3.0)
        play.until(
            lambda: play.operator.says("tracker") == "the base does not move as commanded", 5
        )

    def test_it_explores_with_no_goal_until_told_to_stop(self, play):
        switch = play.operator.create_publisher(Bool, "explore", 1)
        play.begin(hall_with_post())
        play.until(switch.get_subscription_count)
        switch.publish(Bool(data=True))
        play.until(lambda: play.operator.says("planner") == "exploring")
        play.until(lambda: np.linalg.norm(play.stage.position) > 5, 25)
        switch.publish(Bool(data=False))
        assert play.outcome(1) == "cancelled"


def test_a_wide_robot_takes_the_door_and_not_the_gap(tmp_path):
    wide = load_robot("dingo").model_dump(mode="json") | {
        "footprint": {"length": 0.7, "width": 0.7}
    }
    (path := tmp_path / "wide.yaml").write_text(yaml.safe_dump(wide))
    scene = hall()
    for low, high in ((-5, -0.3), (0.3, 1.5), (2.5, 5)):
        scene.add_slab(ahead(2.5, (low + high) / 2), 0.1, high - low)
    with playing(str(path)) as play:
        play.begin(scene)
        trail = play.arrive(4.5)
    assert 1.8 < trail[np.abs(trail[:, 0] - 2.5).argmin(), 1] < 2.2
