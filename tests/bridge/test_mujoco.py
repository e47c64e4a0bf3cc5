import math
import subprocess

import numpy as np
import pytest
from std_msgs.msg import UInt32

from live import operating, started
from worlds import START, hall
from xnavdp.errors import Refusal
from xnavdp.ros.node import LATCHED
from xnavdp.settings import RobotSettings
from xnavdp.sim.backends import make_simulator
from xnavdp.sim.generator import Split, generate
from xnavdp.sim.interface import Spawn
from xnavdp.sim.scene import Material
from xnavdp.sim.solids import solids_of


def test_a_go2_walks_to_a_goal_in_the_graph(outside_data):
    up = ["xnavdp", "up", "go2", "backend:=mujoco", "rviz:=false", "web:=false"]
    with started(*up, f"locomotion:={outside_data}/locomotion/go2"), operating("sim") as operator:
        contacts = []
        operator.create_subscription(UInt32, "truth/contacts", contacts.append, LATCHED)
        operator.until_ready()
        operator.send("base_link", 1.0, 1.0)
        assert operator.until_ended() == "arrived" and contacts[-1].data == 0


def test_missing_or_broken_policies_are_named(tmp_path):
    def spawn(name, folder):
        robot = RobotSettings(robot=name).load()
        make_simulator("mujoco", str(folder)).reset(0, Spawn(robot, hall(), START, 0))

    with pytest.raises(Refusal, match=r"must hold go2\.xml and policy\.onnx"):
        spawn("go2", tmp_path)
    for name in ("go2.xml", "policy.onnx", "g1_12dof.xml", "policy.npz"):
        (tmp_path / name).write_text("version https://git-lfs.github.com/spec/v1")
    for name in ("go2", "g1"):
        with pytest.raises(Refusal, match=f"is not the {name.capitalize()}'s walking policy"):
            spawn(name, tmp_path)
    command = ["xnavdp", "eval", "--robot", "g1", "--backend", "mujoco"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 2 and "locomotion: name the folder" in ended.stderr


def test_boxes_hold_exactly_the_scenes_volume():
    scene = generate(Split.VALIDATION, 0, 2)
    solids = solids_of(scene)
    raised = ~np.isin(solids.materials, (Material.FLOOR, Material.PIT))
    volume = (scene.top - scene.bottom)[scene.top > 0].sum(dtype=float) * scene.cell**2
    assert math.isclose(8 * solids.half_sizes[raised].prod(axis=1).sum(), volume, rel_tol=1e-5)
    assert 4 * solids.half_sizes[~raised, :2].prod(axis=1).sum() == pytest.approx(scene.size.prod())
