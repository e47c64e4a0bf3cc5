import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xnavdp.geometry import arc_lengths
from xnavdp.planning.costmap import Costmap
from xnavdp.planning.marching import descend, march
from xnavdp.planning.ranking import score


def wall(start, end):
    return np.linspace(start, end, 100)


def lines(*ends):
    return np.stack([np.linspace((0, 0), end, 25) for end in ends])


def test_the_way_round_a_wall_is_two_straight_legs():
    cost = np.ones((100, 100))
    cost[:60, 50] = np.inf
    totals = march(cost, 20.0, 20.0)
    assert totals[20, 80] == pytest.approx(100, rel=0.03)  # twice a 30-40-50 triangle
    assert arc_lengths(descend(totals, 80.0, 20.0))[-1] == pytest.approx(100, rel=0.02)


def test_a_source_beyond_the_grid_comes_in_round_the_walls():
    cost = np.ones((100, 100))
    assert march(cost, 450.0, 350.0)[50, 50] == pytest.approx(500, rel=0.01)
    cost[:90, 98] = np.inf
    assert march(cost, 1050.0, 50.0)[50, 68] == pytest.approx(953 + 50, abs=2)


@given(st.integers(0, 10_000))
def test_descent_reaches_the_source_and_never_enters_a_wall(seed):
    rng = np.random.default_rng(seed)
    cost = np.where(rng.random((40, 40)) < 0.25, np.inf, rng.uniform(1, 20, (40, 40)))
    cost[17:24, 17:24] = 1
    totals = march(cost, 20.0, 20.0)
    row, column = rng.choice(np.argwhere(np.isfinite(totals)))
    cells = np.rint(descend(totals, float(column), float(row))).astype(int)
    assert np.isfinite(cost[cells[:, 1], cells[:, 0]]).all()
    assert cells[-1].tolist() == [20, 20]


def test_in_the_open_progress_decides(dingo):
    costmap = Costmap(np.empty((0, 2)), dingo.footprint)
    scores = score(lines((3, 0), (1, 0), (0, 3), (-3, 0)), np.array([6.0, 0.0]), costmap)
    assert scores.argsort().tolist() == [3, 2, 1, 0]


def test_clearance_decides_between_equal_progress(dingo):
    costmap = Costmap(wall((1, 0.5), (3, 0.6)), dingo.footprint)
    grazing, clear = score(lines((3, 0.3), (3, -0.3)), np.array([8.0, 0.0]), costmap)
    assert clear > grazing + 1


def test_leaving_a_dead_end_is_progress(dingo):
    trap = np.concatenate([wall((-1, 1), (4, 1)), wall((-1, -1), (4, -1)), wall((4, -1), (4, 1))])
    deeper, out = score(
        lines((3, 0), (-3, 0)), np.array([6.0, 0.0]), Costmap(trap, dingo.footprint)
    )
    assert out > deeper
