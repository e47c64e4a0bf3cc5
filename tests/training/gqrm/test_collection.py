from itertools import islice

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.spatial import KDTree

from worlds import floor_with, hall, spawned
from xnavdp.control.tracker import Tracker
from xnavdp.errors import Refusal
from xnavdp.geometry import Pose, Velocity
from xnavdp.perception.grid import HIDDEN, Grid
from xnavdp.planning.plan import Plan
from xnavdp.planning.situation import Situation
from xnavdp.settings import RobotSettings, TrackerSettings
from xnavdp.sim.generator import Split
from xnavdp.training.gqrm import follower
from xnavdp.training.gqrm.agent import batch_of
from xnavdp.training.gqrm.courses import EPISODES_PER_SCENE, Courses
from xnavdp.training.gqrm.loading import load_agent
from xnavdp.training.gqrm.recipe import Collection, Recipe
from xnavdp.training.gqrm.replay import Replay, Round, as_columns

ARC = np.linspace(0, 2, 25)
PATHS = {
    "straight": np.linspace((0, 0), (3, 0), 25),
    "bend": 1.2 * np.stack([np.sin(ARC), 1 - np.cos(ARC)], -1),
    "behind": np.linspace((0, 0), (-1, 2), 25),
    "short": np.linspace((0, 0), (0.6, -0.2), 25),
}


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("name", ["dingo", "go2", "g1"])
def test_the_follower_drives_as_the_deployed_tracker_does(name, path):
    robot, plan = RobotSettings(robot=name).load(), Plan(0.0, PATHS[path])
    tracker = Tracker(robot, TrackerSettings(guard=False, max_plan_age=10))
    tracker.set_plan(plan, 0.0)

    def deployed(odometry):
        tracker.add_odometry(odometry, odometry.stamp)
        tracker.add_grid(Grid(np.zeros((1, 1)), (0, 0), odometry.stamp), odometry.stamp)
        return tracker.step(odometry.stamp).velocity

    def trail(command, period):
        (simulator, state), places = spawned(robot, hall()), []
        for _ in range(round(4 / period)):
            (state,) = simulator.step([command(state.odometry)], period)
            places.append(state.pose.xy)
        return np.array(places)

    real = trail(deployed, 0.04)
    cheap = trail(lambda odometry: follower.follow(plan, odometry, robot), follower.PERIOD)
    assert min(KDTree(a).query(b)[0].max() for a, b in ((real, cheap), (cheap, real))) < 0.06
    assert np.linalg.norm(real[-1] - cheap[-1]) < 0.12


def test_the_default_fleet_mixes_all_bodies_in_at_least_56_scenes():
    settings = Collection()
    assert settings.robots >= 512
    assert settings.robots / EPISODES_PER_SCENE >= 56
    stream = Courses("generated", settings.bodies, Split.TRAINING, 0).starting_at(0)
    courses = list(islice(stream, 2 * EPISODES_PER_SCENE))
    assert [course.robot.name for course in courses[:4]] == ["dingo", "go2", "g1", "random"]
    assert len({id(course.scene) for course in courses}) == 2


def map_courses(folder, pixels, resolution):
    Image.fromarray(np.full(pixels, 254, np.uint8)).save(folder / "map.png")
    (folder / "map.yaml").write_text(
        f"{{image: map.png, resolution: {resolution}, origin: [0, 0, 0], negate: 0, "
        "occupied_thresh: 0.65, free_thresh: 0.2}"
    )
    return Courses(str(folder / "map.yaml"), ("dingo",), Split.TRAINING, 0).starting_at(0)


def test_a_large_fine_map_is_trained_on_in_windows_and_a_tiny_one_is_refused(tmp_path):
    scene = next(map_courses(tmp_path, (600, 4000), 0.025)).scene
    assert (scene.cell, *scene.size) == pytest.approx((0.05, 24, 15))
    with pytest.raises(Refusal, match="has no start and goal"):
        next(map_courses(tmp_path, (30, 30), 0.05))


def test_the_buffer_pairs_each_transition_with_the_state_that_really_followed():
    replay = Replay(4)
    for number in range(6):
        if number == 4:
            replay.break_off()
        label = torch.tensor([number, number + 100])
        final, cut_short = label == 3, label == 102
        replay.add(as_columns(Round({"label": label}, label, label, final, cut_short)))
        assert replay.can_sample() == (number > 0)
    batch = replay.sample(200, torch.device("cpu"))
    assert set(batch.rewards.tolist()) == {2, 3, 4, 104}
    assert torch.equal(batch.next_seen["label"], batch.seen["label"] + 1)
    assert torch.equal(batch.final, batch.rewards == 3)


def test_a_mirrored_observation_is_that_of_a_mirrored_world(dingo):
    agent = load_agent("compact-imitation", Recipe(), torch.device("cpu"))

    def seen(side):
        grid = floor_with((1, 2), sorted((0.5 * side, side)))
        grid.cells[floor_with((2, 3), sorted((0.5 * side, side))).cells > 0] = HIDDEN
        pose, goal = Pose(0.013, 0.007 * side, 0.1 * side), np.array([30.0, 9 * side])
        return batch_of([agent.observe(Situation(dingo, grid, pose, Velocity(0.3, side), goal))])

    mirrored, right = agent.mirrored(seen(1)), seen(-1)
    for name, values in right.items():
        torch.testing.assert_close(
            mirrored[name], values, rtol=0, atol=2 if name == "ground" else 0.01
        )
