import json
import math
import subprocess

import numpy as np
import pytest

from golden import GOLDEN
from scene_roots import PAIRS, write_scene_root
from worlds import START, ahead, hall
from xnavdp.errors import Refusal
from xnavdp.evaluation import paper, paper_mpc
from xnavdp.evaluation.episodes import Episode
from xnavdp.geometry import STILL, Pose, Velocity
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.plan import Plan
from xnavdp.policy.full.mounts import AUTHORS_MOUNTS, check_mount
from xnavdp.policy.full.shaping import cruising_speed, with_origin
from xnavdp.robots.description import load_robot
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.generator import Split
from xnavdp.sim.interface import Spawn, State
from xnavdp.sim.scene_root import load_scene, scenes_in
from xnavdp.training.gqrm.courses import Courses

PATHS = [with_origin(path[:, :2]).astype(float) for path in GOLDEN["paths"]]


@pytest.mark.parametrize("steps", [30, 75])
@pytest.mark.parametrize("index", range(len(PATHS)))
def test_the_once_per_plan_mpc_matches_the_golden_file(steps, index):
    path = PATHS[index]
    assert cruising_speed(path, len(path)) == pytest.approx(GOLDEN["mpc_speed"][index], abs=1e-5)
    knots, controls = (GOLDEN[f"mpc{steps}_{part}"][index] for part in ("reference", "controls"))
    assert paper_mpc.knots(path, steps) == pytest.approx(knots[:, :2], abs=1e-5)
    assert paper_mpc.controls_for(path, steps) == pytest.approx(controls, abs=1e-2)


def test_controls_are_replayed_from_the_plans_own_pose_until_they_run_out(dingo):
    tracker, then = paper_mpc.OpenLoopTracker(dingo), Pose(3.0, 1.0, 2.0)
    tracker.add_odometry(Odometry(1.0, then, STILL), 1.0)
    tracker.add_odometry(Odometry(1.5, Pose(), STILL), 1.5)
    tracker.set_plan(Plan(1.0, then.to_world(PATHS[1])), 1.5)
    sent = [tracker.step(1.5 + step / 10).velocity for step in range(31)]
    assert np.array(sent[:30]) == pytest.approx(GOLDEN["mpc30_controls"][1], abs=1e-2)
    assert sent[30] == STILL


@pytest.mark.parametrize("name", ["dingo", "go2", "g1"])
def test_each_robot_gets_the_authors_exact_camera(name):
    robot = paper.equipped(load_robot(name))
    check_mount(robot, robot.camera.mount, AUTHORS_MOUNTS)
    lens = Intrinsics.of(robot.camera, paper.IMAGE_WIDTH)
    assert (lens.height, lens.fx) == (360, pytest.approx(326.39856))
    simulator = BuiltinSimulator()
    simulator.reset(0, Spawn(robot, hall(), START, 0))
    first, second = (simulator.render(160)[0].depth for _ in range(2))
    assert first.any() and (first == second).all()


def test_arrival_latches_and_four_more_seconds_count():
    def passing(speed):
        odometry = (Odometry(float(second), Pose(), STILL) for second in range(30))
        return [
            State(one, ahead(one.stamp * speed), Velocity(speed, 0), False, np.zeros((0, 2)))
            for one in odometry
        ]

    episode = Episode(START, ahead(2.0).xy, 2.0)
    states, arrived = paper.watch(passing(0.2), episode)
    assert arrived and states[-1].odometry.stamp == 8 + 4
    assert not paper.watch(passing(0.3), episode)[1]


def test_a_scene_root_is_read_as_published(tmp_path):
    write_scene_root(tmp_path)
    folders = scenes_in(str(tmp_path), "eval")
    assert [folder.rpartition("/")[2] for folder in folders] == ["FLAT", "SHOP"]
    scene = load_scene(tmp_path / "internscenes_home/scenes_home/FLAT")
    places = scene.origin.to_local(np.array([(0.0, 0.0), (2.0, 0.0), (2.0, 2.0), (-1.0, -1.0)]))
    # Floor, the block, floor, and a single cell that the cloud misses.
    assert scene.blocked(1.0)[scene.index(places)].tolist() == [False, True, False, False]
    assert scene.model.scale == 0.01

    course = next(Courses(str(tmp_path), ("dingo",), Split.TRAINING, 0).starting_at(0))
    assert course.scene.name.endswith("PRACTICE")
    (tmp_path / "navigation_metadata/internscenes_home/esdf/FLAT/navigable.ply").write_text("oid")
    with pytest.raises(Refusal, match=r"navigable\.ply: is not a PLY point cloud"):
        load_scene(tmp_path / "internscenes_home/scenes_home/FLAT")


def test_one_command_scores_every_listed_episode_as_the_paper_does(tmp_path):
    write_scene_root(tmp_path)
    command = ["xnavdp", "eval", "--preset", "paper", "--scene", tmp_path]
    subprocess.run([*command, "--json", tmp_path / "out.json"], check=True)
    report = json.loads((tmp_path / "out.json").read_text())
    straight = [math.dist(pair[:2], pair[2:4]) for pair in PAIRS] * 2
    assert [result["shortest"] for result in report["results"]] == pytest.approx(straight)
    assert report["success_rate"] == 1 and len(report["by_scene"]) == 2
    settings = report["settings"]
    assert (settings["guard"], settings["route"], settings["image_width"]) == (False, False, 640)
