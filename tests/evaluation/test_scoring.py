import math
import zlib

import numpy as np
import pytest

from worlds import ahead, hall, spawned
from xnavdp.evaluation.episodes import EpisodeSampler, NoEpisode
from xnavdp.evaluation.scoring import Result, arrival_fault, summarise, wilson_interval
from xnavdp.evaluation.suite import episode_of
from xnavdp.geometry import Velocity
from xnavdp.sim.generator import SUITE_VERSION, Split, generate
from xnavdp.sim.scene import Scene


def test_the_summary_of_four_episodes():
    outcomes = [(True, False, 10), (True, True, 20), (False, False, 3), (True, False, 9.8)]
    summary = summarise([Result("", won, hit, "", 1, metres, 10) for won, hit, metres in outcomes])
    rates = [
        summary[name] for name in ("success_rate", "clean_success_rate", "contact_rate", "spl")
    ]
    assert rates == [0.75, 0.5, 0.25, (1 + 0.5 + 0 + 1) / 4]
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_an_announced_arrival_is_checked_against_the_truth(dingo):
    scene = hall()
    scene.add_slab(ahead(0, 0.375), 1.0, 0.05)
    _, state = spawned(dingo, scene)
    assert arrival_fault(scene, state, ahead(0.49).xy, 1) == ""
    assert "0.51 m from" in arrival_fault(scene, state, ahead(0.51).xy, 1)
    assert "wall" in arrival_fault(scene, state, ahead(0, 0.48).xy, 1)
    rolling = state._replace(velocity=Velocity(0.25, 0))
    assert "0.25 m/s" in arrival_fault(scene, rolling, ahead(0).xy, 1)


def test_in_the_open_the_shortest_way_is_the_straight_line(dingo):
    sampler, rng = EpisodeSampler(hall(), dingo), np.random.default_rng(0)
    for episode in (sampler.sample(rng, obstructed=False) for _ in range(10)):
        assert episode.shortest == pytest.approx(math.dist(episode.start[:2], episode.goal), 0.005)


def test_a_scene_too_small_is_refused(dingo):
    with pytest.raises(NoEpisode, match="cupboard: dingo has no start and goal 4-20 m apart"):
        EpisodeSampler(Scene.room("cupboard", 3, 3), dingo).sample(np.random.default_rng(0), False)


def test_the_suite_is_frozen(dingo):
    """If this fails, scores no longer compare: undo the change, or raise the version."""
    drawn = [episode_of("generated", dingo, Split.REPORT, 0, index) for index in range(5)]
    found = [
        (scene.name, zlib.crc32(scene.blocked(1.0).tobytes()), round(episode.shortest, 1))
        for scene, episode in drawn
    ]
    assert SUITE_VERSION == 1
    assert found == [
        ("home", 4116301930, 6.8),
        ("office", 3331875414, 12.1),
        ("clutter", 3734816529, 5.5),
        ("dead_ends", 1920744593, 4.8),
        ("long_walls", 2721572448, 7.6),
    ]


def test_the_splits_share_no_scene():
    assert len({generate(split, 0, i).top.tobytes() for split in Split for i in range(5)}) == 15
