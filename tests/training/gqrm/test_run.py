import json
import math
import os
import socket
import subprocess
import sys
import time

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from small_run import rounds_in, settings_file
from xnavdp.errors import Refusal
from xnavdp.policy.locations import locate_policy
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.training import folders
from xnavdp.training.gqrm import rewards, run
from xnavdp.training.gqrm.compact_agent import CompactAgent
from xnavdp.training.gqrm.recipe import Options
from xnavdp.training.gqrm.validation import SCORE
from xnavdp.training.network import load_network


def train(out, **options):
    return run.train(Options(out=out, **options), BuiltinSimulator())


def weights(path):
    return load_network(str(path)).state_dict()


@pytest.fixture
def scores(monkeypatch):
    """What successive validations will find."""
    planned = []
    monkeypatch.setattr(run, "score_policy", lambda *_: {SCORE: planned.pop(0)})
    return planned


def test_the_best_policy_is_kept_apart_from_the_latest(tmp_path, scores):
    out, settings = tmp_path / "run", settings_file(tmp_path, validation={"rounds": 3})
    scores += [0.5, 0.4, 0.7, 0.6]
    train(out, settings=settings, policy="compact-imitation", rounds=3)
    start = locate_policy("compact-imitation")
    assert (out / "policy.safetensors").read_bytes() == start.read_bytes()

    train(out, resume=True, rounds=3)
    best = weights(out / "latest.safetensors")
    progress = train(out, resume=True, rounds=2)
    assert (progress.rounds, progress.transitions, progress.best_round) == (8, 32, 6)
    torch.testing.assert_close(weights(out), best)
    latest = weights(out / "latest.safetensors")
    for name in ("path_output.weight", "critic.twins.1.2.weight"):
        assert not torch.equal(latest[name], best[name])
    assert len(list(out.glob("replay/*/*.pt"))) == 6

    curves = EventAccumulator(str(out / "curves")).Reload()
    assert [event.step for event in curves.Scalars(SCORE)] == [0, 12, 24, 32]
    assert {"actor/loss", "critic/loss", "reward/progress"} < set(curves.Tags()["scalars"])


def test_a_run_is_never_overwritten_changed_or_shared(tmp_path, scores):
    out, settings = tmp_path / "run", settings_file(tmp_path)
    scores += [0.5, 0.5]
    train(out, settings=settings, rounds=1)
    stored = (out / "checkpoint.pt").read_bytes()
    with pytest.raises(Refusal, match="is not empty"):
        train(out, settings=settings)
    with pytest.raises(Refusal, match=r"rewards\.alive: the run began with 0\.05"):
        train(out, resume=True, preset="paper")
    with folders.claimed(out, resume=True), pytest.raises(Refusal, match="another process"):
        train(out, resume=True)
    assert train(out, resume=True, settings=settings).rounds == 1, "it had finished"
    assert (out / "checkpoint.pt").read_bytes() == stored

    (out / "checkpoint.pt").write_bytes(stored[:1000])
    with pytest.raises(Refusal, match=r"checkpoint\.pt: is damaged"):
        train(out, resume=True)


@pytest.mark.parametrize(
    ("owner", "function", "cause"),
    [(rewards, "waste", "a reward"), (CompactAgent, "values", "critic's loss")],
)
def test_a_loss_that_is_not_finite_stops_the_run_at_its_last_good_checkpoint(
    tmp_path, scores, monkeypatch, owner, function, cause
):
    out = tmp_path / "run"
    scores += [0.5] * 3
    train(out, settings=settings_file(tmp_path), rounds=2)
    with monkeypatch.context() as patch:
        sound = getattr(owner, function)
        patch.setattr(owner, function, lambda *given, **named: sound(*given, **named) * math.nan)
        with pytest.raises(
            Refusal, match=f"{cause} is not finite .* keeps the last good checkpoint"
        ):
            train(out, resume=True, rounds=5)
    assert all(tensor.isfinite().all() for tensor in weights(out / "latest.safetensors").values())
    assert rounds_in(out) == 2
    assert train(out, resume=True).rounds == 7


def test_the_paper_preset_trains(tmp_path, scores):
    scores += [0.5, 0.5]
    train(tmp_path / "run", preset="paper", settings=settings_file(tmp_path), rounds=3)
    stored = json.loads((tmp_path / "run" / "train.json").read_text())["learning"]
    assert (stored["discount"], stored["group"], stored["keep"]) == (0.99, 64, 5)
    assert folders.load_tensors(tmp_path / "run" / "checkpoint.pt")["updates"] == 4


def test_it_goes_on_after_kill_9_at_any_moment(tmp_path):
    out, reached = tmp_path / "run", -1
    command = ["xnavdp", "train", "--out", out, "--settings", settings_file(tmp_path)]
    for attempt, delay in enumerate((0.0, 0.07, 0.19)):
        process = subprocess.Popen([*command, *["--resume"] * bool(attempt)])
        # The first is killed before it has any checkpoint.
        while not (rounds_in(out) > reached + 1 if attempt else (out / "train.json").exists()):
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(delay)
        process.kill()
        process.wait()
        reached = rounds_in(out)
    subprocess.run([*command, "--resume", "--minutes", "0.01"], check=True)
    assert rounds_in(out) > reached > 1
    load_network(str(out))


RANK = """
import os, sys, torch
from xnavdp.cli import main
from xnavdp.training.gqrm.trainer import Trainer

learn = Trainer.learn
def watched(self):
    figures = learn(self)
    torch.save(self.agent.state_dict(), f"rank-{os.environ['RANK']}.pt")
    return figures
Trainer.learn = watched
sys.exit(main())
"""


def test_two_ranks_collect_different_data_and_end_with_equal_weights(tmp_path):
    (tmp_path / "rank.py").write_text(RANK)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    options = f"train --out run --rounds 4 --settings {settings_file(tmp_path)}"
    command = [sys.executable, *torchrun.split(), "rank.py", *options.split()]
    subprocess.run(command, cwd=tmp_path, check=True, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})

    first, second = (torch.load(tmp_path / f"rank-{rank}.pt") for rank in (0, 1))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert not torch.equal(first["tuned.path_output.weight"], first["base.path_output.weight"])
    goals = [torch.load(path)["seen.goal"] for path in tmp_path.glob("run/replay/*/4.pt")]
    assert [len(goal) for goal in goals] == [2, 2]
    assert not torch.equal(*goals)
