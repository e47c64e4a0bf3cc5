import json

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from xnavdp.errors import Refusal
from xnavdp.policy.locations import locate_policy
from xnavdp.training.network import load_network, save_network

SHIPPED = locate_policy("compact")


def test_a_saved_policy_loads_unchanged_from_its_folder(tmp_path):
    network = load_network("compact-imitation")
    save_network(network, tmp_path / "policy.safetensors", {})
    torch.testing.assert_close(load_network(str(tmp_path)).state_dict(), network.state_dict())
    assert SHIPPED.stat().st_size < 10e6


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda header, _: header.update(format_version=3), "format_version: is 3"),
        (lambda header, _: header.update(observation_version=0), "observation_version: is 0"),
        (lambda header, _: header["config"].update(width=10**6), "config.width: "),
        (lambda header, _: header["config"].update(width=64), r"tensor .*: has shape \[256\]"),
        (lambda _, tensors: tensors.pop("norm.bias"), "tensor norm.bias: missing"),
        (lambda _, tensors: tensors.update(extra=torch.ones(1)), "tensor extra: unknown"),
        (lambda _, tensors: tensors["norm.bias"].fill_(torch.nan), "tensor norm.bias: holds NaN"),
        (
            lambda _, tensors: tensors.update(a=torch.ones(1).bfloat16()),
            "its tensors must be float32",
        ),
    ],
)
def test_a_wrong_file_is_refused_with_the_field(tmp_path, spoil, message):
    with safe_open(SHIPPED, "pt") as stored:
        header = json.loads(stored.metadata()["xnavdp"])
    tensors, path = load_file(SHIPPED), tmp_path / "spoilt.safetensors"
    spoil(header, tensors)
    save_file(tensors, path, {"xnavdp": json.dumps(header)})
    with pytest.raises(Refusal, match=f"^{path}: {message}"):
        load_network(str(path))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: path.write_bytes(SHIPPED.read_bytes()[:-100]), "not a whole safetensors"),
        (lambda path: torch.save({"a": 1}, path), "not a whole safetensors"),
        (lambda path: save_file({"a": torch.ones(1)}, path), "not an xnavdp policy"),
        (lambda path: None, "no such policy file"),
    ],
)
def test_a_foreign_or_broken_file_is_refused(tmp_path, write, message):
    write(tmp_path / "file")
    with pytest.raises(Refusal, match=message):
        load_network(str(tmp_path / "file"))
