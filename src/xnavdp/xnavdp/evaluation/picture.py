"""A run, drawn from above."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from xnavdp.geometry import Array, Pose
from xnavdp.robots.description import Footprint
from xnavdp.sim.scene import COLOURS, Scene

_TRAIL, _GOAL, _INK = (24, 96, 200), (20, 150, 70), (30, 30, 30)
_LONG_SIDE, _CAPTION_HEIGHT = 900, 36
_OUTLINE_SPACING = 1.2


def draw_run(
    scene: Scene,
    footprint: Footprint,
    trail: Sequence[Pose],
    goal: Array,
    caption: str,
    plans: Sequence[Array] = (),
) -> Image.Image:
    """All positions are in the scene's frame. Things with room beneath them are drawn pale."""
    colours = COLOURS[scene.material].astype(np.float32)
    raised = (scene.bottom > 0) & (scene.top > 0)
    colours[raised] = (colours[raised] + COLOURS[0]) / 2
    scale = _LONG_SIDE / scene.size.max()
    width, height = (scene.size * scale).round().astype(int)
    floor = Image.fromarray(colours[::-1].astype(np.uint8))
    picture = Image.new("RGB", (width, height + _CAPTION_HEIGHT), "white")
    picture.paste(floor.resize((width, height), Image.Resampling.NEAREST))
    draw = ImageDraw.Draw(picture, "RGBA")

    def pixels(points: Array) -> list[tuple[float, float]]:
        return [(x * scale, height - y * scale) for x, y in points]

    for plan in plans:
        draw.line(pixels(plan), (*_TRAIL, 40), 2)
    draw.line(pixels(np.array(trail)[:, :2]), _TRAIL, 4, joint="curve")
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1), (0, 0), (1, -1)]) / 2
    outlined = [trail[0]]
    for pose in trail:
        if np.linalg.norm(pose.xy - outlined[-1].xy) > _OUTLINE_SPACING:
            outlined.append(pose)
    for pose in (*outlined, trail[-1]):
        draw.line(pixels(pose.to_world(corners * (footprint.length, footprint.width))), _INK, 1)
    draw.ellipse(pixels(goal + np.array([(-0.25, 0.25), (0.25, -0.25)])), outline=_GOAL, width=3)
    draw.text((10, height + 8), caption, _INK, ImageFont.load_default(17))
    return picture
