"""`record:=` in the simulated graph, then `report` and `replay` on what it wrote."""

import math
import resource
import subprocess
import time
from contextlib import ExitStack
from itertools import pairwise

import av
import numpy as np
import psutil
import pytest
from geometry_msgs.msg import PoseStamped
from rosbags.highlevel import AnyReader

from live import node_process, operating, started
from xnavdp.bags.reading import Bag
from xnavdp.bags.report import report
from xnavdp.bags.roles import Choices
from xnavdp.ros import readers

UP = ["xnavdp", "up", "dingo", "rviz:=false", "web:=false"]


def until_recording(operator):
    operator.until_ready()
    operator.until(lambda: operator.says("recorder").startswith("recording to"), 60)
    operator.pause(1.0)


def test_a_recorded_run_is_scored_as_the_simulator_saw_it_and_replayed(tmp_path):
    bag, truth = tmp_path / "run", []
    with started(*UP, f"record:={bag}"), operating("sim") as operator:
        until_recording(operator)
        operator.create_subscription(PoseStamped, "truth/pose", truth.append, 50)
        operator.until(lambda: truth)
        operator.send("map", 4.6, 4.6)
        assert operator.until_ended() == "arrived"
        operator.pause(0.3)
    began, ended = (float(status["stamp"]) for status in operator.statuses)
    trail = [readers.read_pose(one.pose)[:2] for one in truth]

    figures = report(bag, Choices()).figures
    (goal,) = figures["goals"]
    assert (figures["clean_success_rate"], figures["warnings"], goal["contacts"]) == (1.0, [], 0)
    assert goal["judged_by"] == "the true pose"
    assert goal["seconds"] == pytest.approx(ended - began, abs=0.15)
    assert goal["path_length"] == pytest.approx(
        sum(math.dist(*leg) for leg in pairwise(trail)), abs=0.06
    )
    assert goal["distance_left"] == pytest.approx(math.dist(trail[-1], (4.6, 4.6)), abs=0.04)
    # Round the sofa's corner at (3.1, 4.1), a robot's half-width off; the straight line is 3.68 m.
    assert goal["shortest_is"] == "the way through the map"
    assert goal["shortest_length"] == pytest.approx(3.8, abs=0.1)

    with AnyReader([bag]) as reader:
        depth = reader.topics["/sim/sensors/camera_0/depth/image/compressedDepth"]
        times = [time * 1e-9 for _, time, _ in reader.messages(depth.connections)]
        assert 1 / np.diff(times).mean() == pytest.approx(5, abs=0.6)
        assert reader.topics["/sim/sensors/camera_0/color/image/compressed"].msgcount > 20

    again = subprocess.run([*UP, f"record:={bag}"], capture_output=True, text=True)
    assert again.returncode == 2 and "never overwritten" in again.stderr

    subprocess.run(["xnavdp", "replay", bag, "--out", tmp_path / "run.mp4"], check=True)
    with av.open(tmp_path / "run.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode()]
    assert len(frames) == pytest.approx(len(times), abs=4)
    plan_blue = (
        np.abs(frames[len(frames) // 2][:, 320:].astype(int) - (24, 96, 200)).max(axis=-1) < 40
    )
    assert plan_blue.sum() > 200


@pytest.mark.parametrize("mishap", ["kill -9", "a full disk"])
def test_all_but_the_last_two_seconds_survive(tmp_path, mishap):
    truth = []
    with started(*UP, f"record:={tmp_path}") as graph, operating("sim") as operator:
        until_recording(operator)
        operator.create_subscription(PoseStamped, "truth/pose", truth.append, 50)
        operator.send("map", 8.4, 2.2)
        operator.pause(2.5)
        struck_at = readers.seconds(truth[-1].header.stamp)
        if mishap == "kill -9":
            node_process(graph, "recorder").kill()
        else:
            (recorder,) = (
                one
                for one in psutil.Process(graph.pid).children()
                if "recorder" in one.cmdline()[2]
            )
            room = next(tmp_path.glob("*.mcap")).stat().st_size + 1000
            recorder.rlimit(resource.RLIMIT_FSIZE, (room, room))
            operator.until(lambda: "recording has stopped" in operator.says("recorder"))
        time.sleep(0.3)
        assert operator.outcome == "active"
    figures = report(tmp_path, Choices()).figures
    assert figures["goals"][0]["outcome"] == "unfinished" and "cut short" in figures["warnings"][0]
    with ExitStack() as held:
        *_, (_, last, _) = Bag(tmp_path, held).messages(["/sim/truth/pose"])
    assert last > struck_at - 2
