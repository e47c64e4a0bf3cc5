"""`xnavdp eval --preset paper`: the authors' cameras, limits and scoring."""

import math
from collections.abc import Iterable

from xnavdp.evaluation.episodes import Episode
from xnavdp.evaluation.paper_mpc import LIMIT
from xnavdp.evaluation.scoring import ARRIVAL_DISTANCE, ARRIVAL_SPEED
from xnavdp.robots.description import Camera, Embodiment, Robot
from xnavdp.sim.interface import State

IMAGE_WIDTH, FOCAL_LENGTH = 640, 326.39856
LINGERING = 4.0  # seconds after arrival, whose travel still counts

# They give the humanoid's relative to a head of their own, so this one is an estimate.
_MOUNTS: dict[Embodiment, tuple[tuple[float, float, float], float]] = {
    "wheeled": ((0.28618, 0.0, 0.62532), 10.0),
    "quadruped": ((0.32, 0.0, 0.2), 10.0),
    "humanoid": ((0.1, 0.0, 0.47), 7.5),
}


def equipped(robot: Robot) -> Robot:
    """With the authors' camera and limits, and senses that never err."""
    position, tilt = _MOUNTS[robot.embodiment]
    view = math.degrees(2 * math.atan(IMAGE_WIDTH / 2 / FOCAL_LENGTH))
    limits = dict.fromkeys(("speed", "reverse_speed", "turn_rate"), LIMIT)
    changes = {
        "camera": Camera(position=position, tilt_deg=tilt, fov_deg=view, min_range=0, noise=False),
        "limits": robot.limits.model_copy(update=limits),
        "odometry_drift": 0.0,
        "height": max(robot.height, robot.base_height + position[2]),
    }
    return robot.model_copy(update=changes)


def watch(states: Iterable[State], episode: Episode) -> tuple[list[State], bool]:
    """The states that count, and whether it arrived: once near and slow is enough."""
    seen, ends_at = [], math.inf
    for state in states:
        seen.append(state)
        is_near = math.dist(state.pose[:2], episode.goal) < ARRIVAL_DISTANCE
        if is_near and abs(state.velocity.forward) < ARRIVAL_SPEED:
            ends_at = min(ends_at, state.odometry.stamp + LINGERING)
        if state.odometry.stamp >= ends_at:
            break
    return seen, ends_at < math.inf
