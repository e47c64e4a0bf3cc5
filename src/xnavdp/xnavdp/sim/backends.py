"""Simulators register under the entry point group `xnavdp.simulators`."""

import os
import shutil
import sys
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from xnavdp.errors import Refusal, require

if TYPE_CHECKING:  # the launch files check a name here, and should not wait for SciPy
    from xnavdp.sim.interface import Simulator

ISAAC = "isaac"
ISAAC_PYTHON = "XNAVDP_ISAAC_PYTHON"
ISAAC_REMEDY = (
    f"Build its environment with ./run install-isaac, or set {ISAAC_PYTHON} to a Python that has "
    "Isaac Lab 3.0; see docs/isaac.md"
)

_GROUP = "xnavdp.simulators"


def check_backend(backend: str, locomotion: str = "", also: str = "") -> None:
    """`also` is a further name that the caller accepts, for the message."""
    names = entry_points(group=_GROUP).names
    if backend not in names:
        known = ", ".join(filter(None, [*sorted(names), also]))
        raise Refusal(f"backend: '{backend}' is unknown; choose from {known}")
    if backend == "mujoco":
        require("mujoco", "onnxruntime")
    if backend == ISAAC:
        isaac_python()
    if locomotion and backend == "builtin":
        raise Refusal("locomotion: the built-in simulator has no legs; choose mujoco or isaac")


def isaac_python() -> str:
    """The program that runs Isaac Lab's Python."""
    if named := os.environ.get(ISAAC_PYTHON):
        if program := shutil.which(Path(named).expanduser()):
            return program
        raise Refusal(f"{ISAAC_PYTHON}: {named} is not a program. {ISAAC_REMEDY}")
    if find_spec("isaaclab"):
        return sys.executable
    raise Refusal(f"backend: Isaac Lab is not installed. {ISAAC_REMEDY}")


def make_simulator(backend: str, locomotion: str = "") -> "Simulator":
    """`locomotion` is the folder of walking policies, for a simulator with physics."""
    check_backend(backend, locomotion)
    options = {"locomotion": Path(locomotion).expanduser()} if locomotion else {}
    return entry_points(group=_GROUP)[backend].load()(**options)
