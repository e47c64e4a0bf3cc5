"""`xnavdp pretrain`: collect demonstrations, then imitate them. It can be resumed."""

import io
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from pydantic import Field
from tqdm import tqdm

from xnavdp.errors import Refusal
from xnavdp.files import Model, read_yaml, validate, write_atomically, write_json
from xnavdp.parallel import map_on_cores
from xnavdp.policy.compact import CompactConfig
from xnavdp.policy.locations import POLICY_FILE
from xnavdp.policy.precision import best_device, tolerable_bfloat16
from xnavdp.sim.generator import Split
from xnavdp.training.demonstrations import Demonstrations, demonstrate
from xnavdp.training.folders import CHECKPOINT, check_unchanged, claimed, load_tensors, save_tensors
from xnavdp.training.imitation import draw_batch, imitation_loss
from xnavdp.training.network import CompactNetwork, save_network

BATCH = 128
LEARNING_RATE = 3e-3
VALIDATION_SCENES = 16
CHECKPOINT_SECONDS = 60.0

_RECIPE = "pretrain.json"


class Recipe(Model):
    version: int = Field(1, ge=1, le=1)
    scenes: int = Field(1600, ge=1, le=20_000)
    steps: int = Field(30_000, ge=1)
    seed: int = Field(0, ge=0)


def pretrain(out: Path, recipe: Recipe, resume: bool = False) -> Path:
    """Returns the policy's file. With `resume`, the recipe is the one stored in `out`."""
    if not hasattr(torch.optim, "Muon"):
        raise Refusal(f"training needs torch 2.9 or newer (found {torch.__version__})")
    if resume:
        stored = validate(Recipe, read_yaml(out / _RECIPE), out / _RECIPE)
        given = recipe.model_dump(exclude_unset=True)
        check_unchanged(given, stored.model_dump(), f"{out / _RECIPE}: ")
        recipe = stored
    with claimed(out, resume):
        if not (out / POLICY_FILE).exists():
            write_json(out / _RECIPE, recipe.model_dump())
            _run(out, recipe)
    return out / POLICY_FILE


def _run(out: Path, recipe: Recipe) -> None:
    cache = out / "demonstrations"
    data = _collect(cache, Split.TRAINING, recipe.seed, recipe.scenes)
    held_out = _collect(cache, Split.VALIDATION, recipe.seed, min(VALIDATION_SCENES, recipe.scenes))
    network, loss = _fit(data, held_out, recipe, out / CHECKPOINT)
    made = {"method": "imitation", **recipe.model_dump(exclude={"version"}), "held_out_loss": loss}
    save_network(network, out / POLICY_FILE, made)
    for scratch in (*cache.iterdir(), out / CHECKPOINT):
        scratch.unlink(missing_ok=True)
    cache.rmdir()


def _collect(cache: Path, split: Split, seed: int, scenes: int) -> Demonstrations:
    parts = map_on_cores(partial(_cached_scene, cache, split, seed), range(scenes), "scene")
    return Demonstrations(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _cached_scene(cache: Path, split: Split, seed: int, index: int) -> Demonstrations:
    path = cache / f"{split.name.lower()}-{index}.npz"
    if not path.exists():
        content = io.BytesIO()
        np.savez(content, *demonstrate(split, seed, index))
        write_atomically(path, content.getvalue())
    with np.load(path) as stored:
        return Demonstrations(*stored.values())


def _optimisers(network: CompactNetwork) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices: it reaches Adam's loss in about half the steps."""
    matrices: list[torch.nn.Parameter] = []
    others: list[torch.nn.Parameter] = []
    for weight in network.parameters():
        (matrices if weight.ndim == 2 and min(weight.shape) >= 64 else others).append(weight)
    return [
        torch.optim.Muon(matrices, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0.0, fused=True),
    ]


def _fit(
    data: Demonstrations, held_out: Demonstrations, recipe: Recipe, checkpoint: Path
) -> tuple[CompactNetwork, float]:
    torch.manual_seed(recipe.seed)
    network = CompactNetwork(CompactConfig()).to(best_device())
    optimisers = _optimisers(network)
    parts: list[torch.nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    first = 0
    if checkpoint.exists():
        first, states = load_tensors(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    saved_at = time.monotonic()
    steps = tqdm(range(first, recipe.steps), total=recipe.steps, initial=first, mininterval=1)
    for step in steps:
        # Seeded by step, so that a resumed run draws what an unbroken one would.
        generator = torch.Generator().manual_seed(recipe.seed * recipe.steps + step)
        loss = imitation_loss(network, draw_batch(data, BATCH, generator), generator)
        if not loss.isfinite():
            raise Refusal(f"the loss is not finite at step {step}; {checkpoint} is left as it was")
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        schedule = min((step + 1) / 100, 1.0, (1 - step / recipe.steps) / 0.7)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * schedule
            with tolerable_bfloat16(best_device()):
                optimiser.step()
        if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            save_tensors(checkpoint, (step + 1, [part.state_dict() for part in parts]))
            steps.set_postfix(held_out_loss=_held_out_loss(network, held_out))
            saved_at = time.monotonic()
    return network, _held_out_loss(network, held_out)


@torch.no_grad()
def _held_out_loss(network: CompactNetwork, held_out: Demonstrations) -> float:
    generator = torch.Generator().manual_seed(0)
    return float(imitation_loss(network, draw_batch(held_out, 2048, generator), generator))
