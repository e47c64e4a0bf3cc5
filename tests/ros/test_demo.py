import subprocess

import pytest
from PIL import Image


def test_the_headless_demo_arrives_and_draws_the_run(tmp_path):
    done = subprocess.run(
        ["xnavdp", "demo", "--headless", "--out", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "without contact" in done.stdout
    assert "Traceback" not in done.stderr
    with Image.open(tmp_path / "demo.png") as picture:
        assert (24, 96, 200) in {colour for _, colour in picture.getcolors(10**6)}  # the trail


@pytest.mark.parametrize(
    ("argument", "cause"),
    [("policy", "not a whole safetensors file"), ("scene", "resolution: Field required")],
)
def test_a_file_that_a_node_refuses_ends_the_graph(tmp_path, argument, cause):
    path = tmp_path / "a wrong: file"
    path.write_text("image: map.pgm")
    command = ["xnavdp", "up", "dingo", "web:=false", "rviz:=false", f"{argument}:={path}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert f"{path}: {cause}" in done.stderr
    assert "Traceback" not in done.stderr
