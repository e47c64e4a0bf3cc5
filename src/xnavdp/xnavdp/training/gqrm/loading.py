"""Any policy as an agent, by its name."""

import torch

from xnavdp.policy.full.checkpoint import read_checkpoint
from xnavdp.policy.locations import is_full, locate_policy
from xnavdp.training.gqrm.agent import Agent
from xnavdp.training.gqrm.compact_agent import CompactAgent
from xnavdp.training.gqrm.recipe import Recipe
from xnavdp.training.network import load_network


def load_agent(policy: str, recipe: Recipe, device: torch.device) -> Agent:
    if is_full(path := locate_policy(policy)):
        from xnavdp.training.gqrm.full_agent import FullAgent

        return FullAgent(read_checkpoint(path), recipe, device)
    return CompactAgent(load_network(policy), recipe)
