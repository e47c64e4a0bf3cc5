"""A file shaped like the authors' checkpoint, in the real multi-process graph."""

import subprocess

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Path
from std_msgs.msg import Bool

from live import operating, started


def test_it_plans_and_drives_and_a_stop_does_not_wait_for_the_plan(x_navdp_file):
    up = "xnavdp up dingo web:=false rviz:=false stamped:=true"
    with started(*up.split(), f"policy:={x_navdp_file}") as graph, operating("sim") as operator:
        plans, commands = [], []
        operator.create_subscription(Path, "plan", lambda path: plans.append(len(path.poses)), 10)
        operator.create_subscription(TwistStamped, "cmd_vel", commands.append, 10)

        def moving():
            return commands and (commands[-1].twist.linear.x or commands[-1].twist.angular.z)

        operator.until_ready()
        operator.send("base_link", 4.0, 0.0)
        operator.until(lambda: plans.count(25) >= 3 and moving(), 60)
        assert operator.outcome == "active"
        operator.stops.publish(Bool(data=True))
        operator.until(lambda: operator.outcome == "cancelled" and plans[-1] == 0 and not moving())
        plans.clear()
        operator.pause(4.0)
        assert not plans and not moving(), "the plan that was under way is dropped"
    assert graph.returncode == 0


def test_the_g1s_steep_camera_is_refused(x_navdp_file):
    command = ["xnavdp", "eval", "--robot", "g1", "--policy", x_navdp_file, "--precision", "exact"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 2
    assert "tilted 47.6° down, but the policy learnt with one 1.25 m up" in ended.stderr
