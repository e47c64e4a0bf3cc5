import numpy as np
import pytest

from worlds import window
from xnavdp.evaluation.episodes import Episode
from xnavdp.evaluation.lockstep import Stack, run_episode
from xnavdp.geometry import Pose, arc_lengths
from xnavdp.perception.grid import FREE, OBSTACLE, UNSEEN, Grid
from xnavdp.planning.route import PERIOD, RouteMemory
from xnavdp.robots.description import Footprint
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.scene import Scene

BODY = Footprint(length=0.5, width=0.5)
GOAL = np.array([4.0, 0.0])


def seen(*walls, floor=FREE, centre=(0, 0)):
    """Each wall is a range of x and one of y."""
    grid = Grid(np.full((400, 400), floor, np.int8), (centre[0] - 10.0, centre[1] - 10.0), 0.0)
    for xs, ys in walls:
        window(grid, xs, ys)[:] = OBSTACLE
    return grid


def wall(low, high, x=2.0):
    return (x, x + 0.1), (low, high)


class Walker:
    def __init__(self, body=BODY):
        self.memory, self.now = RouteMemory(body), 0.0

    def route(self, grid, pose=(0, 0, 0), goal=GOAL, seconds=PERIOD):
        for _ in range(round(seconds / PERIOD)):
            self.now += PERIOD
            route = self.memory.route(grid, Pose(*pose), goal, self.now)
        return route

    def crossing(self, *arguments, **options):
        route = self.route(*arguments, **options)
        return route[np.abs(route[:, 0] - 2.05).argmin(), 1]


def test_open_and_unseen_floor_are_crossed_straight_however_far_the_goal():
    for floor, goal in ((FREE, GOAL), (UNSEEN, np.array([-300.0, 400.0]))):
        route = Walker().route(seen(floor=floor), goal=goal)
        assert arc_lengths(route)[-1] == pytest.approx(np.linalg.norm(goal), rel=0.01)


@pytest.mark.parametrize(("width", "crossing"), [(0.3, 0.0), (0.7, 2.0)])
def test_it_takes_only_a_gap_that_the_robot_fits(width, crossing):
    grid = seen(wall(-5, -0.3), wall(0.3, 1.5), wall(2.5, 5))
    walker = Walker(Footprint(length=0.3, width=width))
    assert walker.crossing(grid) == pytest.approx(crossing, abs=0.2)


def test_a_wall_outlasts_the_local_memory_the_goal_and_a_drive_of_100_m():
    walker = Walker()
    walker.route(seen(wall(-4, 3)))
    for x in (*range(-4, -101, -4), *range(-96, -4, 4)):
        walker.route(seen(floor=UNSEEN, centre=(x, 0)), (x, 0, 0), None)
    assert walker.crossing(seen(floor=UNSEEN), (-3, 0, 0), GOAL + 1) > 3.2
    assert walker.memory.atlas.cells.nbytes + walker.memory.atlas.clearance.nbytes < 14e6


def test_a_passer_by_does_not_turn_it_round_but_a_door_that_stays_shut_does():
    walker, sides = Walker(), (wall(-5, -0.5), wall(0.5, 3))
    assert abs(walker.crossing(seen(*sides))) < 0.2
    shut = seen(*sides, wall(-0.5, 0.5))
    assert abs(walker.crossing(shut, seconds=1.2)) < 0.2
    assert walker.crossing(shut, seconds=2.8) > 3.2
    assert abs(walker.crossing(seen(*sides))) < 0.2


def test_shut_in_it_goes_to_look_whether_a_door_has_opened():
    room = [wall(-2, 2), wall(-2, 2, -2.0), ((-2, 2.1), (2, 2.1)), ((-2, 2.1), (-2.1, -2))]
    walker = Walker()
    route = walker.route(seen(*room))
    assert np.abs(route[:, 1]).max() > 1.2, "past the wall in view, where it has not looked"
    for yaw in np.arange(0, 6.3, 0.5):
        route = walker.route(seen(*room), (0, 0, yaw))
    assert route is None


def test_a_wall_that_drift_has_moved_is_dropped_once_seen_through():
    walker = Walker()
    assert walker.crossing(seen(wall(-5, 1))) > 1
    assert abs(walker.crossing(seen(floor=UNSEEN))) < 0.5


def test_it_gets_round_a_wall_longer_than_the_local_memory(dingo, policy):
    scene = Scene.room("long wall", 8.0, 36.0)
    scene.add_slab(Pose(4.0, 15.0), 0.1, 30.0)
    episode = Episode(Pose(2.5, 9.0), np.array([5.5, 9.0]), 43.0)
    robot = dingo.model_copy(update={"limits": dingo.limits.model_copy(update={"speed": 1.0})})
    result, _ = run_episode(BuiltinSimulator(), Stack(robot, policy), scene, episode)
    assert (result.reason, result.contact) == ("arrived", False)
