"""The MuJoCo back end: robots that roll or walk, touch things and can fall."""

import os

# Read when `mujoco` is imported. EGL needs no display, and without a GPU runs on the processor.
os.environ.setdefault("MUJOCO_GL", "egl")
