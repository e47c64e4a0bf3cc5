"""`xnavdp doctor` as a process, against stand-in robots."""

import subprocess

import pytest
from geometry_msgs.msg import Twist
from tf2_msgs.msg import TFMessage

from live import operating, started
from stand_in import StandIn

CAMERA = "depth:=/d435/depth camera_info:=/d435/info"
BASE = "odom:=/wheels/odom cmd_vel:=/base/cmd_vel stamped:=false"


def examine(operator, arguments):
    with started("xnavdp", "doctor", *arguments.split(), stdout=subprocess.PIPE, text=True) as run:
        operator.until(lambda: run.poll() is not None, 60)
    return run.returncode, " ".join(run.stdout.read().split())


def test_it_names_each_fault_with_its_remedy_and_moves_nothing():
    with operating() as operator:
        operator.spinner.add_node(robot := StandIn("16UC1; compressedDepth png", Twist))
        status, report = examine(operator, f"dingo {CAMERA} {BASE}")
        assert status == 0 and "FAULT" not in report and "warning" not in report
        assert "the camera is 0.46 m up, 18.0° down" in report

        operator.create_publisher(TFMessage, "/tf_static", 1)
        wrong = "depth:=/d435/depth camera_info:=/wheels/odom cmd_vel:=/base/cmd_vel stamped:=true"
        status, report = examine(operator, f"dingo {wrong}")
        assert status == 1
        for expected in (
            "/wheels/odom is Odometry, not CameraInfo -> set camera_info:= to one of /d435/info",
            "nothing publishes /platform/odom/filtered -> set odom:= to one of /wheels/odom",
            "takes Twist, but TwistStamped would be sent -> set stamped:=false",
            "QoS mismatch: no listener hears operator on /tf_static",
            "does not connect 'base_link' to 'd435_optical'",
        ):
            assert expected in report
        assert not robot.commands


def test_a_unitree_robot_gets_no_request():
    pytest.importorskip("unitree_api")
    from unitree_stand_in import Go2

    with operating() as operator:
        operator.spinner.add_node(robot := Go2())
        status, report = examine(operator, f"go2 {CAMERA}")
        assert (status, robot.requests) == (0, []) and "ok state /sportmodestate" in report
