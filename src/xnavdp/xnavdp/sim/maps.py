"""ROS map_server maps as scenes: whatever is not known to be free becomes a wall."""

from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from pydantic import ConfigDict, Field, model_validator

from xnavdp.errors import Refusal
from xnavdp.files import Model, read_yaml, validate
from xnavdp.geometry import Array, Pose
from xnavdp.sim.scene import Scene

MAX_CELLS = 25_000_000
SAVED_UNKNOWN = 205


class MapFile(Model):
    model_config = ConfigDict(extra="ignore")  # as map_server does

    image: str
    resolution: float = Field(ge=0.005, le=1)
    origin: tuple[float, float, float]
    negate: bool
    occupied_thresh: float = Field(ge=0, le=1)
    free_thresh: float = Field(ge=0, le=1)
    mode: Literal["trinary", "scale", "raw"] = "trinary"

    @model_validator(mode="after")
    def _thresholds_are_ordered(self) -> "MapFile":
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh: must not be above occupied_thresh")
        return self


def load_map(path: Path) -> Scene:
    description = validate(MapFile, read_yaml(path), path)
    grey, opaque = _read_image(path, path.parent / description.image)
    if description.mode == "raw":
        free = grey <= 100 * description.free_thresh
    else:
        occupancy = grey / 255 if description.negate else 1 - grey / 255
        # map_saver writes unknown as 205, and thresholds that would read it back as free.
        free = (occupancy < description.free_thresh) & (grey != SAVED_UNKNOWN)
    free &= opaque
    if not free.any():
        raise Refusal(f"{path}: free_thresh: leaves no cell of {description.image} free")
    scene = Scene.from_walls(str(path), description.resolution, ~free[::-1])
    scene.origin = Pose(*description.origin)
    return scene


def _read_image(map_path: Path, path: Path) -> tuple[Array, Array]:
    """Grey levels from 0 to 255, and which pixels are opaque."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_CELLS:
                raise Refusal(f"{map_path}: image: has more than the limit of {MAX_CELLS:,} cells")
            if image.mode.startswith("I"):
                grey = np.asarray(image, np.float32) / 257
                return np.rint(grey), np.ones(grey.shape, bool)
            pixels = np.asarray(image.convert("RGBA"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise Refusal(f"{map_path}: image: {path} cannot be read: {error}") from error
    return pixels[..., :3].mean(axis=-1, dtype=np.float32), pixels[..., 3] == 255
