import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from worlds import floor_with
from xnavdp.geometry import STILL, Pose
from xnavdp.perception.grid import Grid
from xnavdp.planning.situation import Situation
from xnavdp.policy.diffusion import by_autograd, sample
from xnavdp.policy.lean import LeanNetwork
from xnavdp.policy.observation import RINGS, for_actor, for_critic, polar_view
from xnavdp.policy.paths import landed, to_increments
from xnavdp.policy.rtc import fickleness, guidance_from, prefix_weights
from xnavdp.policy.sampler import alpha_bars
from xnavdp.policy.weights import read_compact
from xnavdp.settings import RobotSettings
from xnavdp.training.gqrm.agent import batch_of
from xnavdp.training.network import load_network

STRAIGHT = np.linspace((0, 0), (3, 0), 25)


def test_the_schedule_is_the_papers():
    bars = alpha_bars(10)
    assert [bars[0], bars[4], bars[9]] == pytest.approx([0.9721, 0.4938, 2.41e-5], rel=2e-3)


def test_an_ideal_denoiser_yields_both_modes_and_nothing_between():
    def ideal(noisy, signal):  # for data that is +0.5 or -0.5
        return 0.5 * torch.tanh(0.5 * signal * noisy / (1 - signal**2))

    drawn = sample(ideal, torch.randn(50, 4000, 1, 1, generator=torch.Generator().manual_seed(0)))
    assert (drawn > 0).float().mean() == pytest.approx(0.5, abs=0.03)
    assert ((drawn.abs() - 0.5).abs() < 0.05).float().mean() > 0.97


def test_prefix_weights_hold_a_third_and_then_fade():
    assert prefix_weights(6)[:7] == pytest.approx([1, 1, 1, 0.4876, 0.1888, 0.0413, 0], abs=1e-4)
    assert not prefix_weights(0).any()


def test_the_target_is_what_is_left_of_the_last_plan():
    guidance = guidance_from(STRAIGHT - (1.0, 0.0), candidates=4)
    assert guidance.target[:, 0].tolist() == pytest.approx([1] * 16 + [0] * 8)
    assert guidance.weights[:, 0, 0].tolist() == pytest.approx([0.5, 0.5, 0.05, 0.05])
    assert guidance_from(STRAIGHT - (3.0, 0.0), 4) is None


def test_the_view_counts_bearings_anticlockwise_from_the_robots_nose(dingo):
    view = polar_view(floor_with((0.0, 0.05), (1.0, 1.05)), Pose(0.025, 0.025, 0), dingo)
    assert np.argwhere(view[:, :RINGS]).tolist() == [[16, 6]]
    assert view[16, 2 * RINGS] / 255 * 2 == pytest.approx(1.0, abs=0.01)


def propose(policy, grid, goal, previous=None):
    situation = Situation(RobotSettings().load(), grid, Pose(), STILL, np.nan_to_num(goal))
    agnostic = np.full(64, np.isnan(goal).any())
    return policy.propose(situation, agnostic, previous, np.random.default_rng(0))[0]


@pytest.mark.parametrize("goal", [(2.0, 1.0), (-1.0, -2.0), (0.0, 0.4)])
def test_the_shipped_policy_ends_its_paths_at_a_near_goal(policy, goal):
    ends = propose(policy, Grid.open_floor(), goal)[:, -1]
    assert np.median(np.linalg.norm(ends - goal, axis=1)) < 0.12


def test_with_no_goal_it_fans_out(policy):
    ends = propose(policy, Grid.open_floor(), (np.nan, np.nan))[:, -1]
    assert np.median(np.linalg.norm(ends, axis=1)) > 2.2
    assert ends[:, 1].std() > 0.8


def test_guidance_keeps_to_the_side_that_the_last_plan_took(policy):
    grid = floor_with((1.5, 1.7), (-0.6, 0.6))
    free = propose(policy, grid, (5.0, 0.0))
    left, right = free[free[:, 12, 1].argmax()], free[free[:, 12, 1].argmin()]
    assert left[12, 1] > 0.5 > -0.5 > right[12, 1]
    assert (propose(policy, grid, (5.0, 0.0), left)[:32, 12, 1] > 0).mean() > 0.85
    assert (propose(policy, grid, (5.0, 0.0), right)[:32, 12, 1] < 0).mean() > 0.85


def test_a_change_of_mind_has_a_price_until_the_last_plan_is_nearly_used_up():
    paths = np.linspace(0, [(3, 0), (0, 3), (-3, 0)], 25, axis=1)
    assert fickleness(paths, paths[0] - (1, 0.1)) == pytest.approx([0, 0.35, 0.7])
    assert not fickleness(paths, paths[0] - (2.9, 0)).any()


@pytest.mark.parametrize("side", [-1, 1])
def test_twin_q_prefers_the_open_way_to_the_blocked_one_and_to_retreat(dingo, side):
    grid = floor_with((0.9, 1.1), sorted((0.2 * side, -2.0 * side)))
    situation = Situation(dingo, grid, Pose(), STILL, np.array([5.0, 0.0]))
    paths = np.linspace(0, [(2.1, 2.1 * side), (3, 0), (-3, 0)], 25, axis=1)
    seen = batch_of([for_actor(situation) | for_critic(situation)])
    values = load_network("compact").values(seen, torch.tensor(to_increments(paths)).float()[None])
    around, through, back = values.amin(0)[0]
    assert around > through + 1
    assert around > back


def test_only_a_path_that_stops_near_the_goal_is_bent_onto_it():
    paths = np.linspace(0, [(2.6, 0.4), (3, 0), (2, 0)], 25, axis=1)
    bent = landed(paths, np.array([2.6, 0.0]))
    np.testing.assert_allclose(bent[0, [0, 12, 24]], [(0, 0), (1.3, 0.15), (2.6, 0)], atol=1e-9)
    assert np.array_equal(bent[1:], paths[1:])


def test_numpy_plans_with_the_numbers_that_torch_learns_with(dingo):
    lean, taught = LeanNetwork(*read_compact("compact")), load_network("compact")
    grid, rng = floor_with((0.9, 1.4), (-2.0, 0.3)), np.random.default_rng(0)
    goals = np.array([[(5, 1), (np.nan, np.nan)], [(-0.5, -1), (0, 0)]], np.float32)
    states = [Situation(dingo, grid, Pose(yaw=goal[0]), STILL, goal) for goal in goals[:, 0]]
    seen = batch_of([for_actor(state) | for_critic(state) for state in states])
    arrays = {name: part.numpy() for name, part in seen.items()}
    noisy, pull = rng.standard_normal((2, 4, 24, 2), np.float32)

    def alike(ours, theirs):
        torch.testing.assert_close(torch.from_numpy(ours), theirs, atol=1e-4, rtol=1e-4)

    context = taught.encode(seen["view"], seen["body"], torch.from_numpy(goals))
    alike(lean.encode(arrays["view"], arrays["body"], goals), context)
    context = context.flatten(0, 1)
    clean, carry_back = lean.estimator(context.numpy())(noisy, 0.6, True)
    expected = by_autograd(partial(taught.denoise, context))(torch.from_numpy(noisy), 0.6, True)
    alike(clean, expected[0])
    alike(carry_back(pull), expected[1](torch.from_numpy(pull)))
    paths = (noisy + np.float32([1, 0])).reshape(2, 2, 24, 2)  # some leave the ground's square
    alike(lean.values(arrays, paths), taught.values(seen, torch.from_numpy(paths)))


def test_driving_with_the_compact_policy_never_imports_torch():
    script = (
        "import sys; import xnavdp.ros.nodes.planner, xnavdp.evaluation.evaluate as e;"
        "from xnavdp import settings; from xnavdp.planning.planner import Planner;"
        "robot, defaults = settings.RobotSettings().load(), settings.PlannerSettings();"
        "assert Planner(e.load_policy('compact'), robot, defaults, print).warm_up().is_finite;"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("side", [-1, 1])
def test_with_a_route_the_best_path_takes_its_side_of_an_obstacle(policy, dingo, side):
    grid = floor_with((1.5, 1.8), (-0.4, 0.4))
    route = np.array([(0, 0), (1.6, side), (5, 0)], float)
    situation = Situation(dingo, grid, Pose(), STILL, route[-1]).along(route)
    situation = replace(situation, goal=np.array([4.0, 0.0]))
    for seed in range(5):
        rng = np.random.default_rng(seed)
        paths, scores = policy.propose(situation, policy.agnostic(), None, rng)
        assert side * paths[scores.argmax(), 12, 1] > 0.5
