import io
import json
import subprocess
import sys

import numpy as np
import pytest
import yaml
from PIL import Image

from xnavdp.cli import main
from xnavdp.errors import Refusal
from xnavdp.evaluation.pairs import read_pairs

ROWS = [[1.5, -2, 3, 4.25, 0.5], [0, 0, 1, 1, -3]]


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,3,4.25,0.5\n0,0,1,1,-3",
        "Trials\n\tstart_x\tstart_y\tgoal_x\tgoal_y\tstart_yaw\n"
        "\t1.5\t\N{MINUS SIGN}2\t3\t4.25\t0.5\n\t0\t0\t1\t1\t-3",
        "# start, goal, yaw\n1.5 -2  3 4.25 0.5 \n\n0 0 1 1 -3\n",
        "\ufeffStart X;Start Y;Goal X;Goal Y;Start yaw\r\n"
        "1,5;-2;3;4,25;0,5\r\n0;0;1;1;-3\r\n;;;;\r\n",
        "name, start_yaw, goal_x, goal_y, start_x, start_y\n"
        '"a, b", .5, 3, 4.25, 1.5, -2\nc,-3,1,1,0,0',
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    (path := tmp_path / "pairs.csv").write_bytes(text.encode())
    assert read_pairs(path).tolist() == ROWS


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "expected 1 to 100000 rows"),
        ("a.csv", b"1,2,3,4,5\n1,2,x,4,5", "line 2: expected numbers"),
        ("a.csv", b"1,2,3,4,5\n1,5,2,3,4,5", "line 2: expected numbers"),
        ("a.csv", b"start_x,start_y,goal_x,goal_y\n1,2,3,4", "must name start_yaw"),
        ("a.csv", b"1,2,3,4,5\n#N/A,2,3,4,5", "line 2: expected numbers"),
        ("a.csv", b"1,2,3,4,nan", "pair 1 is not finite"),
        ("a.npy", npy(np.zeros((3, 4))), "rows of start_x"),
        ("a.npy", npy(np.array([{}], object)), "a.npy: "),
        ("a.npy", npy(np.zeros((9, 5)))[:-8], "a.npy: "),
    ],
)
def test_a_bad_file_is_refused_with_the_place(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Refusal, match=cause):
        read_pairs(tmp_path / name)


def test_eval_drives_each_pair_in_a_turned_map_and_draws_the_failure(tmp_path, capsys):
    floor = np.full((80, 1500), 254, np.uint8)
    Image.fromarray(floor).save(tmp_path / "hall.pgm")
    description = {
        "image": "hall.pgm",
        "resolution": 0.05,
        "origin": [10, 0, np.pi / 2],
        "negate": 0,
    }
    (tmp_path / "hall.yaml").write_text(
        yaml.safe_dump(description | {"occupied_thresh": 0.65, "free_thresh": 0.2})
    )
    pairs, out = tmp_path / "pairs.npy", tmp_path / "out.json"
    command = (
        f"eval --scene {tmp_path}/hall.yaml --episodes {pairs} --json {out} --policy route-follower"
    )

    np.save(pairs, [[8, 1, 8, 3, 1.57], [8, 1, 12, 3, 0]])
    assert main(command.split()) == 2
    assert "pair 2: its goal lies outside the map" in capsys.readouterr().err

    np.save(pairs, [[8, 1, 8, 3, 1.57], [8, 1, 8, 73, 1.57]])
    assert main(command.split()) == 0
    near, far = json.loads(out.read_text())["results"]
    assert (near["success"], near["picture"], near["shortest"]) == (
        True,
        "",
        pytest.approx(2, abs=0.06),
    )
    assert near["seconds"] < 9, "it starts facing the goal"
    assert "out of time" in far["reason"] and Image.open(far["picture"]).width == 900


def test_barn_scores_by_the_challenges_rule(outside_data, tmp_path):
    worlds, out = outside_data / "barn/barn_worlds.npz", tmp_path / "barn.json"
    subprocess.run(
        [sys.executable, "benchmarks/barn.py", worlds, "--every=99", "--json", out], check=True
    )
    figures, lengths = json.loads(out.read_text()), np.load(worlds)["optimal_path_length"][::99]
    assert figures["episodes"] == 3 and figures["success_rate"] > 0.6
    for result, length in zip(figures["results"], lengths, strict=True):
        expected = length / 2 / np.clip(result["seconds"], length, 4 * length)
        assert result["score"] == pytest.approx(expected * (result["outcome"] == "success"))
