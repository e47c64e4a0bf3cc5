"""Simulators register under the entry point group `xnavdp.simulators`."""

from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from xnavdp.errors import Refusal

if TYPE_CHECKING:  # the launch files check a name here, and should not wait for SciPy
    from xnavdp.sim.interface import Simulator

_GROUP = "xnavdp.simulators"
_PLANNED = ("isaac",)


def check_backend(backend: str, locomotion: str = "", also: str = "") -> None:
    """`also` is a further name that the caller accepts, for the message."""
    names = entry_points(group=_GROUP).names
    if backend not in names:
        cause = "is not built yet" if backend in _PLANNED else "is unknown"
        known = ", ".join(filter(None, [*sorted(names), also]))
        raise Refusal(f"backend: '{backend}' {cause}; choose from {known}")
    if backend == "mujoco" and not (find_spec("mujoco") and find_spec("onnxruntime")):
        raise Refusal("backend: mujoco needs the extra of that name: pip install 'xnavdp[mujoco]'")
    if locomotion and backend == "builtin":
        raise Refusal("locomotion: the built-in simulator has no legs; choose the backend mujoco")


def make_simulator(backend: str, locomotion: str = "") -> "Simulator":
    """`locomotion` is the folder of walking policies, for a simulator with physics."""
    check_backend(backend, locomotion)
    options = {"locomotion": Path(locomotion).expanduser()} if locomotion else {}
    return entry_points(group=_GROUP)[backend].load()(**options)
