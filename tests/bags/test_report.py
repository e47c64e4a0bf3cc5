"""Bags written by another library, as `ros2 bag record` lays them out."""

import csv
import json
import math
import subprocess
import sys

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from tf2_msgs.msg import TFMessage

from xnavdp.bags.reading import typestore
from xnavdp.bags.report import report
from xnavdp.bags.roles import Choices
from xnavdp.errors import Refusal
from xnavdp.geometry import Pose, Velocity, rigid
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.planning.plan import Plan
from xnavdp.ros import messages


def odometry(time, x, y, speed):
    reading = Odometry(time, Pose(x, y), Velocity(speed, 0))
    return time, "wheels/odom", messages.odometry_messages(reading, 0.0, "odom", "base")[0]


def status(time, number, outcome, reason="", goal=(3.0, 4.0)):
    message = messages.status_message(GoalStatus(number, goal, outcome, reason), "odom", time)
    return time, "navigation_status", message


def dog_leg(start=100.0):
    """3 m east at 0.5 m/s, a rest of 2 s, 4 m north, and plans that are 40 ms old."""
    for tick in range(170):
        time, east, north = tick / 10, min(tick / 20, 3), min(max(tick - 80, 0) / 20, 4)
        yield odometry(start + time, east, north, 0.5 * (time < 6 or 8 <= time < 16))
        if tick % 2:
            plan = Plan(start + time - 0.03, np.array([(east, north), (3, 4.1)]))
            yield start + time + 0.01, "plan", messages.plan_message(plan, "odom")


def run(start=100.0, number=1, reason="stopped"):
    ends = (
        status(start + 0.001, number, Outcome.ACTIVE),
        status(start + 16.05, number, Outcome.ARRIVED, reason),
    )
    return sorted([*dog_leg(start), *ends], key=lambda event: event[0])


def written(path, events, space="/dd100_0001/", storage=StoragePlugin.MCAP, compression=None):
    writer, topics = Writer(path, version=9, storage_plugin=storage), {}
    if compression:
        writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for time, topic, message in events:
            kind = f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
            name = topic if topic.startswith("/") else space + topic
            if name not in topics:
                topics[name] = writer.add_connection(name, kind, typestore=typestore())
            # Recorded on a wall clock, far from the stamps.
            writer.write(topics[name], round((time + 1e9) * 1e9), serialize_message(message))
    return path


@pytest.mark.parametrize("compression", [None, CompressionMode.FILE, CompressionMode.MESSAGE])
@pytest.mark.parametrize("storage", list(StoragePlugin))
def test_a_worked_run_in_every_container(tmp_path, storage, compression):
    bag = written(tmp_path / "bag", run(), storage=storage, compression=compression)
    figures = report(bag, Choices()).figures
    (goal,) = figures["goals"]
    assert goal == pytest.approx(
        {
            "goal": 1,
            "outcome": "arrived",
            "reason": "stopped",
            "success": True,
            "judged_by": "odometry alone",
            "seconds": 16.0,
            "path_length": 7.0,
            "shortest_length": 5.0,
            "shortest_is": "the straight line",
            "spl": 5 / 7,
            "distance_left": 0.0,
            "contacts": None,
            "stops": 1,
            "latency_median_ms": 40,
            "latency_p99_ms": 40,
        }
    )
    assert (figures["episodes"], figures["success_rate"], figures["contact_rate"]) == (1, 1.0, None)


def test_a_split_bag_is_read_in_order(tmp_path):
    events, folder = run(), tmp_path / "bag"
    folder.mkdir()
    for part in range(12):
        (file,) = written(tmp_path / f"{part}", events[22 * part : 22 * part + 22]).glob("*.mcap")
        file.rename(folder / f"bag_{part}.mcap")
    assert report(folder, Choices()).figures["goals"][0]["path_length"] == pytest.approx(7.0)


def test_goals_alone_are_placed_through_tf_and_judged_by_odometry(tmp_path):
    link = messages.transform_message(messages.header(0, "map"), "odom", rigid((10, 0, 0)))
    goal = PoseStamped(header=messages.header(0, "map"), pose=messages.pose_message(Pose(13, 4)))
    events = [
        (99, "/tf_static", TFMessage(transforms=[link])),
        (99.5, "goal_pose", goal),
        *dog_leg(),
    ]
    (row,) = report(written(tmp_path / "bag", events), Choices()).figures["goals"]
    assert (row["outcome"], row["spl"]) == ("arrived", pytest.approx(5 / 7))
    with pytest.raises(Refusal, match="tf does not connect its frame 'map'"):
        report(written(tmp_path / "no_tf", events[1:]), Choices())


def test_a_goal_that_was_given_up_or_never_finished_is_not_scored_as_zero(tmp_path):
    events = [*run()[:50], status(103.4, 1, Outcome.CANCELLED), status(103.4, 2, Outcome.ACTIVE)]
    figures = report(written(tmp_path / "bag", [*events, *run()[55:90]]), Choices()).figures
    assert [row["outcome"] for row in figures["goals"]] == ["cancelled", "unfinished"]
    assert (figures["episodes"], figures["success_rate"], figures["spl"]) == (0, None, None)


@pytest.mark.parametrize(
    ("goal", "drift", "success"), [((3, 4), 0.4, True), ((3, 4), 0.6, False), ((3, 4.6), 0.1, True)]
)
def test_the_true_pose_overrules_odometry_but_not_a_wide_tolerance(tmp_path, goal, drift, success):
    def truth(time, x, y):
        return time, "truth/pose", PoseStamped(pose=messages.pose_message(Pose(x, y)))

    events = [
        truth(99, 0, 0),
        status(99.5, 1, Outcome.ACTIVE, goal=goal),
        *dog_leg(),
        truth(117, 3, 4 - drift),
        status(117.1, 1, Outcome.ARRIVED, goal=goal),
    ]
    (row,) = report(written(tmp_path / "bag", events), Choices()).figures["goals"]
    assert (row["success"], row["judged_by"]) == (success, "the true pose")


def test_two_robots_need_a_choice(tmp_path):
    other = [(time, f"/other/{topic}", message) for time, topic, message in run(200.0, 7)]
    bag = written(tmp_path / "bag", [*run(), *other])
    with pytest.raises(Refusal, match="has goals in /dd100_0001, /other; choose one"):
        report(bag, Choices())
    assert report(bag, Choices(namespace="other")).figures["goals"][0]["goal"] == 7


def test_the_command_needs_no_ros_and_keeps_text_as_text(tmp_path):
    bag = written(tmp_path / "bag", run(reason="=1+1 <script>alert(1)</script>"))
    outputs = [f"--{kind}={tmp_path}/report.{kind}" for kind in ("json", "csv", "html")]
    without_ros = (
        "import sys; sys.modules.update(rclpy=None, nav_msgs=None, geometry_msgs=None); "
        "from xnavdp.cli import main; sys.exit(main())"
    )
    subprocess.run([sys.executable, "-c", without_ros, "report", bag, *outputs], check=True)
    assert json.loads((tmp_path / "report.json").read_text())["spl"] == pytest.approx(5 / 7)
    (row,) = csv.DictReader((tmp_path / "report.csv").read_text().splitlines())
    assert row["reason"].startswith("'=1+1") and math.isclose(float(row["path_length"]), 7)
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page and "&lt;script" in page and page.count("<polyline") == 2


def test_a_longer_bag_takes_no_more_memory(tmp_path):
    """Each in a process of its own, since Python's caches depend on what ran before."""
    measure = (
        "import sys, tracemalloc; from xnavdp.bags.report import *; "
        "run = lambda: report(Path(sys.argv[1]), Choices()).figures['goals'][0]['path_length']; "
        "run(); tracemalloc.start(); print(run(), tracemalloc.get_traced_memory()[1])"
    )

    def peak(ticks):
        moves = (odometry(100 + tick / 10, tick / 20, 0, 0.5) for tick in range(ticks))
        events = [status(100, 1, Outcome.ACTIVE), *moves]
        bag = written(tmp_path / f"{ticks}", events, storage=StoragePlugin.SQLITE3)
        length, size = subprocess.check_output([sys.executable, "-c", measure, bag]).split()
        assert float(length) == pytest.approx((ticks - 1) / 20)
        return int(size)

    assert peak(12_000) < 1.2 * peak(1200)


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("husky_outdoor_ros1.bag", r"ROS 1 bag.*/husky_velocity_controller/odom \(\d+ nav_msgs"),
        ("talker_sqlite3", r"needs goals.* and poses.*/topic \(10 std_msgs/msg/String\)"),
        ("split_mcap", r"/HHH \(726 std_msgs/msg/String\)"),
        ("zstd_sqlite3", r"\(6 rcl_interfaces/msg/Log\)"),
        ("empty_sqlite3", "It holds no messages"),
        ("custom_types_sqlite3", "test_msgs/msg/BasicTypes"),
    ],
)
def test_other_peoples_bags_are_refused_with_what_they_hold(outside_data, name, holds):
    with pytest.raises(Refusal, match=holds):
        report(outside_data / "bags" / name, Choices())


@pytest.mark.parametrize("name", ["bag.mcap", "bag.db3", "bag.db3.zstd", "bag.bag", "notes.txt"])
@pytest.mark.parametrize("content", [b"", b"not a bag" * 50])
def test_a_file_that_is_no_bag_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Refusal):
        report(tmp_path / name, Choices())
