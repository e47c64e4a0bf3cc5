"""Simulators register under the entry point group `xnavdp.simulators`."""

from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from xnavdp.errors import Refusal

if TYPE_CHECKING:  # the launch files check a name here, and should not wait for SciPy
    from xnavdp.sim.interface import Simulator

_GROUP = "xnavdp.simulators"
_PLANNED = ("mujoco", "isaac")


def check_backend(backend: str, also: str = "") -> None:
    """`also` is a further name that the caller accepts, for the message."""
    names = entry_points(group=_GROUP).names
    if backend not in names:
        cause = "is not built yet" if backend in _PLANNED else "is unknown"
        known = ", ".join(filter(None, [*sorted(names), also]))
        raise Refusal(f"backend: '{backend}' {cause}; choose from {known}")


def make_simulator(backend: str) -> "Simulator":
    check_backend(backend)
    return entry_points(group=_GROUP)[backend].load()()
