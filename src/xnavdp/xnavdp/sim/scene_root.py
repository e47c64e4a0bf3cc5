"""The authors' scene root: USD interiors, each with a cloud of its free floor and its episodes."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import ConfigDict
from scipy import ndimage

from xnavdp.errors import Refusal
from xnavdp.files import Model, read_yaml, validate
from xnavdp.geometry import Array, Pose
from xnavdp.sim.maps import MAX_CELLS
from xnavdp.sim.scene import Scene, UsdModel

SPLIT_FILE, MODEL_FILE = "scene_split.json", "start_result_navigation.usd"
CELL, CENTIMETRE = 0.1, 0.01
MAX_CLOUD_BYTES = 512 * 2**20


class _Split(Model):
    model_config = ConfigDict(extra="ignore")

    home_train: list[str]
    home_eval: list[str]
    commercial_train: list[str]
    commercial_eval: list[str]


def is_modelled(source: str) -> bool:
    """Whether `source` is the folder of one of their scenes."""
    return (Path(source).expanduser() / MODEL_FILE).is_file()


def scenes_in(source: str, use: Literal["train", "eval"]) -> list[str]:
    """The scenes' folders, if `source` is a scene root or one of its scenes."""
    root = Path(source).expanduser()
    if is_modelled(source):
        return [source]
    if not (root / SPLIT_FILE).is_file():
        return []
    split = validate(_Split, read_yaml(root / SPLIT_FILE), root / SPLIT_FILE)
    folders = [
        root / f"internscenes_{kind}" / f"scenes_{kind}" / name
        for kind in ("home", "commercial")
        for name in getattr(split, f"{kind}_{use}")
    ]
    if not folders:
        raise Refusal(f"{root / SPLIT_FILE}: home_{use} and commercial_{use} are both empty")
    for folder in folders:
        if not is_modelled(str(folder)):
            raise Refusal(f"{root / SPLIT_FILE}: lists {folder}, which has no {MODEL_FILE}")
    return list(map(str, folders))


def pairs_file(source: str) -> Path:
    return _metadata(Path(source), "pointgoal_start_pair") / "pointgoal_start_goal_pairs.npy"


def load_scene(folder: Path) -> Scene:
    """Whatever is not free floor is a wall in its grid, as in the authors' own."""
    cloud = _metadata(folder, "esdf") / "navigable.ply"
    points = _read_cloud(cloud)
    corner = points.min(axis=0)
    if np.prod(np.ptp(points, axis=0) / CELL + 1) > MAX_CELLS:
        raise Refusal(f"{cloud}: spans more than the limit of {MAX_CELLS:,} cells of {CELL} m")
    columns, rows = ((points - corner) / CELL).astype(int).T
    free = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    free[rows, columns] = 1
    free |= ndimage.convolve(free, np.ones((3, 3), np.uint8), mode="constant") >= 7
    scene = Scene.from_walls(str(folder), CELL, free == 0)
    scene.origin = Pose(*corner.tolist())
    scene.model = UsdModel(str((folder / MODEL_FILE).absolute()), CENTIMETRE)
    return scene


def _metadata(folder: Path, kind: str) -> Path:
    folder = folder.expanduser().absolute()
    collection = folder.parent.parent
    return collection.parent / "navigation_metadata" / collection.name / kind / folder.name


def _read_cloud(path: Path) -> Array:
    import trimesh  # a quarter of a second, which no other scene needs

    try:
        if path.stat().st_size > MAX_CLOUD_BYTES:
            raise Refusal(f"{path}: larger than the limit of {MAX_CLOUD_BYTES // 2**20} MiB")
        points = np.asarray(trimesh.load(path, process=False).vertices)[:, :2]  # type: ignore[attr-defined]
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}") from error
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise Refusal(f"{path}: is not a PLY point cloud: {error}") from error
    if not (len(points) and np.isfinite(points).all()):
        raise Refusal(f"{path}: has no points, or some that are not finite")
    return points
