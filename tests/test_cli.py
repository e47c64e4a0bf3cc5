import json
import subprocess

import pytest

from xnavdp.cli import main


def test_eval_writes_the_contracts_report_and_repeats_itself(tmp_path):
    def report(name):
        command = "xnavdp eval --robot dingo --scene generated --episodes 2 --seed 7 --no-route"
        subprocess.run([*command.split(), "--json", tmp_path / name], check=True)
        return json.loads((tmp_path / name).read_text())

    first = report("first.json")
    assert first["episodes"] == len(first["results"]) == 2
    assert 0 < first["spl"] <= first["success_rate"] <= 1
    assert first["clean_success_rate"] >= first["success_rate"] - first["contact_rate"]
    assert (first["settings"]["seed"], first["settings"]["guard"]) == (7, True)
    assert report("second.json") == first


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --out x --minutes 0", "minutes: Input should be greater"),
        ("train --out x --preset theirs", "preset: Input should be 'default' or 'paper'"),
        ("train --out x --resume", "train.json: No such file"),
        ("train --out x --scene nowhere.yaml", "nowhere.yaml: No such file"),
        ("train --out x --policy nothing", "no such policy file"),
        ("up train minute:=1", "minute: unknown field"),
        ("up train backend:=gazebo", "'gazebo' is unknown; choose from builtin, isaac, mujoco"),
        ("report no_such_bag", "no such file"),
        ("eval --robot dingoo", "neither a file nor one of dingo, g1, go2"),
        ("eval --scene nowhere.yaml", "nowhere.yaml: No such file"),
        ("eval --episodes 0", "episodes: Input should be greater"),
        ("eval --seed -1", "seed: Input should be greater"),
        ("eval --policy nothing", "no such policy file"),
        ("eval --preset theirs", "preset: Input should be 'default' or 'paper'"),
        ("eval --json .", "it is a folder"),
        ("pretrain --out x --steps many", "steps: Input should be a valid integer"),
        ("up dingo max_speed=1", "must have the form name:=value"),
        ("up dingo maxspeed:=1", "maxspeed: unknown field"),
    ],
)
def test_a_refusal_exits_with_2_and_names_the_cause(command, cause, capsys):
    assert main(command.split()) == 2
    assert cause in capsys.readouterr().err
