import math
import subprocess

import numpy as np
import pytest
from std_msgs.msg import UInt32

from live import operating, started
from worlds import START, ahead, hall
from xnavdp.errors import Refusal
from xnavdp.evaluation.episodes import Episode
from xnavdp.evaluation.lockstep import Stack, run_episode
from xnavdp.geometry import STILL, Velocity
from xnavdp.ros.node import LATCHED
from xnavdp.settings import RobotSettings
from xnavdp.sim.backends import make_simulator
from xnavdp.sim.generator import Split, generate
from xnavdp.sim.interface import Spawn
from xnavdp.sim.scene import Material
from xnavdp.sim.solids import solids_of


@pytest.fixture(params=["builtin dingo", "mujoco dingo", "mujoco go2", "mujoco g1"])
def world(request):
    backend, name = request.param.split()
    folder = "" if name == "dingo" else request.getfixturevalue("outside_data") / "locomotion"
    return make_simulator(backend, str(folder)), RobotSettings(robot=name).load()


def hold(simulator, command, seconds):
    return [simulator.step([Velocity(*command)], 0.04)[0] for _ in range(round(seconds / 0.04))]


def test_every_simulator_keeps_the_contract(world):
    simulator, robot = world
    scene = hall()
    scene.add_slab(ahead(2.05), 0.1, 6.0)
    scene.add_slab(ahead(1.95, -0.9), 0.1, 0.8, material=Material.DEPTHLESS)

    def seen_at(state):
        """The wall's distance from the start, by the depth image and odometry."""
        (frame,), lens = (frames := simulator.render(160, color=True)), frames[0].intrinsics
        rows, columns = np.nonzero(frame.depth)
        rays = np.stack([(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, 1 + 0 * rows])
        camera = state.odometry.base_transform(robot.base_height) @ robot.camera.mount
        x, y, z = camera[:3, :3] @ (rays * frame.depth[rows, columns]) + camera[:3, 3:]
        assert frame.color.shape == (90, 160, 3) and frame.color.any()
        assert not ((z > 0.15) & (z < 1.5) & (np.abs(y + 0.9) < 0.25)).any(), "no depth there"
        return np.median(x[z > 0.15])

    state = simulator.reset(0, Spawn(robot, scene, START, 0))
    assert (state.pose, state.odometry.pose, state.odometry.stamp) == (START, (0, 0, 0), 0)
    assert seen_at(state) == pytest.approx(2.0, abs=0.03)
    state = hold(simulator, (0.4, 0.3), 1.6)[-1]
    assert 0.3 < state.pose.yaw < 0.75 and 0.4 < state.pose.x - START.x < 0.7
    assert state.odometry.pose == pytest.approx(
        (*(state.pose.xy - START.xy), state.pose.yaw), abs=0.08
    )
    assert seen_at(state) == pytest.approx(2.0, abs=0.03) and not state.touching

    resting = hold(simulator, STILL, 8.0)
    assert resting[-1].pose == pytest.approx(resting[40].pose, abs=0.1)
    simulator.reset(0, Spawn(robot, scene, START, 0))
    bump = next(state for state in hold(simulator, (0.5, -0.05), 7.0) if state.touching)
    assert bump.pose.x - START.x == pytest.approx(2.0 - robot.footprint.length / 2, abs=0.15)


def test_the_stack_takes_each_body_round_a_stairwell(world, policy):
    simulator, robot = world
    scene = hall()
    scene.add_pit(ahead(2.5), 1.5, 2.0, 1.0)
    episode = Episode(START, ahead(5.0).xy, 5.0)
    result, _ = run_episode(simulator, Stack(robot, policy), scene, episode)
    assert (result.reason, result.contact) == ("arrived", False)

    simulator.reset(0, Spawn(robot, scene, START, 0))
    blindly = hold(simulator, (0.5, -0.05), 8.0)
    assert any(state.touching for state in blindly)
    assert blindly[-1].fallen or robot.name != "g1"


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
