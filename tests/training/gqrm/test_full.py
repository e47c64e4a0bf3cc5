"""Post-training the authors' network, from files of the published shapes."""

import shutil
import subprocess

import numpy as np
import pytest
import torch

from small_run import rounds_in, settings_file
from xnavdp.cli import main
from xnavdp.geometry import STILL, Pose
from xnavdp.perception.grid import Grid
from xnavdp.planning.situation import Situation
from xnavdp.policy.full.checkpoint import listing, read_checkpoint
from xnavdp.policy.full.loading import probe_history
from xnavdp.policy.full.mounts import check_mount
from xnavdp.policy.full.network import SIGNALS
from xnavdp.policy.full.stacks import Context, DenoiserStack
from xnavdp.policy.full.weights import Weights
from xnavdp.robots.description import load_robot
from xnavdp.training.gqrm import run
from xnavdp.training.gqrm.loading import load_agent
from xnavdp.training.gqrm.recipe import Options


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)  # gigabytes


def changed_modules(before, after):
    return {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}


def test_a_few_updates_change_what_they_should_resume_and_export(x_navdp_file, folder, monkeypatch):
    # Random weights would wander until each validation episode's time ran out.
    monkeypatch.setattr(run, "score_policy", lambda *_: {run.SCORE: 0.0})
    out, exported = folder / "run", folder / "mine.ckpt"
    learning = {"critic_batch": 2, "actor_batch": 1, "samples": 2, "group": 8}
    settings = settings_file(folder, collection={"robots": 2}, learning=learning)
    command = f"train --out {out} --settings {settings} --preset paper"
    assert main([*command.split(), "--rounds", "2", "--policy", str(x_navdp_file)]) == 0
    assert main([*command.split(), "--rounds", "1", "--resume"]) == 0
    assert rounds_in(out) == 3
    stored = torch.load(next(out.glob("replay/*/3.pt")), weights_only=True)
    assert stored["seen.memory"].shape == (2, 128, 384)
    assert sum(tensor.nbytes for tensor in stored.values()) < 2 * 100_000

    export = ["xnavdp", "export", "--policy", out / "latest.safetensors", "--out", exported]
    assert [subprocess.run(export).returncode for _ in ("new", "exists")] == [0, 2]
    start, tuned = (
        torch.load(path, weights_only=True, mmap=True) for path in (x_navdp_file, exported)
    )
    assert {name: (part.shape, part.dtype) for name, part in tuned.items()} == {
        name: (part.shape, part.dtype) for name, part in start.items()
    }
    assert changed_modules(start, tuned) == {
        *(
            f"{part}_{role}"
            for part in ("input_embed", "decoder", "layernorm")
            for role in ("ft", "q")
        ),
        *(f"q{twin}_{heads}" for twin in (1, 2) for heads in ("heads", "target_heads")),
        *("action_head_ft", "q_pool_mlp"),
        *("embodiment_embedding", "embody_tgt_delta", "embody_out_film"),
    }
    assert not changed_modules(start, read_checkpoint(out / "policy.safetensors").tensors)
    g1 = load_robot("g1")
    check_mount(g1, g1.camera.mount, read_checkpoint(out / "latest.safetensors").header.mounts)


def test_navdp_gains_the_parts_of_x_navdp(navdp_file, folder, dingo):
    torch.manual_seed(0)
    recipe = Options(policy=str(navdp_file)).recipe()
    agent = load_agent(recipe.policy, recipe, torch.device("cpu"))
    agent.save(folder / "start", {})
    kind, tensors, *_ = read_checkpoint(folder / "start")
    assert (kind, tensors.keys()) == ("x-navdp", listing("x-navdp").keys())
    for suffix in ("_ft", "_q"):
        name = "decoder{}.layers.7.linear1.weight"
        assert torch.equal(tensors[name.format(suffix)], tensors[name.format("")])
    assert not tensors["embody_out_film.weight"].any()
    assert torch.equal(tensors["q2_heads.weight"], tensors["q2_target_heads.weight"])
    assert not torch.equal(tensors["q1_heads.weight"], tensors["q2_heads.weight"])

    seen = {
        "memory": torch.randn(2, 128, 384),
        "goal": torch.randn(2, 3),
        "embodiment": torch.tensor([0, 2]),
    }
    noisy, denoise = torch.randn(2, 2, 3, 24, 3), agent.denoiser(seen)
    together = denoise(noisy, SIGNALS[[1, 4], None, None])
    apart = torch.stack([denoise(noisy[0], SIGNALS[1]), denoise(noisy[1], SIGNALS[4])])
    torch.testing.assert_close(together, apart, atol=1e-4, rtol=0)
    assert agent.tidy(3 * noisy[0]).abs().max() <= 1

    situation = Situation(dingo, Grid.open_floor(), Pose(), STILL, np.ones(2), probe_history()[:4])
    memory = torch.from_numpy(agent.observe(situation)["memory"]).float()[None]
    context = Context(memory, torch.randn(1, 3, 384), torch.tensor([0]))
    stacks = (DenoiserStack(Weights(tensors), suffix) for suffix in ("", "_ft"))
    base, tuned = (stack.given(context)(noisy[0, :1], [3]) for stack in stacks)
    assert (tuned - base).std() < 0.003, "with a random embodiment token it is about 0.008"
