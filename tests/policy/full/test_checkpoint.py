import os
import subprocess
import sys
import zipfile

import pytest
import torch

from xnavdp.errors import Refusal
from xnavdp.policy.full.checkpoint import listing, read_checkpoint
from xnavdp.policy.loading import load_policy
from xnavdp.policy.locations import locate_policy


def hollow(kind):
    """The published shapes, in a few bytes each."""
    return {name: torch.ones(()).expand(row.shape) for name, row in listing(kind).items()}


@pytest.mark.parametrize("kind", ["x-navdp", "navdp"])
def test_a_file_is_recognised_by_its_tensors_and_needs_only_the_used_ones(tmp_path, kind):
    used = {name: tensor for name, tensor in hollow(kind).items() if listing(kind)[name].used}
    torch.save(used, tmp_path / "any name")
    checkpoint = read_checkpoint(tmp_path / "any name")
    assert (checkpoint.kind, checkpoint.tensors.keys()) == (kind, used.keys())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"action_head_ft.bias": None}, "tensor action_head_ft.bias: missing"),
        ({"action_head.bias": torch.ones(4)}, r"has shape \[4\], but must have \[3\]"),
        ({"action_head.bias": torch.tensor([0, torch.nan, 0])}, "action_head.bias: holds NaN"),
        ({"action_head.bias": torch.ones(3).int()}, "not floating-point"),
    ],
)
def test_a_damaged_checkpoint_is_refused_with_the_tensor(tmp_path, change, cause):
    torch.save(hollow("x-navdp") | change, tmp_path / "file")
    with pytest.raises(Refusal, match=cause):
        load_policy(str(tmp_path / "file"))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def truncated(path):
    torch.save(hollow("x-navdp"), path)
    os.truncate(path, 100_000)


def other_archive(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("notes.txt", "hello")


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (truncated, "cut short at 100,000 bytes"),
        (other_archive, "no PyTorch checkpoint"),
        (lambda path: torch.save({"conv1.weight": torch.ones(1)}, path), "neither.*conv1.weight"),
        (lambda path: torch.save([torch.ones(1)], path), "holds a list"),
        (lambda path: torch.save(Trap(path.with_name("sprung")), path), "could run code"),
        (lambda path: path.write_text("version https://git-lfs"), "nor a PyTorch checkpoint"),
    ],
)
def test_a_foreign_file_is_refused_with_the_cause(tmp_path, write, cause):
    write(tmp_path / "model.ckpt")
    with pytest.raises(Refusal, match=cause):
        load_policy(str(tmp_path / "model.ckpt"))
    assert not (tmp_path / "sprung").exists()


def test_a_hub_address_goes_through_the_hubs_cache(tmp_path):
    repository, commit = tmp_path / "models--InternRobotics--X-NavDP", "c" * 40
    cached = repository / "snapshots" / commit / "x-navdp_posttrain.ckpt"
    for path, content in ((cached, "weights"), (repository / "refs" / "main", commit)):
        path.parent.mkdir(parents=True)
        path.write_text(content)

    def locate(name):
        script = "import sys, xnavdp.policy.locations as it; print(it.locate_policy(sys.argv[1]))"
        command = [sys.executable, "-c", script, f"hf://InternRobotics/X-NavDP{name}"]
        offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
        return subprocess.run(command, env=offline, capture_output=True, text=True)

    assert locate(f"/{cached.name}").stdout.strip() == str(cached)
    assert locate(f"@{commit}/{cached.name}").stdout.strip() == str(cached)
    assert "other.ckpt: cannot be downloaded" in locate("/other.ckpt").stderr
    with pytest.raises(Refusal, match="must have the form"):
        locate_policy("hf://X-NavDP")
