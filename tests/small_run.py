"""A post-training run small enough for a test."""

import yaml

from xnavdp.training.folders import load_tensors

SETTINGS = {
    "collection": {"robots": 4, "warm_up": 2, "candidates": 2, "memory": 6, "image_width": 64},
    "learning": {
        "updates": 2,
        "critic_batch": 8,
        "actor_batch": 2,
        "critic_warm_up": 0,
        "samples": 4,
    },
    "validation": {"episodes": 1, "rounds": 1000},
}


def settings_file(folder, **groups):
    path = folder / "settings.yaml"
    merged = {name: SETTINGS.get(name, {}) | groups.get(name, {}) for name in SETTINGS | groups}
    path.write_text(yaml.safe_dump(merged))
    return path


def rounds_in(out):
    """Of the last checkpoint."""
    path = out / "checkpoint.pt"
    return load_tensors(path)["progress"]["rounds"] if path.exists() else -1
