"""The real graph around a simulated robot whose faults a test can choose.

The stage owns the clock, and advances it as soon as the graph has answered. So a run takes no
longer than the machine needs, and a slow machine hardly changes its outcome.
"""

import math
import time
from collections import deque
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from live import operating
from worlds import START, hall
from xnavdp.geometry import STILL
from xnavdp.ros import graph, messages, processes, readers
from xnavdp.ros.node import LATCHED
from xnavdp.settings import RobotSettings
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.interface import Spawn

TICK = 0.04
PATIENCE = 0.1  # real seconds for an answer, in case none is due


class Stage(Node):
    def __init__(self, robot):
        super().__init__("stage")
        self.robot, self.now, self._origin = robot, 1000.0, 0.0
        self._simulator, self._ticks, self._ticked_at = BuiltinSimulator(), 0, 0.0
        self._awaited, self._late_plans, self._planned_at = set(), deque(), -math.inf
        self.reset(hall())
        topics = robot.topics
        self._clock_topic = self.create_publisher(Clock, "/clock", 1)
        self._odom = self.create_publisher(Odometry, topics.odom, 10)
        self._depth = self.create_publisher(Image, topics.depth, qos_profile_sensor_data)
        self._info = self.create_publisher(CameraInfo, topics.camera_info, 1)
        self._plans = self.create_publisher(Path, "plan", 1)
        mount = messages.transform_message(messages.header(0, "base"), "eye", robot.camera.mount)
        self.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
            TFMessage(transforms=[mount])
        )
        self.create_subscription(Twist, "cmd_vel", self._obey, 1)
        self.create_subscription(Path, "early_plan", self._on_plan, 5)
        self.create_subscription(TwistStamped, "command", lambda _: self._heard("command"), 1)
        self.create_subscription(OccupancyGrid, "memory", lambda _: self._heard("memory"), 1)
        self.create_timer(PATIENCE / 2, self._heard)

    def reset(self, scene, body=None):
        """`body` is how the robot truly behaves. Odometry leaps, which wipes the memory."""
        self.scene, self._origin = scene, self._origin + 100
        self.state = self._simulator.reset(0, Spawn(body or self.robot, scene, START, 0))
        self.command, self.trail, self.touched = STILL, [], False
        self.spoil_depth, self.odometry_stamp, self.plan_delay = lambda depth: depth, float, 0.0

    def rebuild(self, scene):
        """Change the world around the robot."""
        vars(self.scene).clear()
        vars(self.scene).update(vars(scene))

    @property
    def position(self):
        """The truth, counted from the start."""
        return self.state.pose.xy - START.xy

    def in_odometry(self, x, y):
        return self._origin + x, float(y)

    def _obey(self, twist):
        self.command = readers.read_twist(twist)

    def _on_plan(self, path):
        self._late_plans.append((self.now + self.plan_delay, path))
        self._planned_at = self.now if path.poses else -math.inf
        self._heard("plan")

    def _heard(self, answer=None):
        self._awaited.discard(answer)
        if not self._awaited or time.monotonic() - self._ticked_at > PATIENCE:
            self._tick()

    def _tick(self):
        self._ticks, self._ticked_at, self._awaited = self._ticks + 1, time.monotonic(), {"command"}
        self.now = 1000 + self._ticks * TICK
        if 0.3 < self.now - self._planned_at < 0.5:
            self._awaited.add("plan")  # overdue, unless the robot is settling on its goal
        (self.state,) = self._simulator.step([self.command], TICK)
        self.trail.append(self.position)
        self.touched |= self.state.touching
        reading = self.state.odometry
        pose = reading.pose._replace(x=reading.pose.x + self._origin)
        reading = reading._replace(stamp=self.odometry_stamp(self.now), pose=pose)
        self._odom.publish(messages.odometry_messages(reading, 0.0, "odom", "base")[0])
        stamped = messages.header(self.now, "eye")
        self._clock_topic.publish(Clock(clock=stamped.stamp))
        while self._late_plans and self._late_plans[0][0] <= self.now:
            self._plans.publish(self._late_plans.popleft()[1])
        if self._ticks % 3 == 0:
            (frame,) = self._simulator.render(160)
            self._info.publish(messages.camera_info_message(stamped, frame.intrinsics))
            depth = self.spoil_depth(frame.depth).astype("<f4")
            self._depth.publish(messages.image_message(stamped, depth, "32FC1"))
            self._awaited.add("memory")


class Play:
    def __init__(self, operator, stage):
        self.operator, self.stage = operator, stage

    def until(self, condition, seconds=60):
        """`seconds` are the stage's."""
        end = self.stage.now + seconds
        self.operator.until(lambda: condition() or self.stage.now > end, 20 + 5 * seconds)
        assert condition(), (self.operator.health, self.operator.statuses[-2:], self.stage.position)

    def wait(self, seconds):
        end = self.stage.now + seconds
        self.until(lambda: self.stage.now > end, seconds + 1)

    def begin(self, scene, body=None):
        self.stage.reset(scene, body)
        self.wait(0.6)

    def send(self, x, y=0.0):
        self.operator.send("odom", *self.stage.in_odometry(x, y))

    def outcome(self, seconds=60):
        self.until(lambda: self.operator.outcome != "active", seconds)
        assert not self.stage.touched
        return self.operator.outcome

    def arrive(self, x, y=0.0, sent=False):
        """The trail, once the robot has reached this place cleanly."""
        if not sent:
            self.send(x, y)
        assert self.outcome() == "arrived", self.operator.statuses[-1]
        assert math.dist(self.stage.position, (x, y)) < 0.3
        return np.array(self.stage.trail)


@contextmanager
def playing(robot="dingo"):
    described = graph.describe(
        {"robot": robot, "backend": "real", "rviz": "false", "stamped": "no"}
    )
    for parameters in described.nodes.values():
        parameters["use_sim_time"] = True
    remappings = described.remappings | {"planner:plan": "early_plan"}
    with processes.running(replace(described, remappings=remappings)), operating() as operator:
        operator.spinner.add_node(stage := Stage(RobotSettings(robot=robot).load()))
        operator.until_ready()
        yield Play(operator, stage)
