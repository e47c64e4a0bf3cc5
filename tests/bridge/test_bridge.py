import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import numpy as np
import psutil
import pytest
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import String

from live import START_LIMIT, started
from small_run import rounds_in, settings_file
from xnavdp.errors import Refusal
from xnavdp.geometry import Pose, Velocity
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.generator import Split, generate
from xnavdp.sim.interface import Spawn
from xnavdp.training.bodies import random_robot
from xnavdp.training.network import load_network
from xnavdp_sim_bridge.remote import RemoteSimulator


@contextmanager
def client():
    rclpy.init()
    node, executor = Node("client"), SingleThreadedExecutor()
    remote = RemoteSimulator(node)
    executor.add_node(node)
    spinner = threading.Thread(target=executor.spin)
    spinner.start()
    try:
        yield node, remote
    finally:
        remote.close()
        executor.shutdown()
        spinner.join()
        rclpy.shutdown()


def test_the_remote_simulator_answers_exactly_as_the_local_one():
    rng, scenes = np.random.default_rng(0), [generate(Split.TRAINING, 0, kind) for kind in (0, 2)]
    spawns = [
        Spawn(random_robot(rng), scenes[slot // 6], Pose(3, 4, slot), slot) for slot in range(12)
    ]
    commands = [Velocity(*rng.uniform(-0.5, 0.5, 2)) for _ in spawns]

    def answers(simulator):
        first = [simulator.reset(slot, spawn) for slot, spawn in enumerate(spawns)]
        return (
            first,
            simulator.step(commands, 0.5),
            simulator.render(160, True),
            simulator.render(64),
        )

    with started(sys.executable, "-m", "xnavdp_sim_bridge.nodes.bridge") as bridge:
        with client() as (node, remote):
            stray = node.create_publisher(String, "bridge_heartbeat", 1)
            node.create_timer(0.1, lambda: stray.publish(String(data="hello")))
            np.testing.assert_equal(answers(remote), answers(BuiltinSimulator()))
        assert bridge.wait(10) == 0


def test_a_bridge_of_another_version_is_refused():
    with client() as (node, remote):
        heartbeat = node.create_publisher(String, "bridge_heartbeat", 1)
        beat = String(data=json.dumps({"version": 2, "from": "newer", "to": ""}))
        node.create_timer(0.1, lambda: heartbeat.publish(beat))
        with pytest.raises(Refusal, match="speaks version 2, not 1"):
            remote.render(64)


def test_either_nodes_death_is_reported_and_the_run_goes_on_from_its_checkpoint(tmp_path):
    out, log, reached = tmp_path / "run", tmp_path / "log", 1
    command = ["xnavdp", "up", "train", f"out:={out}", f"settings:={settings_file(tmp_path)}"]
    for victim in ("bridge", "trainer"):
        resume = f"resume:={out.exists()}"
        with log.open("w") as stream, started(*command, resume, stderr=stream) as graph:
            deadline = time.monotonic() + START_LIMIT
            while rounds_in(out) <= reached:
                assert graph.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            children = psutil.Process(graph.pid).children()
            next(child for child in children if f"nodes.{victim}" in child.cmdline()[2]).kill()
            assert graph.wait(40) != 0
        assert f"the {victim} has been silent for 10 s; continue" in log.read_text()
        reached = rounds_in(out)

    subprocess.run([*command, "resume:=true", "rounds:=2"], check=True, timeout=START_LIMIT)
    assert rounds_in(out) == reached + 2
    assert load_network(str(out / "latest.safetensors")).config.critic_width
