"""Where policies are kept. Apart from `weights`, so that checking a name needs no torch."""

from pathlib import Path

from xnavdp.errors import Refusal

POLICY_FILE, LATEST_FILE = "policy.safetensors", "latest.safetensors"  # a run's best, and its last

SHIPPED = {
    name: Path(__file__).parent / "shipped" / f"{name}.safetensors"
    for name in ("compact", "compact-imitation")
}


def locate_policy(policy: str) -> Path:
    """The file behind a shipped name, a training folder or a path."""
    path = SHIPPED.get(policy, Path(policy).expanduser())
    if path.is_dir():
        path /= POLICY_FILE
    if not path.is_file():
        raise Refusal(f"{path}: no such policy file; the shipped policies are {', '.join(SHIPPED)}")
    return path
