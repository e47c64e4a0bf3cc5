"""Draws what the planner saw and chose, and writes the pictures as a video."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from xnavdp.errors import Refusal
from xnavdp.evaluation.picture import outline
from xnavdp.geometry import Array, Pose
from xnavdp.perception.grid import Grid
from xnavdp.perception.preview import preview
from xnavdp.planning.requests import Decision
from xnavdp.robots.description import Footprint
from xnavdp.view.colours import CELL_COLOURS, GOAL, PLAN, ROUTE, of_score

SIDE, CAMERA_WIDTH = 480, 320
PIXELS_PER_METRE = 60
_UNSEEN = (236, 236, 236)


class Moment(NamedTuple):
    grid: Grid
    pose: Pose
    decision: Decision | None
    goal: tuple[float, float] | None
    depth: Array
    color: Array | None


def draw(moment: Moment, body: Footprint, caption: str) -> Image.Image:
    """The camera beside a view from above, centred on the robot."""
    grid, pose, decision = moment.grid, moment.pose, moment.decision
    offsets = (np.arange(SIDE) - SIDE / 2) / PIXELS_PER_METRE
    columns, rows = ((pose.xy - grid.origin + offsets[:, None]) / grid.cell).astype(int).T
    palette = np.full((256, 3), _UNSEEN, np.uint8)
    palette[list(CELL_COLOURS)] = list(CELL_COLOURS.values())
    above = Image.fromarray(palette[grid.cells[np.ix_(rows[::-1], columns)].view(np.uint8)])
    pen = ImageDraw.Draw(above)

    def pixels(points: Array) -> list[float]:
        return ((points - pose.xy) * (1, -1) * PIXELS_PER_METRE + SIDE / 2).ravel().tolist()

    if decision:
        if decision.route is not None:
            pen.line(pixels(decision.route), ROUTE, 2)
        for path, score in zip(decision.candidates, decision.scores, strict=True):
            pen.line(pixels(path), of_score(score, decision.scores.max()), 1)
        pen.line(pixels(decision.plan.points), PLAN, 4)
    pen.line(pixels(outline(body, pose)), "black", 2)
    if moment.goal and np.isfinite(moment.goal).all():
        pen.ellipse(pixels(moment.goal + np.array([(-1, 1), (1, -1)]) / 5), outline=GOAL, width=3)
    pen.text((8, 6), caption, "black", ImageFont.load_default(16))
    picture = Image.new("RGB", (CAMERA_WIDTH + SIDE, SIDE))
    picture.paste(Image.fromarray(preview(moment.depth, moment.color)))
    picture.paste(above, (CAMERA_WIDTH, 0))
    return picture


def write_video(path: Path, pictures: Iterable[Image.Image], rate: float) -> int:
    """Returns the number of frames. A failure leaves no file."""
    count = 0
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(path, "w") as video:
            stream = video.add_stream("h264", Fraction(rate).limit_denominator(100))
            stream.width, stream.height, stream.pix_fmt = CAMERA_WIDTH + SIDE, SIDE, "yuv420p"
            for picture in pictures:
                video.mux(stream.encode(av.VideoFrame.from_image(picture)))
                count += 1
            video.mux(stream.encode())
    except (av.FFmpegError, ValueError) as error:
        path.unlink(missing_ok=True)
        raise Refusal(
            f"{path}: cannot be written as an H.264 video, such as .mp4: {error}"
        ) from error
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return count
