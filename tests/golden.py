"""The golden file: the authors' computation on synthetic weights, with its inputs."""

from pathlib import Path

import numpy as np
import torch

from xnavdp.geometry import Pose
from xnavdp.perception.pictures import Picture
from xnavdp.policy.full.goals import Goal
from xnavdp.policy.full.shaping import with_origin

GOLDEN = dict(np.load(Path(__file__).parent / "data" / "x-navdp-golden.npz"))
GOAL = Goal(GOLDEN["goal"][:2])
NOISE = torch.from_numpy(np.concatenate([GOLDEN["x_init"][None], GOLDEN["z"][1:]]))


def seen_from(pose):
    """The last plan, from where the robot is now."""
    planned = Pose(*GOLDEN["rtc_pose_prev"]).to_world(with_origin(GOLDEN["paths"][1, :, :2]))
    return Pose(*pose).to_local(planned)


PREVIOUS = seen_from(GOLDEN["rtc_pose_now"][0])


def history_of(policy):
    """The eight frames, each at the age that the policy looks back to."""
    ages = (*policy.conventions.ages, 0.0)
    frames = zip(ages, GOLDEN["rgb"], strict=True)
    return tuple(Picture(-age, Pose(-age), color, GOLDEN["depth"]) for age, color in frames)


def matches(name, actual, tolerance):
    actual = np.array([np.asarray(row, float) for row in actual])
    assert actual.shape == GOLDEN[name].shape
    np.testing.assert_allclose(actual, GOLDEN[name], rtol=0, atol=tolerance, err_msg=name)
