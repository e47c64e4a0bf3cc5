import numpy as np
import pytest

from worlds import START, ahead, hall
from xnavdp.bench.stack import measure
from xnavdp.evaluation.episodes import Episode
from xnavdp.evaluation.lockstep import Stack, run_episode
from xnavdp.policy.loading import load_policy
from xnavdp.settings import RobotSettings
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.scene import Material


def drive(scene, goal, name="dingo", seed=0):
    robot = RobotSettings(robot=name).load()
    stack = Stack(robot, load_policy("compact"), seed=seed)
    result, trail = run_episode(BuiltinSimulator(), stack, scene, Episode(START, goal.xy, 1.0))
    assert (result.reason, result.contact) == ("arrived", False)
    return np.array(trail)[:, :2] - START.xy


HAZARDS = {
    "low box": lambda scene: scene.add_slab(ahead(2.5), 0.4, 0.8, top=0.12),
    "stairwell": lambda scene: scene.add_pit(ahead(2.5), 1.5, 2.0, 1.0),
    "depthless wall": lambda scene: scene.add_slab(ahead(2.5), 0.1, 2, material=Material.DEPTHLESS),
}


@pytest.mark.parametrize("hazard", HAZARDS)
@pytest.mark.parametrize("name", ["dingo", "go2", "g1"])
def test_each_robot_goes_round(name, hazard):
    scene = hall()
    HAZARDS[hazard](scene)
    assert np.abs(drive(scene, ahead(5.0), name)[:, 1]).max() > 0.55


def test_go2_passes_under_a_shelf_that_dingo_goes_round():
    scene = hall()
    scene.add_slab(ahead(2.5), 0.5, 2.5, top=0.9, bottom=0.63)
    assert np.abs(drive(scene, ahead(5.0), "go2")[:, 1]).max() < 0.4
    assert np.abs(drive(scene, ahead(5.0), "dingo")[:, 1]).max() > 1.4


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["dingo", "go2"])
def test_it_does_not_clip_the_side_of_a_block_that_it_never_saw(name, seed):
    scene = hall()
    scene.add_slab(ahead(2.3), 0.8, 1.8, top=0.7)
    assert np.abs(drive(scene, ahead(3.5), name, seed)[:, 1]).max() > 1.1


def test_it_turns_sharply_beyond_a_door():
    scene = hall()
    for side in (-1, 1):
        scene.add_slab(ahead(2.0, side * 2.75), 0.1, 4.6)
    scene.add_slab(ahead(3.4), 0.1, 10)
    assert drive(scene, ahead(2.7, 3.0))[-1, 1] > 2.7


@pytest.mark.parametrize("goal", [(-1.2, 0.0), (0.0, 0.4)])
def test_near_goals_behind_and_beside(goal):
    assert np.linalg.norm(drive(hall(), ahead(*goal))[-1] - goal) <= 0.26


def test_the_benchmarks_mpc_agrees_with_ipopt():
    table = measure(seconds_per_scene=2.0)
    assert table["depth_to_plan_640x480"]["samples"] == 50
    assert table["mpc_against_ipopt"]["mean_command_difference"] < 0.01
