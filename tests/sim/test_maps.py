import math

import numpy as np
import pytest
import yaml
from PIL import Image

from xnavdp.errors import Refusal
from xnavdp.evaluation.episodes import EpisodeSampler
from xnavdp.geometry import Pose
from xnavdp.sim.maps import load_map


def write_map(folder, pixels=None, **changes):
    if pixels is None:
        pixels = np.full((6, 8), 254, np.uint8)
        pixels[1, 2], pixels[3, 5] = 0, 205
    fields = {
        "image": "map.png",
        "resolution": 0.5,
        "origin": [10, 20, math.pi / 2],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.25,
    }
    Image.fromarray(pixels).save(folder / "map.png")
    stated = {name: value for name, value in (fields | changes).items() if value is not None}
    (folder / "map.yaml").write_text(yaml.safe_dump(stated))
    return folder / "map.yaml"


def test_the_top_row_is_north_and_unknown_is_solid(tmp_path):
    scene = load_map(write_map(tmp_path))
    assert (np.argwhere(scene.top[1:-1, 1:-1] == 2.0) + 1).tolist() == [[2, 5], [4, 2]]
    assert scene.in_user_frame(Pose(1, 0, 0)) == pytest.approx((10, 21, math.pi / 2))


@pytest.mark.parametrize(
    ("free", "solid", "changes"),
    [
        (np.uint8(0), 255, {"negate": 1}),
        (np.uint8(0), 100, {"mode": "raw"}),
        (np.uint16(65535), 1000, {}),
        (np.uint8([255] * 4), [255, 255, 255, 0], {"mode": "scale"}),
    ],
)
def test_other_ways_to_write_the_same_map(tmp_path, free, solid, changes):
    pixels = np.broadcast_to(free, (6, 8, *free.shape)).copy()
    pixels[1, 2] = solid
    scene = load_map(write_map(tmp_path, pixels, **changes))
    assert (np.argwhere(scene.top[1:-1, 1:-1]) + 1).tolist() == [[4, 2]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"resolution": None}, "resolution: Field required"),
        ({"resolution": -1}, "resolution: .*got -1"),
        ({"origin": [0, 0]}, "origin.2: Field required"),
        ({"image": "gone.pgm"}, "image: .*gone.pgm cannot be read"),
        ({"image": "map.yaml"}, "image: .*cannot be read"),
        ({"free_thresh": 0.9}, "free_thresh: must not be above"),
        ({"free_thresh": 0.0}, "free_thresh: leaves no cell"),
    ],
)
def test_a_wrong_map_is_refused_with_the_field(tmp_path, changes, message):
    with pytest.raises(Refusal, match=f"map.yaml: {message}"):
        load_map(write_map(tmp_path, **changes))


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 6000 6000 255\n")
    with pytest.raises(Refusal, match="limit of 25,000,000 cells"):
        load_map(write_map(tmp_path, image="huge.pgm"))


def test_every_public_map_loads_and_has_an_episode(outside_data, dingo):
    paths = [*outside_data.glob("maps/*/*.yaml"), *outside_data.glob("floorplans/*/*.yaml")]
    assert paths
    for path in paths:
        episode = EpisodeSampler(load_map(path), dingo).sample(np.random.default_rng(0), False)
        assert 4 <= episode.shortest <= 20, path
