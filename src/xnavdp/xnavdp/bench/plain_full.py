"""The benchmark's baseline: the authors' computation in stock PyTorch, with nothing cached."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from xnavdp.geometry import Array
from xnavdp.perception.pictures import History
from xnavdp.policy.diffusion import Denoiser, add_noise, sample
from xnavdp.policy.full import shaping
from xnavdp.policy.full.blocks import HEADS, WIDTH
from xnavdp.policy.full.checkpoint import Checkpoint
from xnavdp.policy.full.encoder import color_planes, depth_planes
from xnavdp.policy.full.guidance import guidance_from
from xnavdp.policy.full.network import SCALE, SHAPE, SIGNALS, TUNED_STEPS
from xnavdp.policy.full.stacks import LAYERS, STEPS, time_tokens
from xnavdp.policy.full.vit import library_vit
from xnavdp.policy.full.weights import CPU, Weights
from xnavdp.policy.sampler import Guidance
from xnavdp.training.gqrm.learner import reweight
from xnavdp.training.gqrm.perturbation import perturb
from xnavdp.training.gqrm.recipe import Learning, Perturbation


class PlainNetwork:
    def __init__(self, checkpoint: Checkpoint, embodiment: int, device: torch.device = CPU) -> None:
        self._tensors = {name: tensor.to(device) for name, tensor in checkpoint.tensors.items()}
        self._embodiment, self._device, self._times = embodiment, device, time_tokens().to(device)
        weights = Weights(self._tensors, device).under("rgbd_encoder.")
        self._vits = [library_vit(weights.under(f"{name}_model.")) for name in ("rgb", "depth")]
        self._fusion = self._decoder("rgbd_encoder.former_net.", 2, 2048, pre_norm=False)
        self._stacks = {
            suffix: self._decoder(f"decoder{suffix}.", LAYERS, 4 * WIDTH, pre_norm=True)
            for suffix in ("", "_ft", "_q")
        }

    def plan(
        self, frames: History, goal: Array, previous: Array, noise: Tensor
    ) -> tuple[Array, Array]:
        """Paths and values from eight frames."""
        memory, point = self._encode([frames]), self._point(goal[None])
        guidance = guidance_from(previous, noise.shape[1])
        if guidance:
            guidance = Guidance(
                guidance.target.to(point), guidance.weights.to(point), guidance.share
            )
        increments = sample(self._denoiser(memory, point, tuned=True), noise.to(point), guidance)
        paths = increments.cpu().numpy().cumsum(1) / SCALE
        curves = np.stack([shaping.smooth(path, 0.5) for path in paths])
        with torch.no_grad():
            values = self._twin_q(memory, point, torch.from_numpy(curves[:, 1:]).to(point)).mean(0)
        return curves[:, 1:] - curves[:, :1], values.cpu().numpy()

    def update_actor(self, states: list[History], goals: Array, group: int) -> None:
        """Every stage starts again from the images, and each noise level is a pass of its own."""
        point, tuned = self._point(goals), self._stacks["_ft"].requires_grad_()
        with torch.no_grad():
            memory, shape = self._encode(states), (STEPS, len(states) * group, *SHAPE)
            plain, agnostic = (
                _smoothed(
                    sample(self._denoiser(memory, point * own, own), torch.randn(shape).to(point))
                )
                for own in (True, False)
            )
            candidates = _smoothed(perturb(plain / SCALE, agnostic / SCALE, Perturbation()) * SCALE)
            values = self._twin_q(self._encode(states), point, candidates).amin(0)
            weights, kept = reweight(values.view(-1, group), Learning(normalisation="group_mean"))
        targets = candidates.view(-1, group, *SHAPE).take_along_dim(kept[..., None, None], 1)
        targets, noise = targets.flatten(0, 1), torch.randn(kept.numel(), *SHAPE).to(point)
        for step in range(TUNED_STEPS):
            noisy = add_noise(targets, SIGNALS[step].to(point), noise)
            errors = (self._noise("_ft", self._encode(states), point, noisy, step) - noise) ** 2
            (weights.view(-1, 1, 1) * errors).mean().backward()
        nn.utils.clip_grad_norm_(tuned.parameters(), 5.0)
        torch.optim.Adam(tuned.parameters(), 2e-5, eps=2e-5).step()

    def _decoder(self, prefix: str, layers: int, hidden: int, pre_norm: bool) -> nn.Module:
        activation = "gelu" if pre_norm else "relu"
        layer = nn.TransformerDecoderLayer(
            WIDTH, HEADS, hidden, 0.0, activation, batch_first=True, norm_first=pre_norm
        )
        decoder = nn.TransformerDecoder(layer, layers)
        decoder.load_state_dict({key: self._tensors[prefix + key] for key in decoder.state_dict()})
        return decoder.to(self._device).eval().requires_grad_(False)

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"])

    def _table(self, name: str) -> Tensor:
        return self._tensors[f"{name}.position_embedding.weight"]

    def _point(self, goals: Array) -> Tensor:
        points = torch.tensor(goals, dtype=torch.float32, device=self._device)
        return self._linear("point_encoder", functional.pad(points, (0, 1)))

    def _encode(self, states: list[History]) -> Tensor:
        colors = [color_planes(picture.color) for frames in states for picture in frames]
        depths = [depth_planes(frames[-1].depth) for frames in states]
        tokens = [
            vit(torch.cat(images).to(self._device))
            .last_hidden_state[:, 1:]
            .reshape(len(states), -1, WIDTH)
            for vit, images in zip(self._vits, (colors, depths), strict=True)
        ]
        keys = torch.cat(tokens, 1) + self._table("rgbd_encoder.former_pe")
        queries = self._table("rgbd_encoder.former_query").expand(len(states), -1, -1)
        return self._linear("rgbd_encoder.project_layer", self._fusion(queries, keys))

    def _features(
        self, suffix: str, memory: Tensor, point: Tensor, actions: Tensor, step: int | None
    ) -> Tensor:
        """Each candidate gets its own copy of the context. The critic has no `step`."""
        first = point if step is None else self._times[step].expand_as(point)
        context = torch.cat([torch.stack([first, point, point, point], 1), memory], 1)
        context = context + self._table("cond_pos_embed")
        x = self._linear(f"input_embed{suffix}", actions) + self._table("out_pos_embed")
        body = self._tensors["embodiment_embedding.weight"][self._embodiment]
        if suffix:
            hidden = functional.gelu(self._linear("embody_tgt_delta.0", body))
            x = x + self._linear("embody_tgt_delta.2", hidden)
            context = torch.cat([context, body.expand(len(context), 1, -1)], 1)
        context = context.repeat_interleave(len(actions) // len(context), 0)
        if step is None:
            x = self._stacks[suffix](x, context[:, 1:])
        else:
            causal = nn.Transformer.generate_square_subsequent_mask(SHAPE[0], self._device)
            x = self._stacks[suffix](x, context, causal)
        scales = (self._tensors[f"layernorm{suffix}.{end}"] for end in ("weight", "bias"))
        x = functional.layer_norm(x, (WIDTH,), *scales)  # type: ignore[arg-type]
        gain, offset = self._linear("embody_out_film", body).chunk(2)
        return (1 + gain) * x + offset if suffix else x

    def _noise(self, suffix: str, memory: Tensor, point: Tensor, x: Tensor, step: int) -> Tensor:
        return self._linear(f"action_head{suffix}", self._features(suffix, memory, point, x, step))

    def _denoiser(self, memory: Tensor, point: Tensor, tuned: bool) -> Denoiser:
        def denoise(noisy: Tensor, signal: Tensor) -> Tensor:
            step = int((signal - SIGNALS).abs().argmin())
            suffix = "_ft" if tuned and step < TUNED_STEPS else ""
            noise = self._noise(suffix, memory, point, noisy, step)
            return (noisy - (1 - signal**2).sqrt() * noise) / signal

        return denoise

    def _twin_q(self, memory: Tensor, point: Tensor, actions: Tensor) -> Tensor:
        features = self._features("_q", memory, point, actions, None).flatten(1)
        hidden = functional.gelu(self._linear("q_pool_mlp.0", features))
        pooled = self._linear("q_pool_mlp.2", hidden)
        return torch.stack([self._linear(f"q{twin}_heads", pooled)[:, 0] for twin in (1, 2)])


def _smoothed(increments: Tensor) -> Tensor:
    curves = [shaping.smooth(path, 0.2) for path in increments.cpu().numpy().cumsum(1) / SCALE]
    return torch.from_numpy(SCALE * np.diff(curves, axis=1)).to(increments)
