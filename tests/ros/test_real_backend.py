"""`backend:=real` against a stand-in robot, through the real multi-process graph."""

import math
import subprocess
import time

import numpy as np
import psutil
import pytest
import yaml
from nav_msgs.msg import Path
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter

from live import seconds_to_stop, set_off
from stand_in import MAP_TO_ODOM, START, from_start, rig
from xnavdp.geometry import arc_lengths
from xnavdp.planning.plan import Plan
from xnavdp.robots.description import load_robot
from xnavdp.ros.messages import plan_message
from xnavdp.ros.readers import read_plan
from xnavdp.training.network import load_network, save_network


@pytest.mark.parametrize(
    ("encoding", "stamped"), [("16UC1; compressedDepth png", False), ("32FC1", True)]
)
def test_it_drives_a_foreign_robot_round_pillars_to_a_goal_in_another_frame(encoding, stamped):
    with rig(encoding, stamped) as (operator, robot, graph):
        # Someone else's plan is no reason to move.
        stray = Plan(time.time(), np.array([from_start(0, 0), from_start(1, 0)]))
        plans = operator.create_publisher(Path, "plan", 1)
        operator.until(plans.get_subscription_count)
        plans.publish(plan_message(stray, "start"))
        operator.pause(1.0)
        assert (robot.commands, (robot.x, robot.y, robot.yaw)) == ([], START)
        assert operator.says("perception") == "seeing"

        x, y = from_start(4.0, -0.4)
        operator.send("site", x + MAP_TO_ODOM[0], y + MAP_TO_ODOM[1])
        assert operator.until_ended() == "arrived"
        assert math.dist((robot.x, robot.y), (x, y)) < 0.26
        assert robot.least_gap > 0.03
        assert 0.4 < max(speed for _, speed, _ in robot.commands) <= 0.5
    assert graph.returncode == 0


def test_parameters_are_described_and_killing_the_launcher_leaves_nothing_driving():
    with rig() as (operator, robot, graph):
        client = operator.create_client(DescribeParameters, "tracker/describe_parameters")
        operator.until(client.service_is_ready)
        reply = client.call_async(DescribeParameters.Request(names=["max_speed"]))
        operator.until(reply.done)
        (described,) = reply.result().descriptors
        assert (described.description, described.read_only) == ("Speed limit (m/s)", True)

        set_off(operator, robot)
        nodes = psutil.Process(graph.pid).children()
        graph.kill()
        assert seconds_to_stop(operator, robot) < 0.5
        operator.until(lambda: not any(map(is_running, nodes)))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_driving_planner_takes_new_weights_and_keeps_them_when_offered_bad_ones(tmp_path):
    def variant(name, change):
        network = load_network("compact")
        change(network)
        save_network(network, tmp_path / name, {})
        return tmp_path / name

    def shorten(network):
        network.path_output.weight *= 0.2
        network.path_output.bias *= 0.2

    short = variant("short", shorten)
    overflowing = variant("overflowing", lambda network: network.summary.weight.fill_(3e38))
    (tmp_path / "torn").write_bytes(short.read_bytes()[:-9])

    with rig() as (operator, robot, _):
        plans, setter = [], operator.create_client(SetParameters, "planner/set_parameters")
        operator.create_subscription(Path, "plan", plans.append, 1)

        def offer(path):
            change = Parameter("policy", value=str(path)).to_parameter_msg()
            operator.until(setter.service_is_ready)
            answer = setter.call_async(SetParameters.Request(parameters=[change]))
            operator.until(answer.done)
            return answer.result().results[0]

        def plan_length():
            heard = len(plans)
            operator.until(lambda: len(plans) > heard + 1)
            return arc_lengths(read_plan(plans[-1]).points)[-1]

        set_off(operator, robot)
        assert plan_length() > 2
        assert offer(short).successful
        assert plan_length() < 1.5
        for path, cause in ((tmp_path / "torn", "not a whole"), (overflowing, "not finite")):
            answer = offer(path)
            assert not answer.successful and cause in answer.reason
            assert plan_length() < 1.5
        assert operator.outcome == "active"


def test_start_up_says_why_a_mount_will_not_do(tmp_path):
    robot = load_robot("dingo").model_dump(mode="json")
    robot["camera"]["tilt_deg"] = -10
    (path := tmp_path / "gazing.yaml").write_text(yaml.safe_dump(robot))
    ended = subprocess.run(["xnavdp", "up", path, "web:=false"], capture_output=True, text=True)
    assert ended.returncode == 2 and "sees the floor only from 1.86 m" in ended.stderr
