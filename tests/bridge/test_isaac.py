import json
import os
import subprocess
import sys

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import UInt32

from live import operating, started
from scene_roots import write_scene_root
from simulators import simulator_for
from small_run import rounds_in, settings_file
from worlds import START, ahead, hall
from xnavdp.errors import Refusal
from xnavdp.geometry import STILL, Velocity
from xnavdp.ros.node import LATCHED
from xnavdp.sim.generator import DEMO_GOAL, Split, demo_scene
from xnavdp.sim.interface import Spawn
from xnavdp.sim.scene import Walk
from xnavdp.training.gqrm.courses import Courses
from xnavdp.training.gqrm.recipe import Options
from xnavdp.training.network import load_network

needs_isaac = pytest.mark.isaac


@pytest.mark.parametrize(
    ("command", "python", "cause"),
    [
        ("up go2 backend:=isaac", "", "Isaac Lab is not installed"),
        ("up train backend:=isaac", "/nowhere/python", "is not a program"),
        ("eval --backend isaac --episodes 1", sys.executable, "No module named 'isaaclab'"),
    ],
)
def test_without_isaac_it_says_what_to_install(command, python, cause):
    environment = os.environ | {"XNAVDP_ISAAC_PYTHON": python}
    ended = subprocess.run(
        ["xnavdp", *command.split()], env=environment, capture_output=True, text=True, timeout=60
    )
    assert ended.returncode == 2 and "Traceback" not in ended.stderr
    assert cause in ended.stderr and "./run install-isaac" in ended.stderr


def test_each_stage_has_one_scene_and_one_body_and_the_bodies_take_turns():
    recipe = Options(backend="isaac", locomotion="policies").recipe()
    courses = Courses("generated", recipe.collection.bodies, Split.TRAINING, 0)
    for turn, name in enumerate(["dingo", "go2", "g1", "dingo"]):
        stream = courses.on_stage(0, turn)
        first, second = next(stream), next(stream)
        assert first.scene is second.scene and first.robot.name == second.robot.name == name
        assert first.episode.start != second.episode.start


@needs_isaac
def test_environments_move_reset_and_meet_people_each_on_its_own(dingo):
    scene = hall()
    scene.walks.append(Walk(ahead(3.0).xy, ahead(3.0, 0.01).xy, 0.01))
    with simulator_for("isaac") as simulator:
        for slot, start in enumerate((START, START, ahead(0, 3.0))):
            simulator.reset(slot, Spawn(dingo, scene, start, slot))
        near, _, far = (frame.depth[25, 78:82].max() for frame in simulator.render(160))
        assert 2.2 < near < 2.6 and not 0 < far < 5
        commands = [Velocity(0.5, 0), STILL, Velocity(0.5, 0)]
        states = [simulator.step(commands, 1.0) for _ in range(6)]
        assert np.any([[s.touching for s in row] for row in states], 0).tolist() == [1, 0, 0]

        simulator.reset(0, Spawn(dingo, scene, START, 0))
        places = [state.pose.x - START.x for state in simulator.step([STILL] * 3, 0.1)]
        assert places == pytest.approx([0, 0, 2.9], abs=0.15)
        simulator.reset(0, Spawn(dingo, hall(), START, 0))
        with pytest.raises(Refusal, match="must share one scene"):
            simulator.render(160)


@needs_isaac
@pytest.mark.parametrize(("name", "goal"), [("dingo", None), ("go2", (1, 1)), ("g1", (1, 1))])
def test_each_robot_reaches_a_goal_sent_over_ros(name, goal, request):
    up = ["xnavdp", "up", name, "backend:=isaac", "rviz:=false", "web:=false"]
    if name != "dingo":
        up.append(f"locomotion:={request.getfixturevalue('outside_data')}/locomotion")
    with started(*up), operating("sim") as operator:
        contacts, poses = [], []
        operator.create_subscription(UInt32, "truth/contacts", contacts.append, LATCHED)
        operator.create_subscription(PoseStamped, "truth/pose", poses.append, 10)
        operator.until(lambda: poses, 600)
        operator.until_ready()
        operator.send(*(("base_link", *goal) if goal else ("map", *DEMO_GOAL)))
        assert operator.until_ended(400) == "arrived" and contacts[-1].data == 0
    if not goal:
        trail = np.array([(one.pose.position.x, one.pose.position.y) for one in poses])
        scene = demo_scene()
        assert scene.blocked(0.5)[scene.along(trail[0], trail[-1])].any(), "it went round"
        assert trail[-1] == pytest.approx(DEMO_GOAL, abs=0.35)


@needs_isaac
def test_the_training_graph_collects_updates_and_saves(tmp_path):
    settings, out = settings_file(tmp_path, collection={"rounds_per_stage": 3}), tmp_path / "run"
    arguments = [f"out:={out}", f"settings:={settings}", "rounds:=5", "backend:=isaac"]
    subprocess.run(["xnavdp", "up", "train", *arguments], check=True, timeout=900)
    before, after = load_network("compact"), load_network(str(out / "latest.safetensors"))
    assert rounds_in(out) == 5 and not before.path_output.weight.equal(after.path_output.weight)


@needs_isaac
def test_the_papers_preset_drives_round_a_block_in_a_usd_scene(tmp_path):
    write_scene_root(tmp_path)
    command = ["xnavdp", "eval", "--preset", "paper", "--backend", "isaac", "--episodes", "1"]
    command += ["--scene", tmp_path / "internscenes_home/scenes_home/FLAT"]
    subprocess.run([*command, "--json", tmp_path / "out.json"], check=True, timeout=900)
    (result,) = json.loads((tmp_path / "out.json").read_text())["results"]
    assert result["success"] and not result["contact"]
    assert 4.4 < result["travelled"] < 5.6, "round the block, but straight over the blanket"
