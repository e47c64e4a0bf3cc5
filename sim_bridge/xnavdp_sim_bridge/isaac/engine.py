"""Which physics and renderer run: PhysX and RTX where Isaac Sim is installed, else Newton's."""

from contextlib import AbstractContextManager
from functools import cache
from importlib.util import find_spec
from typing import Any

from isaaclab.app import launch_simulation
from isaaclab.sim import SimulationCfg
from isaaclab_newton.physics import MJWarpSolverCfg, NewtonCfg
from isaaclab_newton.renderers import NewtonWarpRendererCfg
from isaaclab_physx.physics import PhysxCfg
from isaaclab_physx.renderers import IsaacRtxRendererCfg

from xnavdp.policy.precision import best_device


@cache
def has_isaac_sim() -> bool:
    return find_spec("isaacsim") is not None


def launched() -> AbstractContextManager[Any]:
    """USD must not be imported before this is entered, as Isaac Sim brings its own."""
    arguments = {"device": _device(), "enable_cameras": has_isaac_sim()}
    return launch_simulation(simulation(0.005, meshes=False), arguments)


def simulation(dt: float, meshes: bool) -> SimulationCfg:
    """`meshes` is whether the scene collides as triangles, which MuJoCo would make convex."""
    solver = MJWarpSolverCfg(integrator="implicitfast", use_mujoco_contacts=not meshes, nconmax=100)
    physics = PhysxCfg() if has_isaac_sim() else NewtonCfg(solver_cfg=solver)
    return SimulationCfg(dt=dt, device=_device(), physics=physics, save_logs_to_file=False)


def renderer() -> IsaacRtxRendererCfg | NewtonWarpRendererCfg:
    kind = IsaacRtxRendererCfg if has_isaac_sim() else NewtonWarpRendererCfg
    return kind(depth_clipping_behavior="zero")


def _device() -> str:
    return str(best_device())
