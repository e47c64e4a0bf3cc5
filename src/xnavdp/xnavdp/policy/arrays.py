"""The compact network is written once: NumPy runs it to plan, and torch to learn."""

import sys
from typing import Any

import numpy as np

Numbers = Any  # a NumPy array or a torch tensor


def library_of(numbers: Numbers) -> Any:
    """For the functions that both spell alike. Planning never has to import torch."""
    return np if isinstance(numbers, np.ndarray) else sys.modules["torch"]


def constant(values: Any, beside: Numbers) -> Numbers:
    """`values` in float32, in the library and on the device of `beside`."""
    exact = np.asarray(values, np.float32)
    return exact if library_of(beside) is np else library_of(beside).tensor(exact).to(beside.device)


def joined(*parts: Numbers) -> Numbers:
    return library_of(parts[0]).concatenate(parts, -1)


def flat_from(numbers: Numbers, first_axis: int) -> Numbers:
    return numbers.reshape(*numbers.shape[:first_axis], -1)


def thirds(numbers: Numbers) -> list[Numbers]:
    width = numbers.shape[-1] // 3
    return [numbers[..., start : start + width] for start in (0, width, 2 * width)]


def lengths(vectors: Numbers) -> Numbers:
    return library_of(vectors).linalg.norm(vectors, axis=-1, keepdims=True)


def nearest_whole(numbers: Numbers) -> Numbers:
    rounded = numbers.round()
    return rounded.astype(int) if library_of(numbers) is np else rounded.long()
