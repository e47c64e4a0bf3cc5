"""Markers for RViz and the browser view."""

from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Vector3
from scipy import ndimage
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from xnavdp.geometry import Array
from xnavdp.ros.messages import point, pose_message
from xnavdp.sim.people import PERSON_HEIGHT, PERSON_RADIUS
from xnavdp.sim.scene import COLOURS, WALL_HEIGHT, Material, Scene
from xnavdp.view.colours import of_score

CUT_AWAY = 1.0  # walls are drawn no higher, so that the robot can be seen behind them


def _color(rgb: Iterable[float], alpha: float = 1.0) -> ColorRGBA:
    red, green, blue = (float(channel) / 255 for channel in rgb)
    return ColorRGBA(r=red, g=green, b=blue, a=alpha)


def candidate_markers(stamped: Header, paths: Array, scores: Array) -> MarkerArray:
    """One line per candidate, from green for the best to red; its `text` is the score."""
    markers = []
    for index, (path, score) in enumerate(zip(paths, scores, strict=True)):
        line = Marker(header=stamped, ns="candidates", id=index, type=Marker.LINE_STRIP)
        line.scale.x, line.text = 0.015, f"{score:.2f}"
        line.color = _color(of_score(score, scores.max()), 0.7)
        line.points = [point(x, y, 0.03) for x, y in path[::2]]
        markers.append(line)
    return MarkerArray(markers=markers)


def no_markers() -> MarkerArray:
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL)])


def scene_markers(stamped: Header, scene: Scene) -> MarkerArray:
    """One list of cubes for each kind of column; the inside of a thick wall is left out."""
    pit = scene.floor < 0
    buried = ndimage.binary_erosion(scene.top >= WALL_HEIGHT, border_value=1)
    shown = ((scene.top > 0) & ~buried) | pit
    bottom = np.where(pit, 0.0, scene.bottom)[shown]
    top = np.maximum(np.minimum(scene.top[shown], CUT_AWAY), bottom + 0.01)
    kinds, kind_of = np.unique(
        np.stack([bottom, top, scene.material[shown]], axis=-1), axis=0, return_inverse=True
    )
    centres = scene.centres(*np.nonzero(shown))
    markers = []
    for index, (low, high, material) in enumerate(kinds):
        cubes = _cubes(stamped, "scene", scene, centres[kind_of.ravel() == index], low, high)
        cubes.id, cubes.color = index, _color(COLOURS[int(material)])
        markers.append(cubes)
    return MarkerArray(markers=markers)


def people_markers(stamped: Header, scene: Scene, people: Array) -> MarkerArray:
    cubes = _cubes(stamped, "people", scene, people, 0.0, PERSON_HEIGHT)
    cubes.scale.x = cubes.scale.y = 1.7 * PERSON_RADIUS
    cubes.color = _color(COLOURS[Material.PERSON])
    return MarkerArray(markers=[cubes])


def _cubes(
    stamped: Header, name: str, scene: Scene, centres: Array, low: float, high: float
) -> Marker:
    return Marker(
        header=stamped,
        ns=name,
        type=Marker.CUBE_LIST,
        pose=pose_message(scene.origin),
        scale=Vector3(x=scene.cell, y=scene.cell, z=float(high - low)),
        points=[point(x, y, (low + high) / 2) for x, y in centres],
    )
