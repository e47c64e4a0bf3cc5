"""The updates: twin Q by temporal differences, and the actor by reweighted score matching."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from xnavdp.policy.diffusion import Denoiser, add_noise, sample
from xnavdp.policy.observation import Observations
from xnavdp.policy.precision import fast_precision
from xnavdp.training.gqrm.agent import Agent
from xnavdp.training.gqrm.perturbation import perturb
from xnavdp.training.gqrm.ranks import Ranks
from xnavdp.training.gqrm.recipe import Learning, Perturbation
from xnavdp.training.gqrm.replay import Batch

MAX_GRADIENT = 5.0
COLDEST = 0.33


class NotFinite(Exception):
    """A reward, a loss or its gradient is NaN or infinite. The weights were not touched."""


def reweight(values: Tensor, settings: Learning, temperature: float = 1.0) -> tuple[Tensor, Tensor]:
    """The weights and indices [states, keep] of the best candidates by `values` [states, group].

    Judged against its own group, the best way out of a bad state counts as much as the best in a
    good one. Judged against the minibatch, it is below average and counts for nothing.
    """
    mean = values.mean() if settings.normalisation == "minibatch" else values.mean(1, keepdim=True)
    spread = values.std(1, keepdim=True) if settings.normalisation == "group" else values.std()
    best, indices = values.topk(min(settings.keep, values.shape[1]))
    advantages = settings.gain * (best - mean) / (spread + 1e-6)
    return (advantages.clamp(max=settings.clip) / temperature).exp() * (advantages > 0), indices


class Learner:
    def __init__(
        self, agent: Agent, settings: Learning, chances: Perturbation, ranks: Ranks
    ) -> None:
        self.agent, self._settings, self._chances = agent.to(ranks.device), settings, chances
        self._ranks = ranks
        self.updates = 0
        self.critic_optimiser = _adam(agent.critic_weights())
        self.actor_optimiser = _adam(agent.actor_weights())

    @torch.no_grad()
    def act(self, seen: Observations, count: int, explores: Tensor, greedy: Tensor) -> Tensor:
        """One action per state out of `count`: perturbed if it `explores`, the best if `greedy`."""
        device = self._ranks.device
        seen = {name: values.to(device) for name, values in seen.items()}
        with fast_precision(device):
            plain = self._draw(seen, count)
            varied = self._vary(plain, self._draw(seen, count, agnostic=True))
            candidates = torch.where(explores.to(device)[:, None, None, None], varied, plain)
            best = self.agent.values(seen, candidates).amin(0).argmax(1)
        return candidates[torch.arange(len(best)), best * greedy.to(device)].cpu()

    def update(self, batch: Batch) -> dict[str, float]:
        """The critic every time; the actor and the targets every other time."""
        settings = self._settings
        self.updates += 1
        # Left and right are alike, so each transition teaches its mirror image too.
        if settings.mirror and self.updates % 4 < 2:
            increments = batch.increments.clone()
            increments[..., 1] *= -1
            seen, next_seen = map(self.agent.mirrored, (batch.seen, batch.next_seen))
            batch = batch._replace(seen=seen, increments=increments, next_seen=next_seen)
        figures = self._update_critic(batch)
        if self.updates % 2 == 0:
            with torch.no_grad():
                for target, weight in self.agent.target_pairs():
                    target.lerp_(weight, settings.target_rate)
        elif self.updates > settings.critic_warm_up:
            states = self._ranks.share_of(settings.actor_batch)
            figures |= self.update_actor({k: v[:states] for k, v in batch.next_seen.items()})
        return figures

    def update_actor(self, seen: Observations) -> dict[str, float]:
        settings, agent = self._settings, self.agent
        temperature = max(math.exp(-settings.cooling * self.updates), COLDEST)
        with torch.no_grad(), fast_precision(self._ranks.device):
            plain = self._draw(seen, settings.samples)
            agnostic = self._draw(seen, settings.samples, agnostic=True)
            # Each lap through the samples pairs them differently.
            turns = torch.arange(settings.group)
            pairs = turns % settings.samples, (turns + turns // settings.samples) % settings.samples
            candidates = self._vary(plain[:, pairs[0]], agnostic[:, pairs[1]])
            values = agent.values(seen, candidates).amin(0)
            weights, kept = reweight(values, settings, temperature)
        with fast_precision(self._ranks.device):
            targets = candidates.take_along_dim(kept[..., None, None], 1)
            loss = matching = (weights * self._errors(agent.denoiser(seen), targets)).mean()
            if settings.rehearsal:
                forgetting = self._errors(agent.denoiser(seen, agnostic=True), agnostic[:, :1])
                loss = matching + settings.rehearsal * forgetting.mean()
        self._descend(self.actor_optimiser, loss, settings.actor_rate, "actor")
        return {"actor/loss": matching.item(), "actor/weight": weights.mean().item()}

    def _update_critic(self, batch: Batch) -> dict[str, float]:
        settings, agent = self._settings, self.agent
        with torch.no_grad(), fast_precision(self._ranks.device):
            options = self._draw(batch.next_seen, settings.next_candidates)
            ahead = agent.values(batch.next_seen, options, target=True).amin(0).amax(1)
            targets = batch.rewards + settings.discount * ahead * ~batch.final
        with fast_precision(self._ranks.device):
            values = agent.values(batch.seen, batch.increments[:, None])[..., 0]
        loss = ((values - targets) ** 2).mean(1).sum()
        self._descend(self.critic_optimiser, loss, settings.critic_rate, "critic")
        return {"critic/loss": loss.item(), "critic/value": values.mean().item()}

    def _draw(self, seen: Observations, count: int, agnostic: bool = False) -> Tensor:
        agent, states = self.agent, len(next(iter(seen.values())))
        noise = torch.randn((agent.steps, states, count, *agent.shape), device=self._ranks.device)
        return agent.settle(sample(agent.denoiser(seen, agnostic, tuned=not agnostic), noise))

    def _vary(self, plain: Tensor, agnostic: Tensor) -> Tensor:
        scale = self.agent.scale
        return self.agent.tidy(perturb(plain / scale, agnostic / scale, self._chances) * scale)

    def _errors(self, denoise: Denoiser, clean: Tensor) -> Tensor:
        """[states, candidates], summed over the noise levels, which share one draw of noise."""
        signals, weights = (part.to(clean)[:, None, None] for part in self.agent.tuned_levels())
        estimate = denoise(add_noise(clean, signals, torch.randn_like(clean)), signals)
        return (weights * ((estimate - clean) ** 2).mean((-2, -1))).sum(0)

    def _descend(self, optimiser: torch.optim.Adam, loss: Tensor, rate: float, name: str) -> None:
        (group,) = optimiser.param_groups
        optimiser.zero_grad()
        loss.backward()
        self._ranks.average([weight.grad for weight in group["params"] if weight.grad is not None])
        # After averaging, so that every rank stops at the same update.
        if not nn.utils.clip_grad_norm_(group["params"], MAX_GRADIENT, foreach=True).isfinite():
            raise NotFinite(f"the {name}'s loss is not finite at update {self.updates}")
        decayed = min(self.updates / self._settings.decay_updates, 1)
        group["lr"] = rate * (1 - decayed * (1 - self._settings.final_rate_share))
        optimiser.step()


def _adam(weights: Iterable[nn.Parameter]) -> torch.optim.Adam:
    return torch.optim.Adam(weights, eps=2e-5, fused=True)
