"""A policy that sees pictures, and whose plans arrive long after they were asked for."""

import math

import numpy as np
import pytest

from xnavdp.errors import Refusal
from xnavdp.evaluation.episodes import Episode
from xnavdp.evaluation.lockstep import Stack, run_episode
from xnavdp.geometry import Pose
from xnavdp.perception.grid import Grid
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.planner import Planner
from xnavdp.planning.sight import View
from xnavdp.policy.interface import Policy
from xnavdp.robots.description import Footprint
from xnavdp.settings import FULL_MAX_PLAN_AGE, PlannerSettings, TrackerSettings
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.scene import Scene

IMAGES = np.zeros((9, 16, 3), np.uint8), np.ones((9, 16))


class Beeline(Policy):
    sees_pictures, planning_delay = True, 2.5

    def propose(self, situation, agnostic, previous, rng):
        self.history = situation.history
        return np.linspace((0, 0), situation.goal, 25)[None], np.zeros(1)


@pytest.fixture
def rig(dingo):
    heard, views = [], [View(0.1, dingo.camera.mount, lambda: IMAGES)]

    def camera():
        if not views:
            raise Refusal("no color image")
        return views[0]

    # With no route and no offset axle, the policy is aimed at the goal itself.
    robot = dingo.model_copy(update={"footprint": Footprint(length=0.55, width=0.52)})
    planner = Planner(Beeline(), robot, PlannerSettings(route=False), heard.append, camera=camera)
    for stamp in (0.0, 0.2):
        planner.add_odometry(Odometry(stamp, Pose(stamp, 0, stamp)), stamp)
    planner.set_goal((4.0, 1.0), 0.2)
    return planner, heard, views


def test_a_plan_starts_where_its_picture_was_taken_however_late_it_comes(rig):
    planner, _, _ = rig
    request = planner.request(Grid.open_floor(), 0.2)
    assert request.situation.pose == pytest.approx((0.1, 0, 0.1))
    planner.add_odometry(Odometry(3.0, Pose(1.0, 0.5, 1.0)), 3.0)
    assert planner.request(Grid.open_floor(), 3.0) is None, "one at a time"
    points = planner.accept(request, request.decide()).plan.points
    assert points[[0, -1]] == pytest.approx(np.array([(0.1, 0), (4, 1)]))


def test_a_plan_for_an_earlier_goal_is_dropped(rig):
    planner, _, _ = rig
    request = planner.request(Grid.open_floor(), 0.2)
    planner.set_goal((-4.0, 0.0), 0.2)
    assert planner.accept(request, request.decide()) is None
    assert planner.add_grid(Grid.open_floor(), 0.2).plan.points[-1] == pytest.approx((-4, 0))


def test_the_goal_fails_when_colour_stops(rig):
    planner, heard, views = rig
    planner.add_grid(Grid.open_floor(), 0.2)
    views.clear()
    planner.check_goal(0.3)
    assert (heard[-1].outcome.value, heard[-1].reason) == ("failed", "no color image")
    assert planner.missing_input(0.3) == "no color image"


def test_the_stack_arrives_on_plans_that_are_seconds_late(dingo):
    walls = np.pad(np.zeros((200, 200), bool), 2, constant_values=True)
    start, goal, policy = Pose(2, 2, 0), np.array([7.0, 6.0]), Beeline()
    stack = Stack(dingo, policy, tracker_settings=TrackerSettings(max_plan_age=FULL_MAX_PLAN_AGE))
    episode = Episode(start, goal, math.dist(start[:2], goal))
    result, _ = run_episode(
        BuiltinSimulator(), stack, Scene.from_walls("hall", 0.05, walls), episode
    )
    assert result.success and not result.contact and result.spl > 0.95
    assert policy.history[-1].color.any()
    assert np.diff([picture.stamp for picture in policy.history])[-1] == pytest.approx(2.5, abs=0.3)
