"""Reads the authors' requests. docs/serve.md describes them."""

from collections.abc import Mapping
from typing import IO, Annotated, NamedTuple, TypeVar

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field
from pydantic_core import from_json
from scipy.spatial.transform import Rotation

from xnavdp.errors import Refusal
from xnavdp.files import validate
from xnavdp.geometry import Array
from xnavdp.perception.images import MAX_SIDE
from xnavdp.perception.pictures import letterboxed
from xnavdp.policy.full.goals import Goal, mark_pixel

MAX_BATCH = 64
MAX_PIXELS = 32_000_000
MAX_REQUEST_BYTES = 64 * 2**20
MAX_JSON_BYTES = 64 * 2**10
DEPTH_UNIT = 1e-4

# The parts that each route's goal is made from.
STEP_ROUTES = {
    "pointgoal_step": ("point",),
    "nogoal_step": (),
    "imagegoal_step": ("goal",),
    "pixelgoal_step": ("pixel",),
    "navdp_step_ip_mixgoal": ("point", "image_goal"),
}

Number = Annotated[float, Field(ge=-1e6, le=1e6, allow_inf_nan=False)]
Triple = tuple[Number, Number, Number]
Message = TypeVar("Message", bound=BaseModel)


class Reset(BaseModel):
    intrinsic: tuple[Triple, Triple, Triple]
    batch_size: int = Field(ge=1, le=MAX_BATCH)
    stop_threshold: Number | None = None


class ResetOne(BaseModel):
    env_id: int = Field(ge=0)


class _Goals(BaseModel):
    goal_x: list[Number]
    goal_y: list[Number]


class _States(BaseModel):
    robot_pos: list[Triple]
    robot_quat: list[tuple[Number, Number, Number, Number]]  # x, y, z, w


class Step(NamedTuple):
    """One robot's share of a request."""

    color: Array
    depth: Array
    goal: Goal
    base: Array | None  # its 4x4 pose in the world


def read_json(kind: type[Message], text: str | bytes | None, name: str) -> Message:
    if not text:
        raise Refusal(f"{name}: missing")
    if len(text) > MAX_JSON_BYTES:
        raise Refusal(f"{name}: larger than the limit of {MAX_JSON_BYTES // 1024} KiB")
    try:
        return validate(kind, from_json(text), name)
    except ValueError as error:
        raise Refusal(f"{name}: not valid JSON: {error}") from error


def read_steps(
    route: str, files: Mapping[str, IO[bytes]], fields: Mapping[str, str], batch: int
) -> list[Step]:
    colors, depths = _colors(files, "image", batch), _depths(files, batch)
    goals = [Goal()] * batch
    for part in STEP_ROUTES[route]:
        if part in ("point", "pixel"):
            given = read_json(_Goals, fields.get("goal_data"), "goal_data")
            points = np.stack([_column(given, name, batch) for name in _Goals.model_fields], -1)
            goals = [
                Goal(point) if part == "point" else Goal(mask=_mask(point, colors[0]))
                for point in points
            ]
        else:
            photographs = zip(goals, _colors(files, part, batch), strict=True)
            goals = [goal._replace(image=letterboxed(image)) for goal, image in photographs]
    bases = _bases(fields["state_data"], batch) if "state_data" in fields else [None] * batch
    return [Step(*parts) for parts in zip(colors, depths, goals, bases, strict=True)]


def _mask(pixel: Array, color: Array) -> Array:
    return letterboxed(mark_pixel(np.zeros_like(color[..., :1]), *map(int, pixel)))


def _bases(text: str, batch: int) -> list[Array | None]:
    given = read_json(_States, text, "state_data")
    positions, quaternions = (_column(given, name, batch) for name in _States.model_fields)
    if np.abs(np.linalg.norm(quaternions, axis=1) - 1).max() > 0.1:
        raise Refusal("robot_quat: must hold unit quaternions, as x, y, z, w")
    bases = np.tile(np.eye(4), (batch, 1, 1))
    bases[:, :3, :3], bases[:, :3, 3] = Rotation.from_quat(quaternions).as_matrix(), positions
    return list(bases)


def _column(message: BaseModel, name: str, batch: int) -> Array:
    if len(values := getattr(message, name)) != batch:
        raise Refusal(f"{name}: has {len(values)} entries, but batch_size is {batch}")
    return np.array(values)


def _colors(files: Mapping[str, IO[bytes]], name: str, batch: int) -> list[Array]:
    """Red and blue are swapped on the wire."""
    return np.split(np.asarray(_stacked(files, name, batch).convert("RGB"))[..., ::-1], batch)


def _depths(files: Mapping[str, IO[bytes]], batch: int) -> list[Array]:
    image = _stacked(files, "depth", batch)
    if not image.mode.startswith("I"):
        raise Refusal(f"depth: must be a 16-bit grey PNG in 0.1 mm, but its mode is {image.mode}")
    return np.split(np.asarray(image, np.float32) * DEPTH_UNIT, batch)


def _stacked(files: Mapping[str, IO[bytes]], name: str, batch: int) -> Image.Image:
    if name not in files:
        raise Refusal(f"{name}: this file is missing from the multipart form")
    try:
        image = Image.open(files[name], formats=("JPEG", "PNG"))
        width, height = image.size
        if width * height > MAX_PIXELS or max(width, height // batch) > MAX_SIDE:
            raise Image.DecompressionBombError
        if height % batch:
            raise Refusal(f"{name}: {height} rows are not {batch} equal frames, stacked")
        image.load()
    except Image.DecompressionBombError as error:
        limits = f"{MAX_SIDE} pixels a side per frame, or {MAX_PIXELS:,} in all"
        raise Refusal(f"{name}: over the limit of {limits}") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise Refusal(f"{name}: not a whole JPEG or PNG image") from error
    return image
