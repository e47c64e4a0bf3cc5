"""`backend:=real` against stand-ins for a Go2 and a G1, through the real multi-process graph."""

import math

import pytest

pytest.importorskip("unitree_api")

from unitree_go.msg import WirelessController

from live import node_process, operating, seconds_to_stop, set_off, started
from stand_in import from_start
from unitree_stand_in import G1, Go2

UP = "backend:=real rviz:=false depth:=/d435/depth camera_info:=/d435/info"


def test_a_mount_in_tf_that_will_not_do_is_named():
    """The stand-in's camera is at a G1's knee."""
    with started("xnavdp", "up", "g1", *UP.split()), operating() as operator:
        operator.spinner.add_node(G1())
        operator.until(lambda: "a robot 1.32 m tall would hit" in operator.says("perception"), 60)
        assert operator.says("planner") != "ready for a goal"


@pytest.mark.parametrize("kind", [Go2, G1])
def test_it_walks_to_a_goal_and_heeds_the_robot(kind):
    command = ["xnavdp", "up", kind.name, *UP.split(), f"any_mount:={kind is G1}"]
    with started(*command) as graph, operating() as operator:
        operator.spinner.add_node(robot := kind())

        def ended(outcome, cause):
            assert operator.until_ended() == outcome
            assert cause in operator.statuses[-1]["reason"]

        operator.until_ready()
        operator.pause(1.0)
        assert not robot.requests

        robot.standing = False
        operator.pause(0.3)
        operator.send("base_link", 2.0, 0.0)
        ended("refused", "not standing")
        assert not robot.commands
        operator.until(lambda: "not standing" in operator.says("driver"))
        operator.until(lambda: "not standing" in operator.says("planner"))
        robot.standing = True
        operator.until_ready()

        goal = from_start(3.6, 0.6)
        operator.send("odom", *goal)
        ended("arrived", "stopped")
        assert math.dist((robot.x, robot.y), goal) < 0.26 and robot.least_gap > -0.1
        operator.pause(1.0)
        heard = len(robot.requests)
        operator.pause(1.0)
        assert len(robot.requests) == heard, "nothing is sent while idle"

        for touch in (WirelessController(keys=256), WirelessController(ry=-0.2)):
            set_off(operator, robot)
            robot.controller.publish(touch)
            assert seconds_to_stop(operator, robot) < 0.5
            ended("cancelled", "wireless controller")
            operator.until_ready()

        for field, value, cause in (("roll", 0.6, "tipped"), ("code", 3205, "holds the lease")):
            set_off(operator, robot)
            setattr(robot, field, value)
            assert seconds_to_stop(operator, robot) < 0.5
            ended("failed", cause)
            setattr(robot, field, 0)
            operator.until_ready()

        set_off(operator, robot)
        node_process(graph, "driver").kill()
        assert seconds_to_stop(operator, robot) < 0.5
        ended("failed", "the driver is silent")
        assert set(robot.requests) == kind.allowed
