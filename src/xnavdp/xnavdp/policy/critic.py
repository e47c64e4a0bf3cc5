"""The compact network's twin Q: the return to expect from following a path, estimated twice."""

import math

from xnavdp.policy import layers
from xnavdp.policy.arrays import (
    Numbers,
    constant,
    flat_from,
    joined,
    lengths,
    library_of,
    nearest_whole,
    thirds,
)
from xnavdp.policy.layers import Layers, Layout
from xnavdp.policy.observation import (
    BODY_FEATURES,
    FEATURES,
    GROUND_LAYERS,
    SIZE_CENTRE,
    SIZE_SPREAD,
    STATUS_FEATURES,
    Observations,
)
from xnavdp.policy.paths import MAX_LENGTH

_CHANNELS, _SQUEEZED, _DILATIONS, _BLOCKS = 32, 4, (1, 3), 2
_STATIONS = [0, 1, 2, 3, 5, 7, 9, 11, 14, 17, 20, 23]  # densest where the path gets driven
_STATION_FEATURES = GROUND_LAYERS + 9
_OUTLOOKS = [7, 23]


def layout(width: int) -> Layout:
    path_features = len(_STATIONS) * _STATION_FEATURES + len(_OUTLOOKS) * _CHANNELS
    return {
        **layers.mlp_layout("critic.embodiment", BODY_FEATURES, 64, 3 * width),
        "critic.view_input": (2 * FEATURES + layers.GOAL_FEATURES, _CHANNELS),
        **layers.around_layout("critic.view_blocks", _DILATIONS, _CHANNELS),
        "critic.squeeze": (_CHANNELS, _SQUEEZED),
        "critic.summary": (layers.SECTORS * _SQUEEZED + 3 + STATUS_FEATURES, width),
        "critic.path_input": (path_features, width),
        **layers.residuals_layout("critic.blocks", _BLOCKS, width),
        "critic.norm": (width,),
        **layers.mlp_layout("critic.twins.0", width, 64, 1),
        **layers.mlp_layout("critic.twins.1", width, 64, 1),
    }


def twin_q(net: Layers, seen: Observations, bodies: Numbers, steps: Numbers) -> Numbers:
    """[2, states, candidates], for `steps` [states, candidates, WAYPOINTS, 2] in metres."""
    per_sector, overall = layers.goal_features(seen["goal"])
    ring = net.linear("critic.view_input", joined(layers.in_sectors(seen["view"]), per_sector))
    ring = net.around("critic.view_blocks", _DILATIONS, net.relu(ring))
    squeezed = flat_from(net.linear("critic.squeeze", ring), 1)
    state = net.linear("critic.summary", joined(squeezed, overall, seen["status"]))
    shift, scale, offset = thirds(net.mlp("critic.embodiment", bodies)[:, None])

    points = steps.cumsum(-2)
    along = _along_the_path(net, seen, bodies, points[:, :, _STATIONS], steps[:, :, _STATIONS])
    beyond = _towards(ring, points[:, :, _OUTLOOKS])
    hidden = net.linear("critic.path_input", joined(along, beyond)) + state[:, None] + shift
    hidden = net.residuals("critic.blocks", _BLOCKS, hidden)
    hidden = net.normed("critic.norm", hidden) * (1 + scale) + offset
    # Rival paths differ by less than bfloat16 can tell.
    twins = [net.precise_mlp(f"critic.twins.{twin}", hidden)[..., 0] for twin in range(2)]
    return library_of(steps).stack(twins)


def _along_the_path(
    net: Layers, seen: Observations, bodies: Numbers, points: Numbers, steps: Numbers
) -> Numbers:
    """What lies under each station. Read off directly, it need not be learnt from the view."""
    xp, ground = library_of(points), net.interpolated(seen["ground"], points / MAX_LENGTH)
    size = bodies[:, :2] * constant(SIZE_SPREAD[:2], bodies) + constant(SIZE_CENTRE[:2], bodies)
    radii = joined(size[:, 1:], lengths(size))[:, None, None] / 2
    room = xp.tanh(8 * (ground[..., :1] / 255 - radii))  # to pass, and to turn
    features = joined(
        ground / 64 - 2,
        room * 2,
        net.least_so_far(room[..., :1], 2) * 2,
        points,
        steps / lengths(steps).clip(min=1e-12),
        lengths(steps) * 8,
        4 * xp.exp(-2 * lengths(points - seen["goal"][:, None, None])),
    )
    return flat_from(features, 2)


def _towards(ring: Numbers, points: Numbers) -> Numbers:
    """The features of the sectors in which `points` [states, candidates, n, 2] lie."""
    xp = library_of(points)
    turns = xp.nan_to_num(xp.arctan2(points[..., 1], points[..., 0])) / math.tau
    sectors = nearest_whole(turns * layers.SECTORS - 0.25) % layers.SECTORS
    return flat_from(ring[xp.arange(len(ring))[:, None, None], sectors], 2)
