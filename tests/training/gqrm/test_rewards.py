import math

import numpy as np
import pytest

from worlds import hall
from xnavdp.geometry import STILL, Pose
from xnavdp.perception.odometry import Odometry
from xnavdp.sim.interface import State
from xnavdp.training.gqrm.courses import Course
from xnavdp.training.gqrm.recipe import Options, Rewards
from xnavdp.training.gqrm.rewards import Referee, Stretch, terms, waste

PAPER = Options(preset="paper").recipe().rewards


@pytest.fixture(scope="module")
def course(dingo):
    scene = hall()
    scene.add_slab(Pose(7, 5), 0.2, 4.0)
    return Course(dingo, scene, np.random.default_rng(1))


def line(start, end):
    return np.linspace(start, end, 25)


@pytest.mark.parametrize(
    ("happened", "term", "expected"),
    [
        ({}, "alive", -0.0075),
        ({"progress": 2.0}, "progress", 0.1125),
        ({"progress": 1.0, "forwards": False}, "progress", 0),
        ({"progress": 0.1}, "progress", -0.03375),
        ({"progress": 0.1, "turned": 0.4}, "progress", 0),
        ({"progress": -1.0, "turned": 0.4}, "progress", -0.1125),
        ({"progress": -1.0, "turned": -1.1}, "progress", 0),
        ({"impacts": 1.9}, "collision", -0.038),
        ({"stuck_seconds": 3.0}, "stuck", -0.06),
        ({"fell": True}, "fall", -0.4 * 4 * 0.3 / 7),
        ({"arrival": (0.3, 0.05)}, "arrival", 2 * 2 * 4 * 0.3 / 7),
        ({"waste": 2.0}, "waste", 0),
    ],
)
def test_the_paper_preset_gives_the_authors_numbers(happened, term, expected):
    assert terms(Stretch(3.0, **happened), PAPER)[term] == pytest.approx(expected)


def test_by_default_pacing_earns_nothing():
    out, back = (Stretch(2.0, progress, turned=math.pi) for progress in (1.0, -1.0))
    assert terms(out, Rewards())["progress"] == -terms(back, Rewards())["progress"] == 1
    assert terms(out, PAPER)["progress"] + terms(back, PAPER)["progress"] > 0


def test_progress_goes_round_walls_and_prefers_clearance(course):
    goal = course.episode.goal
    assert course.to_goal(goal) < 0.01
    side = math.copysign(1, goal[0] - 7)
    before, behind = course.to_goal(np.array([[7 + 0.6 * side, 5], [7 - 0.6 * side, 5]]))
    assert behind > before + 1.5
    start = course.episode.start.xy
    assert course.episode.shortest < course.to_goal(start) < 1.4 * course.episode.shortest


def test_waste_tells_good_plans_from_bad_beyond_the_part_that_is_driven(course):
    goal = course.episode.goal
    towards = np.array([math.copysign(1, goal[0] - 7), 0])
    assert waste(course, line(goal - towards, goal)) < 0.3
    assert waste(course, line(goal - towards, goal - 2 * towards)) > 1
    assert waste(course, line((7, 5) - 2.5 * towards, (7, 5) + 0.5 * towards)) > 1.6


def watched(course, xs, rules=PAPER, **truth):
    """A robot that is at each of `xs` in turn for 0.1 s, with its goal at x = 9."""
    referee = Referee(course, np.array([9.0, 2.0]), rules)
    for tick, x in enumerate([xs[0], *xs]):
        state = State(Odometry(tick / 10, Pose(x, 2)), Pose(x, 2), STILL, False, np.zeros((0, 2)))
        if tick == 0:
            referee.begin(state, line((0, 0), (1, 0)))
        elif not referee.ended:
            referee.watch(state._replace(**truth), 0.1)
    return referee, referee.finish(state)


def test_repeated_impacts_at_one_place_count_less(course):
    _, reward = watched(course, [2, 2, 2, 3.1], touching=True)
    assert reward["collision"] == pytest.approx(-0.2 * (1 + 0.9 + 0.81 + 1) * 0.3 / 0.4)


def test_how_episodes_end(course):
    assert not watched(course, [2] * 175)[0].ended
    assert watched(course, [2] * 185)[0].gave_up
    assert watched(course, [2, 3] * 611)[0].gave_up
    assert watched(course, [8.6])[0].arrived
    assert not watched(course, [8.6], Rewards())[0].arrived
    fallen, reward = watched(course, [9], fallen=True)
    assert (fallen.fell, fallen.arrived, reward["arrival"]) == (True, False, 0)
    assert reward["fall"] < 0
