"""Each cause of a stop, in real time, on the real graph: zero within 0.5 s, and a reason."""

import math
import signal
import time

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from nav_msgs.msg import Path
from std_msgs.msg import Bool

from live import joining, node_process, seconds_to_stop, set_off, started
from stand_in import rig
from xnavdp.planning.plan import Plan
from xnavdp.ros.messages import plan_message

LIMIT = 0.5


def test_failing_sensors():
    with rig() as (operator, robot, _):
        for fault, witness, reason in (
            ("no depth", "perception", "no depth image on /d435/depth"),
            ("invalid depth", "perception", "the depth image is all holes"),
            ("no odometry", "tracker", "stopped: no odometry"),
            ("NaN odometry", "perception", "odometry is not a number"),
        ):
            set_off(operator, robot)
            robot.fault = fault
            assert seconds_to_stop(operator, robot) < LIMIT, fault
            assert operator.says(witness) == reason
            robot.fault = ""

        set_off(operator, robot)
        robot.x -= 5
        assert seconds_to_stop(operator, robot) < LIMIT
        assert operator.outcome == "failed"
        assert "odometry jumped" in operator.says("planner")


def test_an_operators_stop_holds_until_a_new_goal():
    with rig() as (operator, robot, graph):
        joystick, pushed = operator.create_publisher(Twist, "joy_teleop/cmd_vel", 1), Twist()
        pushed.angular.z = 0.3
        for act, reason in (
            (lambda: operator.stops.publish(Bool(data=True)), "stopped by the operator"),
            (lambda: joystick.publish(pushed), "the wireless controller was used"),
            (lambda: operator.send("chassis", math.nan, 0), "not a finite number"),
            (lambda: operator.send("chassis", 1e4, 0), "the limit is 500 m"),
            (lambda: operator.send("moon", 1, 0), "its frame 'moon'"),
        ):
            set_off(operator, robot)
            act()
            assert seconds_to_stop(operator, robot) < LIMIT, reason
            operator.until_ready()
            assert reason in operator.statuses[-1]["reason"] and reason in operator.says("planner")
            assert not any(robot.commands[-1][1:])

        set_off(operator, robot)
        graph.send_signal(signal.SIGINT)
        assert seconds_to_stop(operator, robot) < LIMIT
        assert operator.says("driver") == "shut down"


def test_the_estop_ends_the_goal_and_only_a_new_one_moves_the_robot():
    with rig() as (operator, robot, _):
        set_off(operator, robot)
        robot.estop = True
        assert seconds_to_stop(operator, robot) < LIMIT
        assert operator.says("driver") == "stopped: the e-stop is pressed"
        operator.send("chassis", 3.0, 0.0)
        ends = [(status["outcome"], status["reason"]) for status in operator.statuses[-2:]]
        assert ends == [
            ("cancelled", "the e-stop is pressed"),
            ("refused", "the e-stop is pressed"),
        ]

        robot.estop, heard = False, len(robot.commands)
        operator.until_ready()
        operator.pause(1.0)
        assert len(robot.commands) == heard

        set_off(operator, robot)
        robot.estop = None
        assert operator.until_ended() == "failed"
        assert operator.statuses[-1]["reason"] == "the e-stop's topic has fallen silent"
        assert seconds_to_stop(operator, robot) < LIMIT


@pytest.mark.parametrize(
    ("victim", "witness", "reason"),
    [
        ("perception", "tracker", "no fresh depth"),
        ("tracker", "driver", "the tracker is silent"),
        ("driver", "tracker", "the driver is silent"),
    ],
)
def test_a_node_dies(victim, witness, reason):
    with rig() as (operator, robot, graph):
        set_off(operator, robot)
        node_process(graph, victim).kill()
        assert seconds_to_stop(operator, robot) < LIMIT
        assert operator.says(witness) == f"stopped: {reason}"


def test_a_tracker_that_stalls_as_the_driver_dies_stops_the_robot_when_it_wakes():
    with rig() as (operator, robot, graph):
        tracker, driver = node_process(graph, "tracker"), node_process(graph, "driver")
        set_off(operator, robot)
        tracker.suspend()
        driver.kill()
        operator.pause(1.5)
        assert any(robot.commands[-1][1:])
        tracker.resume()
        assert seconds_to_stop(operator, robot) < LIMIT


def test_the_planner_dies_and_its_successor_sends_bad_plans():
    with rig() as (operator, robot, graph):
        set_off(operator, robot)
        node_process(graph, "planner").kill()
        assert seconds_to_stop(operator, robot) < LIMIT
        assert operator.says("tracker") == "stopped: the planner is silent"

        plans = operator.create_publisher(Path, "plan", 1)
        heartbeat = operator.create_publisher(Bool, "planner/has_goal", 1)
        operator.create_timer(0.1, lambda: heartbeat.publish(Bool(data=True)))
        operator.until(
            lambda: operator.says("tracker") == "idle" and plans.get_subscription_count()
        )

        def turn(age=0.0, heading=2.0):
            here = np.array([(robot.x, robot.y)])
            return plan_message(Plan(time.time() - age, here, heading=robot.yaw + heading), "start")

        for bad, reason in (
            (lambda: Path(header=turn().header), "empty"),
            (lambda: turn(heading=math.nan), "not finite"),
            (lambda: turn(age=3.1), "stale"),
        ):
            plans.publish(turn())
            operator.until(lambda: any(robot.commands[-1][1:]))
            plans.publish(bad())
            assert seconds_to_stop(operator, robot) < LIMIT
            assert operator.says("tracker") == f"stopped: the plan is {reason}"


def test_a_simulated_and_a_real_graph_do_not_hear_each_other():
    same_topics = "odom:=/wheels/odom cmd_vel:=/base/cmd_vel depth:=/d435/depth stamped:=false"
    simulated = f"xnavdp up dingo rviz:=false web:=false {same_topics}"
    with started(*simulated.split()), rig() as (real, robot, _):
        sim, sim_commands = joining(real, "sim"), []
        sim.create_subscription(Twist, "base/cmd_vel", sim_commands.append, 10)
        sim.until_ready()
        sim.send("base_link", 0.0, 2.0)
        real.stops.publish(Bool(data=True))
        sim.until(lambda: len(sim_commands) > 30)
        assert (sim.outcome, real.statuses, robot.commands) == ("active", [], [])

        sim.stops.publish(Bool(data=True))
        sim.pause(1.0)
        heard = len(sim_commands)
        set_off(real, robot)
        assert (real.outcome, sim.outcome, len(sim_commands)) == ("active", "cancelled", heard)
        assert real.says("perception") == sim.says("perception") == "seeing"
