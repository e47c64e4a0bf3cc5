import math

import pytest
import torch
from torch import nn

from xnavdp.policy.diffusion import sample
from xnavdp.training.gqrm.agent import Agent
from xnavdp.training.gqrm.learner import Learner, NotFinite, reweight
from xnavdp.training.gqrm.ranks import Ranks
from xnavdp.training.gqrm.recipe import Learning, Perturbation
from xnavdp.training.gqrm.replay import Batch

GOOD, BAD = 0, 1


class Forks(Agent):
    """Two unrelated states, where left beats right. It shares nothing with the compact network."""

    shape, scale, steps = (2, 2), 0.5, 4

    def __init__(self):
        super().__init__()
        self.actors = nn.ModuleList(
            nn.Sequential(nn.Linear(5, 32), nn.SiLU(), nn.Linear(32, 4)) for _ in (GOOD, BAD)
        )
        self.table, self.target = (nn.Parameter(torch.zeros(2, 2)) for _ in range(2))

    def denoiser(self, seen, agnostic=False, tuned=True):
        def denoise(noisy, signal):
            level = signal[..., None].expand(*noisy.shape[:-2], 1)
            inputs = torch.cat([noisy.flatten(-2), level], -1)
            good, bad = (actor(inputs).float().view_as(noisy) for actor in self.actors)
            return torch.where(seen["state"][:, None, None, None] == GOOD, good, bad)

        return (lambda noisy, _: torch.zeros_like(noisy)) if agnostic else denoise

    def values(self, seen, increments, target=False):
        leftwards = increments[..., 1].mean(-1)
        return (leftwards - 20.0 * (seen["state"] == BAD)[:, None]).expand(2, -1, -1)

    def actor_weights(self):
        return self.actors.parameters()

    def critic_weights(self):
        return iter([self.table])

    def target_pairs(self):
        return iter([(self.target, self.table)])


class Chain(Forks):
    def values(self, seen, increments, target=False):
        table = self.target if target else self.table
        return table[:, seen["state"], None].expand(-1, -1, increments.shape[1])


def learner_of(agent, **settings):
    return Learner(agent, Learning(mirror=False, **settings), Perturbation(), Ranks())


def test_weights_are_the_papers_formula():
    values = torch.tensor([[0.0, 1, 2, 3, 4], [-10, -10, -10, -10, -5]])
    weights, kept = reweight(values, Learning(keep=3))
    assert kept[0].tolist() == [4, 3, 2]
    spread = math.sqrt(2.5)
    assert weights[0].tolist() == pytest.approx(
        [math.exp(4 / spread), math.exp(2 / spread), 0], 1e-4
    )
    assert weights[1].tolist() == pytest.approx([math.exp(3), 0, 0]), "clipped from 3.58"
    assert reweight(values, Learning(), temperature=0.5)[0][1, 0] == pytest.approx(math.exp(6))

    authors, _ = reweight(values, Learning(normalisation="group_mean"))
    assert authors[1, 0] == pytest.approx(math.exp(8 / values.std()), 1e-4)
    assert not reweight(values, Learning(normalisation="minibatch"))[0][1].any()
    assert not reweight(torch.ones(1, 64), Learning())[0].any(), "equal candidates teach nothing"


def test_gqrm_improves_a_low_value_state_to_which_minibatch_normalisation_gives_no_weight():
    seen = {"state": torch.tensor([GOOD, BAD])}

    def gains(normalisation):
        torch.manual_seed(0)
        agent, noise = Forks(), torch.randn(4, 2, 256, 2, 2)
        learner = learner_of(agent, normalisation=normalisation, actor_rate=1e-2)
        before = sample(agent.denoiser(seen), noise)
        for _ in range(150):
            learner.update_actor(seen)
        return (sample(agent.denoiser(seen), noise) - before)[..., 1].mean((1, 2)).tolist()

    group, minibatch = gains("group"), gains("minibatch")
    assert min(group[GOOD], group[BAD], minibatch[GOOD]) > 0.5
    assert minibatch[BAD] == 0


def chain_batch(last_reward):
    """State 0 pays 1 and leads to state 1, which ends the episode."""
    states, rewards = torch.tensor([0, 1]), torch.tensor([1.0, last_reward])
    return Batch(
        {"state": states}, torch.zeros(2, 2, 2), rewards, states == 1, {"state": 1 - states}
    )


def test_twin_q_learns_discounted_returns_through_its_targets():
    agent = Chain()
    learner = learner_of(agent, discount=0.5, critic_rate=0.05, target_rate=0.2)
    for _ in range(300):
        learner.update(chain_batch(4.0))
    assert agent.table.flatten().tolist() == pytest.approx([3, 4, 3, 4], abs=0.02)


def test_the_lower_twin_sets_the_target():
    agent = Chain()
    agent.target.data[:, 1] = torch.tensor([2.0, 100.0])
    figures = learner_of(agent, discount=0.5).update(chain_batch(0.0))
    assert figures["critic/loss"] == pytest.approx((1 + 0.5 * 2) ** 2)


def test_a_loss_that_is_not_finite_leaves_the_weights_alone():
    agent = Chain()
    with pytest.raises(NotFinite, match="critic's loss is not finite at update 1"):
        learner_of(agent).update(chain_batch(math.nan))
    assert not agent.table.any()
