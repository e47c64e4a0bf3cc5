"""A robot that shares no code with the project: it publishes camera, odometry and tf.

Its odometry starts far from the origin and turned, its frames have names of their own, and its
camera is off-centre and looks aside, so that a mistake of axis, sign or unit cannot cancel out.
"""

import array
import io
import math
import time
from contextlib import contextmanager

import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from PIL.Image import fromarray
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from live import operating, started

WIDTH, HEIGHT, FX, FY, CX, CY = 640, 480, 385.0, 380.0, 326.0, 235.0
CAMERA_AT = (0.2, 0.08, 0.45)
CAMERA_TURN = Rotation.from_euler("ZY", (10, 18), degrees=True)
OPTICAL = Rotation.from_quat((-0.5, 0.5, -0.5, 0.5))
BASE_HEIGHT, HALF_LENGTH, HALF_WIDTH = 0.014, 0.276, 0.259
MAP_TO_ODOM = (-100.0, 7.0, 0.0)
START = (30.0, -12.0, 2.0)


def from_start(ahead, left):
    x, y, yaw = START
    cos, sin = math.cos(yaw), math.sin(yaw)
    return (x + ahead * cos - left * sin, y + ahead * sin + left * cos)


# (x, y, radius): a row across the way and to its right, so a mirrored world means a crash.
PILLARS = [(*from_start(2.2, left), 0.25) for left in (0.1, -0.4, -0.9)]


def link(parent, child, position, rotation):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    message.transform.translation = Vector3(**dict(zip("xyz", position, strict=True)))
    message.transform.rotation = Quaternion(**dict(zip("xyzw", rotation.as_quat(), strict=True)))
    return message


class Body(Node):
    """Moves as last commanded, and sees."""

    base_frame, base_height = "chassis", BASE_HEIGHT
    depth_topic, info_topic = "/d435/depth", "/d435/info"

    def __init__(self, encoding="16UC1"):
        super().__init__("stand_in")
        self.encoding, self.fault = encoding, ""
        self.x, self.y, self.yaw = START
        self.commands = []  # (time, speed, turn rate)
        self.least_gap = math.inf
        self._moved_at = time.monotonic()
        # Rendered at half size and doubled, to spare the test machine.
        rows, columns = np.mgrid[0.5:HEIGHT:2, 0.5:WIDTH:2]
        rays = np.stack([(columns - CX) / FX, (rows - CY) / FY, np.ones_like(rows)], axis=-1)
        self._rays = (rays @ (CAMERA_TURN * OPTICAL).as_matrix().T).T.astype(np.float32)

        kind = CompressedImage if "compressed" in encoding else Image
        self._depth = self.create_publisher(kind, self.depth_topic, 1)
        self._info = self.create_publisher(CameraInfo, self.info_topic, 1)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        raised = self.base_height - BASE_HEIGHT
        fixed = [
            link("site", "start", MAP_TO_ODOM, Rotation.identity()),
            link(self.base_frame, "d435_link", np.subtract(CAMERA_AT, (0, 0, raised)), CAMERA_TURN),
            link("d435_link", "d435_optical", (0.0, 0.0, 0.0), OPTICAL),
        ]
        self.create_publisher(TFMessage, "/tf_static", latched).publish(TFMessage(transforms=fixed))
        self.create_timer(0.025, self._move)
        self.create_timer(0.1, self._look)

    def stamp(self):
        return self.get_clock().now().to_msg()

    def _move(self):
        now = time.monotonic()
        dt, self._moved_at = now - self._moved_at, now
        # Unlike a real base it has no time-out, so only an explicit stop stops it.
        _, speed, turn = self.commands[-1] if self.commands else (0, 0.0, 0.0)
        self.yaw += turn * dt
        self.x += speed * dt * math.cos(self.yaw)
        self.y += speed * dt * math.sin(self.yaw)
        for x, y, radius in self._pillars():
            gap = math.hypot(max(abs(x) - HALF_LENGTH, 0), max(abs(y) - HALF_WIDTH, 0)) - radius
            self.least_gap = min(self.least_gap, gap)
        self.report(speed, turn)

    def _pillars(self):
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        for x, y, radius in PILLARS:
            dx, dy = x - self.x, y - self.y
            yield cos * dx + sin * dy, cos * dy - sin * dx, radius

    def _look(self):
        if self.fault == "no depth":
            return
        stamp = self.stamp()
        dx, dy, dz = self._rays
        with np.errstate(invalid="ignore", divide="ignore"):
            depth = np.where(dz < 0, -(CAMERA_AT[2] + BASE_HEIGHT) / dz, np.inf)
            for x, y, radius in self._pillars():
                x, y = x - CAMERA_AT[0], y - CAMERA_AT[1]
                a, b = dx**2 + dy**2, dx * x + dy * y
                entry = (b - np.sqrt(b**2 - a * (x**2 + y**2 - radius**2))) / a
                depth = np.where((entry > 0) & (entry < depth), entry, depth)
        if self.fault == "invalid depth":
            depth[:] = np.inf
        if self.encoding.startswith("16UC1"):
            pixels = np.where(depth < 10, depth * 1000, 0).astype("<u2")
        else:
            pixels = np.where(depth < 10, depth, np.nan).astype("<f4")
        pixels = pixels.T.repeat(2, 0).repeat(2, 1)
        if "compressed" in self.encoding:
            fromarray(pixels).save(png := io.BytesIO(), "PNG", compress_level=1)
            image = CompressedImage(format=self.encoding)
            image.data = array.array("B", bytes(12) + png.getvalue())
        else:
            image = Image(height=HEIGHT, width=WIDTH, encoding=self.encoding)
            image.step, image.data = WIDTH * pixels.itemsize, array.array("B", pixels.tobytes())
        image.header.stamp, image.header.frame_id = stamp, "d435_optical"
        k = [FX, 0.0, CX, 0.0, FY, CY, 0.0, 0.0, 1.0]
        self._info.publish(CameraInfo(header=image.header, height=HEIGHT, width=WIDTH, k=k))
        self._depth.publish(image)


class StandIn(Body):
    """A base that takes `cmd_vel`, with an e-stop as Clearpath publishes it."""

    odom_topic, command_topic = "/wheels/odom", "/base/cmd_vel"

    def __init__(self, encoding, command_type):
        super().__init__(encoding)
        self.estop = False  # None for silence
        self._odom = self.create_publisher(Odometry, self.odom_topic, 10)
        self._tf = self.create_publisher(TFMessage, "/tf", 10)
        self._estop = self.create_publisher(
            Bool, "/platform/emergency_stop", qos_profile_sensor_data
        )
        self.create_subscription(command_type, self.command_topic, self._obey, 10)

    def _obey(self, message):
        twist = message if isinstance(message, Twist) else message.twist
        self.commands.append((time.monotonic(), twist.linear.x, twist.angular.z))

    def report(self, speed, turn):
        if self.estop is not None:
            self._estop.publish(Bool(data=self.estop))
        base = link("start", "chassis", (self.x, self.y, 0.0), Rotation.from_euler("z", self.yaw))
        base.header.stamp = self.stamp()
        message = Odometry(header=base.header, child_frame_id="chassis")
        message.pose.pose.position.x, message.pose.pose.position.y = self.x, self.y
        message.pose.pose.orientation = base.transform.rotation
        message.twist.twist.linear.x, message.twist.twist.angular.z = speed, turn
        if self.fault == "NaN odometry":
            message.pose.pose.position.x = math.nan
        if self.fault != "no odometry":
            self._odom.publish(message)
        self._tf.publish(TFMessage(transforms=[base]))


UP = (
    "xnavdp up dingo backend:=real rviz:=false odom:=/wheels/odom cmd_vel:=/base/cmd_vel "
    "depth:=/d435/depth camera_info:=/d435/info"
)


@contextmanager
def rig(encoding="16UC1", stamped=False):
    with started(*UP.split(), f"stamped:={stamped}") as graph, operating() as operator:
        robot = StandIn(encoding, TwistStamped if stamped else Twist)
        operator.spinner.add_node(robot)
        operator.until_ready()
        yield operator, robot, graph
