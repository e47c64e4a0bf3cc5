"""Loads a checkpoint in the fastest mode that still draws the paths of the exact one."""

import gc
import hashlib
import json
import logging
import os
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np
import torch

from xnavdp.errors import Refusal
from xnavdp.files import write_json
from xnavdp.geometry import Array, Pose
from xnavdp.perception.pictures import History, Picture
from xnavdp.policy.full.checkpoint import Checkpoint, read_checkpoint
from xnavdp.policy.full.goals import Goal
from xnavdp.policy.full.network import Mode
from xnavdp.policy.full.policy import FullPolicy
from xnavdp.policy.precision import best_device, has_bfloat16
from xnavdp.robots.description import load_robot
from xnavdp.settings import FullSettings

MAX_ERROR = 0.02  # metres, on average over the waypoints
CHECK_VERSION = 1  # raise it whenever a mode's arithmetic changes

_PROBES = Path(__file__).with_name("probes.npz")
_PROBE_ROBOTS = ("dingo", "go2", "g1")
_log = logging.getLogger(__name__)


def modes(device: torch.device) -> list[Mode]:
    """From the fastest to the exact one."""
    exact = Mode(device=device)
    if device.type == "cpu" and not has_bfloat16(device):
        return [exact]
    half = torch.bfloat16 if device.type == "cpu" else torch.float16
    return [Mode("half", device, half, half), Mode("mixed", device, half), exact]


def load_full(path: Path, settings: FullSettings, picture_goals: bool = False) -> FullPolicy:
    checkpoint = read_checkpoint(path)
    *fast, mode = modes(best_device())
    if settings.precision == "auto" and fast:
        mode = _fastest_faithful(path, checkpoint, fast, mode)
    if settings.conventions != "auto":
        header = checkpoint.header.model_copy(update={"conventions": settings.conventions})
        checkpoint = checkpoint._replace(header=header)
    return FullPolicy(checkpoint, mode, picture_goals and checkpoint.kind == "navdp")


def probe_history() -> History:
    """A short drive through the built-in simulator, at a picture every half second."""
    with np.load(_PROBES) as stored:
        frames = enumerate(zip(stored["color"], stored["millimetres"], strict=True))
        return tuple(
            Picture.of(index / 2, Pose(index / 4), color, millimetres / 1000)
            for index, (color, millimetres) in frames
        )


def probe_paths(policy: FullPolicy) -> Array:
    """[pictures, candidates, 24, 2], always from the same goals and noise.

    It takes many: most paths agree to a millimetre, and a few that graze the sampler's clip stray.
    """
    rng, history, drawn = np.random.default_rng(0), probe_history(), []
    for count, robot in zip(range(1, len(history) + 1), cycle(map(load_robot, _PROBE_ROBOTS))):
        goal, noise = rng.uniform((-2, -5), (8, 5)), policy.noise(8, rng)
        previous = np.linspace((-0.2, 0.0), 3 * goal / np.linalg.norm(goal), 25)
        drawn.append(policy.draw(history[:count], Goal(goal), robot, previous, noise).paths)
    return np.stack(drawn)[..., :2]


def waypoint_error(paths: Array, exact: Array) -> float:
    return float(np.linalg.norm(paths - exact, axis=-1).mean())


def _fastest_faithful(path: Path, checkpoint: Checkpoint, fast: list[Mode], exact: Mode) -> Mode:
    record = _record_of(path, exact.device)
    try:
        errors = {name: float(error) for name, error in json.loads(record.read_text()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        errors = {}
    chosen, reference = exact, None
    for mode in fast:
        if mode.name not in errors:
            if reference is None:
                _log.warning(f"{path}: first load: comparing the fast mode with the exact one")
                reference = _paths_in(exact, checkpoint)
            errors[mode.name] = waypoint_error(_paths_in(mode, checkpoint), reference)
            with suppress(Refusal):  # a read-only home only costs the time to compare again
                write_json(record, errors)
        if errors[mode.name] <= MAX_ERROR:
            chosen = mode
            break
    if chosen != fast[0]:
        _log.warning(
            f"{path}: in {fast[0].name} precision its waypoints are off by "
            f"{100 * errors[fast[0].name]:.1f} cm, over the limit of {100 * MAX_ERROR:g} cm; "
            f"using the slower {chosen.name} mode"
        )
    return chosen


def _paths_in(mode: Mode, checkpoint: Checkpoint) -> Array:
    paths = probe_paths(FullPolicy(checkpoint, mode))
    gc.collect()  # a policy refers to itself, and two at once would take a gigabyte more
    return paths


def _record_of(path: Path, device: torch.device) -> Path:
    """Where the comparison of this very file, on this kind of processor, is kept."""
    stat = path.stat()
    identity = (CHECK_VERSION, path.resolve(), stat.st_size, stat.st_ctime_ns, torch.__version__)
    name = hashlib.sha256(repr((*identity, device.type)).encode()).hexdigest()[:32]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "xnavdp" / "precision" / f"{name}.json"
