"""`config/isaac_sim.yaml`, against a stand-in that speaks as NVIDIA's ROS 2 bridge does."""

import math
import time

from geometry_msgs.msg import Twist
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from live import operating, seconds_to_stop, set_off, started
from stand_in import START, StandIn, from_start
from xnavdp.files import CONFIG_DIR
from xnavdp.robots.description import load_robot


class Stage(StandIn):
    depth_topic, info_topic = "/depth", "/camera_info"
    odom_topic, command_topic = "/odom", "/cmd_vel"
    base_height = load_robot("go2").base_height

    def __init__(self):
        super().__init__("32FC1", Twist)
        self.estop, self._began = None, time.monotonic() - 500
        self._clock_topic = self.create_publisher(Clock, "/clock", 10)

    def stamp(self):
        return Time(seconds=time.monotonic() - self._began).to_msg()

    def report(self, speed, turn):
        self._clock_topic.publish(Clock(clock=self.stamp()))
        super().report(speed, turn)

    def stop_and_play(self):
        self._began, (self.x, self.y, self.yaw) = time.monotonic(), START


def test_a_reset_stage_stops_the_robot_and_then_takes_the_next_goal():
    up = ["xnavdp", "up", "go2", "backend:=real", "rviz:=false"]
    with started(*up, f"params_file:={CONFIG_DIR}/isaac_sim.yaml"), operating() as operator:
        stage = Stage()
        operator.spinner.add_node(stage)
        operator.until_ready()
        assert operator.says("driver") == "idle"
        set_off(operator, stage)
        stage.stop_and_play()
        assert seconds_to_stop(operator, stage) < 0.5
        assert operator.until_ended(5) == "failed"

        operator.until_ready()
        goal = from_start(3.5, -0.4)
        operator.send("start", *goal)
        assert operator.until_ended() == "arrived"
        assert math.dist((stage.x, stage.y), goal) < 0.3
