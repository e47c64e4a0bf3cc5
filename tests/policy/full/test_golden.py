"""Parity with the authors' computation, on synthetic weights, within the golden file's limits."""

import zlib

import numpy as np
import pytest
import torch

from golden import GOAL, GOLDEN, NOISE, PREVIOUS, history_of, matches, seen_from
from xnavdp.bench.plain_full import PlainNetwork
from xnavdp.geometry import Pose
from xnavdp.perception.pictures import Picture
from xnavdp.policy.diffusion import by_autograd
from xnavdp.policy.full import shaping
from xnavdp.policy.full.checkpoint import read_checkpoint
from xnavdp.policy.full.goals import Goal
from xnavdp.policy.full.guidance import guidance_from, remainder
from xnavdp.policy.full.network import Mode
from xnavdp.policy.full.policy import FullPolicy
from xnavdp.policy.rtc import prefix_weights
from xnavdp.policy.sampler import alpha_bars, sampling_steps
from xnavdp.robots.description import load_robot

X, PATHS = (torch.from_numpy(GOLDEN[name])[None] for name in ("x", "paths"))
STEPS = GOLDEN["timesteps"].tolist()


@pytest.fixture(scope="module")
def exact(x_navdp_file):
    return FullPolicy(read_checkpoint(x_navdp_file), Mode())


@pytest.fixture(scope="module")
def history(exact):
    return history_of(exact)


@pytest.fixture(scope="module")
def context(exact, history):
    return exact.context(history, GOAL, embodiment=2)


def predictions(stack, context):
    return stack.given(context)(X.expand(len(STEPS), -1, -1, -1), STEPS)


def test_the_synthetic_weights(x_navdp_file):
    tensors = read_checkpoint(x_navdp_file).tensors
    assert (len(tensors), sum(map(torch.numel, tensors.values()))) == (1686, 218_107_276)
    matches("fill_first4", [tensors[key].flatten()[:4] for key in GOLDEN["fill_keys"]], 0)


def test_pictures_are_shrunk_as_opencv_does():
    f, r, c, k = np.ogrid[:8, :360, :640, :3]
    color = c * (k + 1) + r * (f + 2) + 67 * ((c // (24 + 8 * f) + r // 40) % 3) + 29 * f + 85 * k
    color = (color // 2).astype(np.uint8)
    depth = (61 * c + 97 * r + 9000 * ((c // 80 + r // 60) % 4))[0, ..., 0].astype("<u2")
    matches("raw_crc32", [zlib.crc32(color.tobytes()), zlib.crc32(depth.tobytes())], 0)
    pictures = [Picture.of(0, Pose(), frame, depth / 10_000) for frame in color]
    matches("rgb", [picture.color for picture in pictures], 1)
    matches("depth", pictures[0].depth, 5e-4)


def test_schedules():
    matches("alphas_cumprod", alpha_bars(10), 1e-6)
    matches("rtc_weights", [prefix_weights(length) for length in range(25)], 1e-6)


def test_the_encoder(exact, history, context):
    encoder = exact.network.encoder
    matches("rgb_tokens", encoder.color_tokens(GOLDEN["rgb"][7])[0, ::9], 5e-5)
    matches("depth_tokens", encoder.depth_tokens(GOLDEN["depth"])[0, ::9], 5e-5)
    matches("memory", context.memory[0], 5e-5)
    matches("memory_first_step", exact.context(history[-1:], GOAL, 0).memory[0, ::4], 5e-5)


def test_the_stacks(exact, context):
    network = exact.network
    bodies = [context._replace(embodiment=torch.tensor([index])) for index in range(3)]
    matches("eps_base", predictions(network.base, context), 5e-5)
    matches("eps_nogoal", predictions(network.base, context._replace(goal=0 * context.goal)), 5e-5)
    matches("eps_ft", [predictions(network.tuned, body) for body in bodies], 5e-5)
    for name, target in (("q", False), ("q_target", True)):
        matches(name, [network.twin_q.values(body, PATHS, target)[:, 0] for body in bodies], 5e-5)


@pytest.mark.parametrize("name", ["plain", "rtc"])
def test_a_planning_step(exact, history, context, name):
    previous = PREVIOUS if name == "rtc" else None
    guidance = guidance_from(previous, 8) if name == "rtc" else None
    steps = sampling_steps(
        by_autograd(exact.network.denoiser(context, True)), NOISE[:, None], guidance
    )
    matches(f"{name}_steps", [step[0] for step in steps], 5e-4)
    paths, values = exact.draw(history, GOAL, load_robot("go2"), previous, NOISE)
    matches(f"{name}_trajectories", paths, 5e-4)
    matches(f"{name}_values", values, 5e-4)


def test_the_guidance_target():
    rests = [remainder(seen_from(pose)) for pose in GOLDEN["rtc_pose_now"]]
    matches("rtc_len", [len(rest) for rest in rests], 0)
    matches("rtc_target", [np.pad(rest, ((0, 24 - len(rest)), (0, 1))) for rest in rests], 1e-4)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("smooth_s05", lambda path: shaping.smooth(path, 0.5)[1:]),
        ("smooth_s02", lambda path: shaping.smooth(path, 0.2)[1:]),
        ("reverse_cut", shaping.reverse_cut),
        ("turn_projection", shaping.turn_projection),
    ],
)
def test_shaping(name, shape):
    matches(name, [shape(path) for path in GOLDEN["paths"]], 1e-4)


def test_navdp(navdp_file, dingo):
    policy = FullPolicy(read_checkpoint(navdp_file), Mode(), picture_goals=True)
    history = history_of(policy)
    paths, values = policy.draw(history, GOAL, dingo, None, NOISE)
    matches("navdp_values", values, 5e-4)
    matches("navdp_trajectories", paths, 5e-4)

    mask = np.zeros((224, 224, 1), np.uint8)
    mask[100:107, 60:67] = 255
    photograph = GOLDEN["rgb"][0]
    goals = GOAL, Goal(image=photograph), Goal(mask=mask), GOAL._replace(image=photograph)
    point, image, pixel, mixed = (policy.context(history, goal, 0) for goal in goals)
    matches("navdp_critic", policy.network.base.values(point.memory, X)[0], 5e-5)
    matches("navdp_imagegoal_token", image.goal[0, 2], 5e-5)
    matches("navdp_pixelgoal_token", pixel.goal[0, 2], 5e-5)
    slots = torch.stack([image.goal[0, 0], point.goal[0, 0], image.goal[0, 0]])
    torch.testing.assert_close(mixed.goal[0], slots)


def test_the_benchmarks_baseline(x_navdp_file, history):
    plain = PlainNetwork(read_checkpoint(x_navdp_file), embodiment=2)
    paths, values = plain.plan(history, GOAL.point, PREVIOUS, NOISE)
    matches("rtc_trajectories", paths, 5e-4)
    matches("rtc_values", values, 5e-4)
