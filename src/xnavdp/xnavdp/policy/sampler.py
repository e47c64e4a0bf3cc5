"""The DDPM sampler, with real-time chunking (RTC) guidance. It serves any denoiser."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from xnavdp.policy.arrays import Numbers, library_of

CarryBack = Callable[[Numbers], Numbers]  # takes a gradient from the clean side to the noisy one
# (noisy increments, signal level, whether a gradient will be carried back) -> clean increments
Estimator = Callable[[Numbers, float, bool], tuple[Numbers, CarryBack]]


class Guidance(NamedTuple):
    """Pulls samples towards what is left of the last plan."""

    target: Numbers  # [waypoints, channels] increments
    weights: Numbers  # [candidates, waypoints, 1 or channels]
    share: float  # of the steps, counted from the last


def signal_level(time: Numbers) -> Numbers:
    """sqrt(alpha-bar) of the cosine schedule, from 1 at time 0 to 0 at time 1."""
    angle = (time + 0.008) / 1.008 * math.pi / 2
    return library_of(time).cos(angle) / math.cos(0.008 / 1.008 * math.pi / 2)


@cache
def alpha_bars(steps: int) -> tuple[float, ...]:
    levels = signal_level(np.linspace(0, 1, steps + 1)) ** 2
    return tuple((levels[1:] / levels[:-1]).clip(min=0.001).cumprod().tolist())


def sampling_steps(
    estimate: Estimator, noise: Numbers, guidance: Guidance | None
) -> Iterator[Numbers]:
    """From standard normal `noise` [steps, ..., waypoints, channels]; the last one is clean."""
    steps = len(noise)
    bars = [1.0, *alpha_bars(steps)]
    current = noise[0]
    for step in range(steps, 0, -1):
        bar, next_bar = bars[step], bars[step - 1]
        is_guided = guidance is not None and step <= math.ceil(guidance.share * steps)
        unclipped, carry_back = estimate(current, math.sqrt(bar), is_guided)
        clean, beta = unclipped.clip(-1, 1), 1 - bar / next_bar
        from_clean = math.sqrt(next_bar) * beta / (1 - bar)
        from_current = math.sqrt(1 - beta) * (1 - next_bar) / (1 - bar)
        current = from_clean * clean + from_current * current
        if step > 1:
            current += math.sqrt(beta * (1 - next_bar) / (1 - bar)) * noise[step - 1]
        if guidance and is_guided:
            error = guidance.weights * (guidance.target - clean)
            current += math.sqrt(bar) * carry_back(error * (clean == unclipped))
        yield current
