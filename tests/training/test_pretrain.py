import numpy as np
import pytest
import torch

from worlds import ahead, floor_with, hall, spawned
from xnavdp.errors import Refusal
from xnavdp.geometry import Pose, arc_lengths
from xnavdp.perception.grid import Grid
from xnavdp.policy.observation import polar_view
from xnavdp.training import pretrain as pretraining
from xnavdp.training.bodies import random_robot
from xnavdp.training.imitation import imitation_loss, mirror
from xnavdp.training.network import load_network
from xnavdp.training.oracle import Oracle
from xnavdp.training.pretrain import Recipe, pretrain


def test_the_oracle_rounds_what_was_seen_and_what_is_close_but_not_what_is_far(dingo):
    def path(scene, grid):
        return Oracle(dingo, scene, spawned(dingo, scene)[1], grid).path_to(np.array([4.5, 0.0]))

    close, far = hall(), hall()
    close.add_slab(ahead(1.2), 0.2, 0.6)
    far.add_slab(ahead(2.5), 0.2, 0.6)
    assert np.abs(path(hall(), floor_with((2.4, 2.6), (-0.3, 0.3)))[:, 1]).max() > 0.6
    assert np.abs(path(close, Grid.open_floor())[:, 1]).max() > 0.6
    straight = path(far, Grid.open_floor())
    assert np.abs(straight[:, 1]).max() < 0.05
    assert arc_lengths(straight)[-1] == pytest.approx(3.0)


def test_a_mirrored_view_is_the_view_of_a_mirrored_world(dingo):
    left, right = (
        torch.from_numpy(polar_view(floor_with((1, 2), ys), pose, dingo))[None]
        for ys, pose in (
            ((0.5, 1), Pose(0.013, 0.007, 0.1)),
            ((-1, -0.5), Pose(0.013, -0.007, -0.1)),
        )
    )
    mirrored = mirror(left, torch.zeros(2), torch.zeros(2))[0]
    assert torch.equal(mirrored, right)


def test_random_cameras_span_the_promised_range():
    rng = np.random.default_rng(0)
    cameras = [random_robot(rng).camera for _ in range(1000)]
    values = np.array([(one.position[2], one.tilt_deg, one.fov_deg) for one in cameras])
    assert values.min(axis=0) == pytest.approx((0.25, 0, 58), rel=0.05, abs=0.3)
    assert values.max(axis=0) == pytest.approx((1.3, 50, 110), rel=0.03)


def test_pretraining_learns_resumes_exactly_and_never_overwrites(tmp_path, monkeypatch):
    recipe, losses = Recipe(scenes=1, steps=30), []

    def watched(network, batch, generator, dies_at=None):
        loss = imitation_loss(network, batch, generator)
        if torch.is_grad_enabled():
            losses.append(loss.item())
        return loss * torch.nan if len(losses) == dies_at else loss

    monkeypatch.setattr(pretraining, "imitation_loss", watched)
    whole = pretrain(tmp_path / "whole", recipe)
    assert losses[-1] < 0.5 * losses[0]
    assert sorted(path.name for path in whole.parent.iterdir()) == [whole.name, "pretrain.json"]
    with pytest.raises(Refusal, match="is not empty"):
        pretrain(tmp_path / "whole", recipe)

    monkeypatch.setattr(pretraining, "CHECKPOINT_SECONDS", 0.0)
    monkeypatch.setattr(pretraining, "imitation_loss", lambda *given: watched(*given, dies_at=33))
    with pytest.raises(Refusal, match="not finite at step 2"):
        pretrain(tmp_path / "broken", recipe)
    with pytest.raises(Refusal, match="steps: the run began with 30"):
        pretrain(tmp_path / "broken", Recipe(steps=5), resume=True)

    monkeypatch.undo()
    pretrain(tmp_path / "broken", Recipe(), resume=True)
    networks = [load_network(str(tmp_path / name)).state_dict() for name in ("whole", "broken")]
    torch.testing.assert_close(*networks)
