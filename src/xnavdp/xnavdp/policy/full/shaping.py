"""What the authors do to a sampled path [24, 3]: its waypoints, without the origin."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import splev, splprep

from xnavdp.geometry import Array, arc_lengths

_WEIGHTS = np.repeat([100.0, 50.0, 5.0, 1.0], [1, 4, 4, 16])
_TOP_SPEED = _TOP_TURN_RATE = 0.5
_BEND = 12  # the points in which a bend slows the robot


def with_origin(path: Array) -> Array:
    return np.concatenate([np.zeros_like(path[..., :1, :]), path], axis=-2)


def spline(points: Array, weights: Sequence[float] | Array, slack: float) -> Array:
    """As many points [n, 2], evenly spread along a smooth curve near `points`."""
    # FITPACK refuses repeated points, so a robot that stands still would have no path.
    moved = np.diff(arc_lengths(points), prepend=-1) > 1e-7
    if (count := int(moved.sum())) < 2 or not np.isfinite(points).all():
        return points
    (curve, _), *_ = splprep(
        points[moved].T, np.asarray(weights)[moved], k=min(3, count - 1), s=slack, full_output=True
    )
    return np.stack(splev(np.linspace(0, 1, len(points)), curve), axis=-1)


def smooth(path: Array, slack: float) -> Array:
    """[25, 3], with the curve's own start, which misses the origin by millimetres."""
    points = with_origin(path).astype(float)
    points[:, :2] = spline(points[:, :2], _WEIGHTS, slack)
    return points


def reverse_cut(path: Array) -> Array:
    """A path that backs up and then goes forward only backs up."""
    steps = np.diff(with_origin(path), axis=0)
    if (turn := int((steps[:, 0] >= 0).argmax())) == 0:
        return path
    backed, stride = steps[:turn, :2].sum(0), np.linalg.norm(steps[:turn, :2], axis=1).mean()
    steps[turn:, :2] = 0.1 * stride * backed / np.linalg.norm(backed)
    return steps.cumsum(0)


def turn_projection(path: Array) -> Array:
    """Waypoints inside the two circles that the robot cannot turn into are moved onto them."""
    radius, moved = 1.7 * cruising_speed(with_origin(path)[:, :2], _BEND), path.copy()
    for centre in np.array([(0, radius), (0, -radius)]):
        offsets = moved[:, :2] - centre
        distances = np.linalg.norm(offsets, axis=1, keepdims=True)
        moved[:, :2] = centre + offsets * np.maximum(radius / np.maximum(distances, 1e-9), 1)
    return moved


def cruising_speed(points: Array, fitted: int) -> float:
    """For a path [25, 2] with its origin: slower if it is short, or begins with a bend.

    The bend is found from so many points: their tracker takes all, and their training fewer.
    """
    dx, dy = np.gradient(points[:fitted], axis=0).T
    dy[0] = 0
    turning = np.abs(dx * np.gradient(dy) - dy * np.gradient(dx))
    curvature = np.convolve(turning / np.maximum(np.hypot(dx, dy) ** 3, 1e-6), [1 / 3] * 3, "same")
    speed = min(arc_lengths(points)[-1] / 4, _TOP_TURN_RATE / max(curvature[:_BEND].max(), 1e-6))
    return float(np.clip(speed, 0.05, _TOP_SPEED))
