"""What the authors count in requests behaves alike at any rate."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xnavdp.errors import Refusal
from xnavdp.geometry import Pose, rigid
from xnavdp.perception.pictures import Picture, at_ages, extended
from xnavdp.policy.full import shaping
from xnavdp.policy.full.conventions import CONVENTIONS
from xnavdp.policy.full.goals import mark_pixel
from xnavdp.policy.full.guidance import guidance_from
from xnavdp.policy.full.mounts import AUTHORS_MOUNTS, check_mount
from xnavdp.policy.full.policy import is_stuck
from xnavdp.robots.description import load_robot


def drive(rate, seconds, speed):
    history = ()
    for stamp in np.arange(0, seconds, 1 / rate):
        history = extended(history, Picture(stamp, Pose(speed * stamp), None, None))
    return history


@pytest.mark.parametrize("rate", [5, 12, 100])
def test_history_and_being_stuck_go_by_time(rate):
    ages, history = CONVENTIONS["training"].ages, drive(rate, 30, speed=0.5)
    found = [history[-1].stamp - picture.stamp for picture in at_ages(history, ages)]
    assert found == pytest.approx(ages, abs=0.11)
    assert len(history) <= 102
    assert not is_stuck(history)
    assert is_stuck(drive(rate, 5, speed=0.02))
    assert not is_stuck(drive(rate, 3, speed=0.02))
    assert [past is None for past in at_ages(drive(rate, 3, 0.5), ages)] == [True] * 5 + [False] * 2


@given(st.lists(st.sampled_from([-0.25, 0.0, 0.0, 1e-9, 0.25]), min_size=72, max_size=72))
def test_still_and_repeated_points_do_not_break_shaping(steps):
    path = np.reshape(steps, (24, 3)).cumsum(0)
    for shaped in (path, 0 * path):
        curve = shaping.smooth(shaping.turn_projection(shaping.reverse_cut(shaped)), 0.2)
        assert curve.shape == (25, 3) and np.isfinite(curve).all()
        guidance = guidance_from(shaping.with_origin(shaped[:, :2]) + 0.1, 8)
        assert guidance is None or guidance.target.isfinite().all()


def test_goals():
    deployment, training = CONVENTIONS.values()
    assert deployment.goal(np.zeros(2), 0).tolist() == [0, 0, 0]
    assert training.goal(np.array([30.0, -40.0]), 1) == pytest.approx([15, -20, 0.8])
    assert np.argwhere(mark_pixel(np.zeros((90, 160)), 50, 30))[[0, -1]].tolist() == [
        [20, 40],
        [39, 59],
    ]
    assert mark_pixel(np.zeros((90, 160)), 155, 30).sum(0).nonzero()[0].tolist() == [
        *range(150, 160)
    ]


@pytest.mark.parametrize(
    ("name", "moved", "cause"),
    [
        ("g1", np.eye(4), "tilted 47.6° down, but the policy learnt with one 0.64 m up"),
        ("dingo", rigid((0, 0, -0.4)), "is 0.24 m up"),
        ("dingo", rigid((0, 0, 0), yaw=0.5), "turned aside by 29°"),
    ],
)
def test_a_mount_far_from_the_trained_ones_is_refused(name, moved, cause):
    for fitting in map(load_robot, ("dingo", "go2")):
        check_mount(fitting, fitting.camera.mount, AUTHORS_MOUNTS)
    robot = load_robot(name)
    with pytest.raises(Refusal, match=cause):
        check_mount(robot, moved @ robot.camera.mount, AUTHORS_MOUNTS)
