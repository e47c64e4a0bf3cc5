"""Runs, drawn from above. All positions are in the scene's frame."""

import io
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from xnavdp.files import write_atomically
from xnavdp.geometry import Array, Pose
from xnavdp.robots.description import Footprint
from xnavdp.sim.scene import COLOURS, Scene
from xnavdp.view.colours import GOAL, PLAN, Colour

_INK = (30, 30, 30)
_CORNERS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1), (0, 0), (1, -1)]) / 2
_CAPTION_HEIGHT = 36
_OUTLINE_SPACING = 1.2
_MOST_FRAMES, _FRAME_MILLISECONDS = 100, 70


class _Canvas:
    """The scene and the goal. Things with room beneath them are drawn pale."""

    def __init__(self, scene: Scene, goal: Array, caption: str, long_side: int) -> None:
        colours = COLOURS[scene.material].astype(np.float32)
        raised = (scene.bottom > 0) & (scene.top > 0)
        colours[raised] = (colours[raised] + COLOURS[0]) / 2
        self._scale = long_side / scene.size.max()
        width, self._height = (scene.size * self._scale).round().astype(int)
        floor = Image.fromarray(colours[::-1].astype(np.uint8))
        self.picture = Image.new("RGB", (width, self._height + _CAPTION_HEIGHT), "white")
        self.picture.paste(floor.resize((width, self._height), Image.Resampling.NEAREST))
        self._draw = ImageDraw.Draw(self.picture, "RGBA")
        ring = self._pixels(goal + np.array([(-0.25, 0.25), (0.25, -0.25)]))
        self._draw.ellipse(ring, outline=GOAL, width=3)
        self._draw.text((10, self._height + 8), caption, _INK, ImageFont.load_default(17))

    def line(self, points: Array, colour: tuple[int, ...], width: int) -> None:
        self._draw.line(self._pixels(points), colour, width, joint="curve")

    def _pixels(self, points: Array) -> list[tuple[float, float]]:
        return [(x * self._scale, self._height - y * self._scale) for x, y in points[:, :2]]


def outline(footprint: Footprint, pose: Pose) -> Array:
    """A line round the robot, with a wedge at its front."""
    return pose.to_world(_CORNERS * (footprint.length, footprint.width))


def draw_run(
    scene: Scene,
    footprint: Footprint,
    trail: Sequence[Pose],
    goal: Array,
    caption: str,
    plans: Sequence[Array] = (),
) -> Image.Image:
    canvas = _Canvas(scene, goal, caption, 900)
    for plan in plans:
        canvas.line(plan, (*PLAN, 40), 2)
    canvas.line(np.array(trail), PLAN, 4)
    outlined = [trail[0]]
    for pose in trail:
        if np.linalg.norm(pose.xy - outlined[-1].xy) > _OUTLINE_SPACING:
            outlined.append(pose)
    for pose in (*outlined, trail[-1]):
        canvas.line(outline(footprint, pose), _INK, 1)
    return canvas.picture


def film_run(
    scene: Scene,
    footprint: Footprint,
    trail: Sequence[Pose],
    goal: Array,
    plans: Mapping[int, Array],
) -> Iterator[Image.Image]:
    """Each plan is under the index in `trail` at which it came."""
    indices = list(plans)
    for index in indices[:: max(len(indices) // _MOST_FRAMES, 1)]:
        canvas = _Canvas(scene, goal, "grey: driven   blue: planned, with no map", 640)
        canvas.line(np.array(trail[:index]), (*_INK, 110), 2)
        canvas.line(plans[index], PLAN, 4)
        canvas.line(outline(footprint, trail[index - 1]), _INK, 2)
        yield canvas.picture


def draw_paths(
    scene: Scene, trails: Mapping[Colour, Sequence[Pose]], goal: Array, caption: str
) -> Image.Image:
    """Several runs in one small picture."""
    canvas = _Canvas(scene, goal, caption, 390)
    for colour, trail in trails.items():
        canvas.line(np.array(trail), colour, 2)
    return canvas.picture


def save_animation(frames: Iterator[Image.Image], path: Path) -> None:
    if first := next(frames, None):
        options = {"append_images": frames, "duration": _FRAME_MILLISECONDS, "loop": 0}
        first.save(content := io.BytesIO(), "GIF", save_all=True, **options)
        write_atomically(path, content.getvalue())


def save_picture(picture: Image.Image, path: Path) -> None:
    picture.save(content := io.BytesIO(), "PNG")
    write_atomically(path, content.getvalue())
