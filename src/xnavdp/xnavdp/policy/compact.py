"""The `compact` network: a polar encoder, run once per plan, a small denoiser, and twin Q."""

import numpy as np
from pydantic import Field

from xnavdp.files import Model
from xnavdp.policy import critic, layers
from xnavdp.policy.arrays import Numbers, constant, flat_from, joined, library_of, thirds
from xnavdp.policy.layers import Layers, Layout
from xnavdp.policy.observation import BODY_FEATURES, FEATURES, Observations
from xnavdp.policy.paths import SCALE, WAYPOINTS

_EMBODIMENT, _SQUEEZED = 32, 24
_VIEW_DILATIONS, _GOAL_DILATIONS = (1, 1, 2), (1, 3, 7)
_LEVEL_FREQUENCIES = np.arange(1, 9)


class CompactConfig(Model):
    channels: int = Field(80, ge=8, le=512)
    width: int = Field(256, ge=8, le=2048)
    blocks: int = Field(3, ge=1, le=16)
    steps: int = Field(8, ge=2, le=100)
    critic_width: int = Field(0, ge=0, le=2048)  # 0 for no twin Q
    metre_value: float = Field(1.0, ge=0)  # what twin Q makes of a metre of progress
    embodied: bool = True  # false hides the body from both, to measure what knowing it is worth


def layout(config: CompactConfig) -> Layout:
    channels, width = config.channels, config.width
    return {
        **layers.mlp_layout("embodiment", BODY_FEATURES, 64, _EMBODIMENT),
        "embodiment_ring": (_EMBODIMENT, channels),
        **layers.mlp_layout("embodiment_shift", _EMBODIMENT, 64, width),
        "embodiment_film": (_EMBODIMENT, 2 * width),
        "view_input": (2 * FEATURES, channels),
        **layers.around_layout("view_blocks", _VIEW_DILATIONS, channels),
        "goal_input": (layers.GOAL_FEATURES, channels),
        **layers.around_layout("goal_blocks", _GOAL_DILATIONS, channels),
        "squeeze": (channels, _SQUEEZED),
        "summary": (layers.SECTORS * _SQUEEZED + 3, width),
        "path_input": (2 * WAYPOINTS + 2 * len(_LEVEL_FREQUENCIES), width),
        **layers.residuals_layout("blocks", config.blocks, width),
        "norm": (width,),
        "path_output": (width, 2 * WAYPOINTS),
        **(critic.layout(config.critic_width) if config.critic_width else {}),
    }


def level_features(signal: Numbers) -> Numbers:
    xp, phases = library_of(signal), signal[..., None] * constant(_LEVEL_FREQUENCIES, signal)
    return joined(xp.sin(phases), xp.cos(phases))


class Compact(Layers):
    config: CompactConfig

    def encode(self, views: Numbers, bodies: Numbers, goals: Numbers) -> Numbers:
        """The context [states, goals, 3 * width] for `denoise`.

        Takes uint8 `views` [states, BEARINGS, FEATURES], `bodies` [states, BODY_FEATURES] and
        `goals` [states, goals, 2], where NaN selects the goal-agnostic branch.
        """
        embodiment = self.mlp("embodiment", bodies * self.config.embodied)[:, None]
        ring = self.linear("view_input", layers.in_sectors(views))
        ring = self.relu(ring + self.linear("embodiment_ring", embodiment))
        ring = self.around("view_blocks", _VIEW_DILATIONS, ring)
        per_sector, overall = layers.goal_features(goals)
        ring = ring[:, None] + self.linear("goal_input", per_sector)
        ring = self.linear("squeeze", self.around("goal_blocks", _GOAL_DILATIONS, ring))
        summary = self.linear("summary", joined(flat_from(ring, -2), overall))
        shifted = summary + self.mlp("embodiment_shift", embodiment)
        film = self.linear("embodiment_film", embodiment)
        return joined(shifted, library_of(film).tile(film, (1, goals.shape[1], 1)))

    def denoise(self, context: Numbers, noisy: Numbers, signal: Numbers) -> Numbers:
        """The clean increments behind `noisy` [..., WAYPOINTS, 2], whose signal is sqrt(alpha-bar).

        It predicts them directly: with so few steps, predicting the noise is far less exact.
        """
        xp, (shifted, scale, offset) = library_of(noisy), thirds(context)
        level = level_features(xp.broadcast_to(signal, noisy.shape[:-2]))
        hidden = self.linear("path_input", joined(flat_from(noisy, -2), level)) + shifted
        hidden = self.residuals("blocks", self.config.blocks, hidden)
        hidden = self.normed("norm", hidden) * (1 + scale) + offset
        return self.linear("path_output", hidden).reshape(*hidden.shape[:-1], WAYPOINTS, 2)

    def values(self, seen: Observations, increments: Numbers) -> Numbers:
        """Twin Q [2, states, candidates] of `increments` [states, candidates, WAYPOINTS, 2]."""
        return critic.twin_q(self, seen, seen["body"] * self.config.embodied, increments / SCALE)
