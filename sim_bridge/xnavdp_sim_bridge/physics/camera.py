"""Colour and depth from OpenGL, with no window."""

import math
from functools import cache

import mujoco
import numpy as np

from xnavdp.errors import Refusal
from xnavdp.geometry import Array, rigid
from xnavdp.perception.camera import Intrinsics
from xnavdp.robots.description import Camera
from xnavdp.sim.raycast import MAX_DEPTH
from xnavdp_sim_bridge.physics.world import PEOPLE

_NEAR = 0.05


def add_camera(spec: mujoco.MjSpec, camera: Camera) -> None:
    mount, quaternion = camera.mount @ rigid((0, 0, 0), roll=math.pi), np.zeros(4)
    mujoco.mju_mat2Quat(quaternion, mount[:3, :3].ravel())
    spec.worldbody.first_body().add_camera(name="depth", pos=mount[:3, 3], quat=quaternion)
    visual = spec.visual
    spec.stat.extent = 1.0  # the clipping planes are multiples of it
    visual.map.znear, visual.map.zfar = _NEAR, MAX_DEPTH
    visual.quality.offsamples = visual.quality.shadowsize = 0
    visual.quality.numslices, visual.quality.numstacks = 16, 4
    visual.headlight.ambient, visual.headlight.specular = (0.5, 0.5, 0.5), (0, 0, 0)


@cache
def _gl_context() -> "mujoco.GLContext":
    try:
        return mujoco.GLContext(1, 1)
    except (AttributeError, ImportError, RuntimeError) as error:
        raise Refusal(
            f"MuJoCo cannot render ({error}); install EGL: "
            "sudo apt install libegl1 libegl-mesa0 libgl1-mesa-dri"
        ) from None


class Renderer:
    def __init__(self, model: mujoco.MjModel, lens: Intrinsics) -> None:
        self._model, self.lens = model, lens
        self._camera, self._options = mujoco.MjvCamera(), mujoco.MjvOption()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._camera.fixedcamid = model.camera("depth").id
        model.camera("depth").fovy = 2 * math.degrees(math.atan(lens.height / 2 / lens.fy))
        model.vis.global_.offwidth, model.vis.global_.offheight = lens.width, lens.height
        self._options.geomgroup = np.arange(len(self._options.geomgroup)) <= PEOPLE
        self._options.sitegroup[:] = 0
        self._scene = mujoco.MjvScene(model, maxgeom=200)
        _gl_context().make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

    def render(self, data: mujoco.MjData) -> tuple[Array, Array]:
        """Exact depth, with 0 for the sky and for what is pure black, and RGB."""
        _gl_context().make_current()
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, data, self._options, None, self._camera, everything, self._scene
        )
        shape = (self.lens.height, self.lens.width)
        color, buffer = np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32)
        viewport = mujoco.MjrRect(0, 0, *shape[::-1])
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(color, buffer, viewport, self._context)
        depth = _NEAR / (1 - buffer * np.float32(1 - _NEAR / MAX_DEPTH))
        depth[(color[..., 0] | color[..., 1] | color[..., 2]) == 0] = 0
        return depth[::-1].copy(), color[::-1].copy()
