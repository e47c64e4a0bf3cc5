import math

import pytest

from xnavdp.geometry import STILL, Pose, Velocity, rigid
from xnavdp.perception.frames import FrameTree
from xnavdp.perception.grid import Grid
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.goal_frames import GoalFrames, Place
from xnavdp.planning.goals import Outcome
from xnavdp.planning.planner import Planner
from xnavdp.settings import PlannerSettings


class Bench:
    def __init__(self, policy, robot, **settings):
        self.heard, self.now = [], 0.0
        self.planner = Planner(policy, robot, PlannerSettings(**settings), self.heard.append)
        self.tick()

    def tick(self, x=0.0, velocity=STILL, depth=True, dt=0.1):
        self.now += dt
        self.planner.add_odometry(Odometry(self.now, Pose(x), velocity), self.now)
        decision = self.planner.add_grid(Grid.open_floor(), self.now) if depth else None
        self.planner.check_goal(self.now)
        return decision

    def send(self, x, y=0.0):
        self.planner.set_goal((x, y), self.now)

    @property
    def outcomes(self):
        return [(status.number, status.outcome.value) for status in self.heard]


@pytest.fixture
def bench(policy, dingo):
    return Bench(policy, dingo, patience=40)


@pytest.mark.parametrize("camera_rate", [6, 10, 15, 30])
def test_it_plans_at_5_hz_whatever_the_cameras_rate_and_only_with_a_goal(bench, camera_rate):
    assert bench.tick() is None
    bench.send(4.0)
    plans = [bench.tick(dt=1 / camera_rate) for _ in range(6 * camera_rate)]
    assert sum(plan is not None for plan in plans) == pytest.approx(30, abs=2)


def test_arrival_waits_until_the_robot_has_stopped(bench):
    bench.send(0.5)
    bench.tick(0.3, Velocity(0.3, 0))
    assert bench.outcomes == [(1, "active")]
    bench.tick(0.4)
    assert bench.outcomes[-1] == (1, "arrived")
    assert bench.tick(0.4) is None


def test_a_new_goal_replaces_the_running_one(bench):
    bench.send(4.0)
    bench.tick()
    bench.send(0.0, -4.0)
    assert bench.outcomes == [(1, "active"), (1, "cancelled"), (2, "active")]
    assert bench.tick().plan.points[-1] == pytest.approx((0, -3), abs=0.5)


@pytest.mark.parametrize(("x", "cause"), [(math.nan, "not a finite"), (1e6, "limit is 500 m")])
def test_a_bad_goal_is_refused_and_stops_the_robot(bench, x, cause):
    bench.send(4.0)
    bench.send(x)
    assert bench.outcomes[1:] == [(1, "cancelled"), (2, "refused")]
    assert cause in bench.heard[-1].reason
    assert bench.tick() is None


@pytest.mark.parametrize(
    ("tick", "seconds", "cause"),
    [
        (lambda now: {}, 30, "stuck"),
        (lambda now: {"x": -0.1 * now}, 40, "no way found"),
        (lambda now: {"depth": False}, 5, "no usable depth"),
        (lambda now: {"x": -3.0 * (now > 2)}, 2, "odometry jumped"),
    ],
)
def test_a_goal_fails_in_bounded_time_with_its_reason(bench, tick, seconds, cause):
    bench.send(4.0)
    while bench.planner.goal and bench.now < 60:
        bench.tick(**tick(bench.now), dt=0.35)
    assert bench.heard[-1].outcome is Outcome.FAILED
    assert cause in bench.heard[-1].reason
    assert bench.now == pytest.approx(seconds, abs=1.2)


def test_a_goal_that_tf_flings_away_fails(bench):
    bench.send(4.0)
    bench.planner.move_goal((1e300, 0.0), None, bench.now)
    assert bench.heard[-1].outcome is Outcome.FAILED and "tf has moved it" in bench.heard[-1].reason


def test_with_no_room_to_turn_to_its_heading_a_goal_fails_and_says_so(bench):
    bench.planner.set_goal((0.0, 0.0), bench.now, heading=1.0)
    bench.tick()
    assert bench.tick(dt=0.3).plan.heading == 1.0
    while bench.planner.goal:
        bench.tick(dt=0.3)
    assert bench.heard[-1].reason == "reached the goal, but could not turn to its heading"


def test_exploring_draws_every_path_without_a_goal_and_ends_in_time(policy, dingo):
    bench = Bench(policy, dingo, explore_time=2)
    bench.planner.explore(bench.now)
    request = bench.planner.request(Grid.open_floor(), bench.now)
    assert request.agnostic.all() and bench.planner.accept(request, request.decide())
    for _ in range(25):
        bench.tick()
    assert (bench.planner.goal, bench.heard[-1].reason) == (None, "explored for 2 s")


def test_goals_are_placed_from_any_connected_frame():
    frames = FrameTree()
    frames.set("map", "odom", rigid((10, 0, 0)))
    frames.set("odom", "base", rigid((0, 0, 0)))  # older than odometry's own pose, below
    frames.set("base", "bumper", rigid((0.5, 0, 0)))

    goals = GoalFrames(frames)
    goals.follow("odom", "base", rigid((1, 1, 0), yaw=math.pi / 2))

    def place(frame):
        found = goals.in_odometry(Place(frame, (2.0, 0, 0), 0.5))
        return found and (*found.position, found.heading)

    assert place("odom") == pytest.approx((2, 0, 0.5))
    assert place("map") == pytest.approx((-8, 0, 0.5))
    assert place("bumper") == pytest.approx((1, 3.5, 0.5 + math.pi / 2))
    assert goals.is_on_robot("bumper") and not goals.is_on_robot("map")
    assert place("moon") is place("") is None
    goals.pin("moon", Pose(1, 0, math.pi / 2))
    assert place("moon") == pytest.approx((2, 1, 0.5))
    goals.pin("map", Pose())
    assert place("map") == pytest.approx((-8, 0, 0.5)), "a localiser has the last word"
