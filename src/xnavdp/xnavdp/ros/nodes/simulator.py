"""A simulated robot behind the topics of a real one, in real time. It owns the clock."""

import os
import sys
import time

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid
from nav_msgs.msg import Odometry as OdometryMessage
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import UInt32
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from xnavdp.evaluation.suite import stage
from xnavdp.geometry import STILL, Pose, Velocity, rigid
from xnavdp.latest import Latest
from xnavdp.perception.grid import FREE, OBSTACLE, Grid
from xnavdp.ros import markers, messages, readers
from xnavdp.ros.node import ERROR, LATCHED, NEWEST, OK, WARN, Health, run
from xnavdp.ros.protocol import BASE, CAMERA, MAP, ODOM
from xnavdp.ros.stack_node import StackNode
from xnavdp.settings import SimulatorSettings
from xnavdp.sim.backends import make_simulator
from xnavdp.sim.interface import Spawn

STEP = 0.02
STEPS_PER_TRUTH = 5
MAX_CATCH_UP = 3  # steps made good after a hiccup; beyond that, simulated time falls behind
COMMAND_TIMEOUT = 0.5  # as in a Dingo's drive controller


class SimulatorNode(StackNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        settings = self.declare(SimulatorSettings)
        self._width, self._frames_per_step = settings.image_width, settings.camera_rate * STEP
        self._scene, start = stage(settings.scene, self.robot, settings.seed)
        self._simulator = make_simulator(settings.backend, settings.locomotion)
        self._simulator.reset(0, Spawn(self.robot, self._scene, start, settings.seed))
        self._simulator.render(self._width)
        (self._state,) = self._simulator.step([STILL], STEP)
        self._command: Latest[Velocity] = Latest(COMMAND_TIMEOUT)
        self._contacts = self._steps = self._frames = 0

        self._clock_topic = self.create_publisher(Clock, "/clock", NEWEST)
        self._tf = self.create_publisher(TFMessage, "/tf", 100)
        self._odom = self.create_publisher(OdometryMessage, "odom", 10)
        self._depth = self.create_publisher(Image, "depth", NEWEST)
        self._color = self.create_publisher(Image, "color", NEWEST)
        self._info = self.create_publisher(CameraInfo, "camera_info", NEWEST)
        self._truth = self.create_publisher(PoseStamped, "truth/pose", 10)
        self._people = self.create_publisher(MarkerArray, "truth/people", NEWEST)
        self._contact_count = self.create_publisher(UInt32, "truth/contacts", LATCHED)
        self._publish_once(start)
        kind = TwistStamped if settings.stamped else Twist
        self.create_subscription(kind, "cmd_vel", self._on_command, NEWEST)
        os.nice(5)  # it owns the clock, so when cores are short it is the one that can wait
        self._due = time.monotonic()
        self.create_timer(STEP, self._keep_up, clock=self.steady_clock)

    def health(self) -> Health:
        if self._state.fallen:
            return ERROR, "the robot has fallen"
        if self._contacts:
            return WARN, f"contacts so far: {self._contacts}"
        return OK, f"simulating {self._scene.name}"

    def _on_command(self, message: Twist | TwistStamped) -> None:
        command = readers.read_twist(getattr(message, "twist", message))
        self._command.set(
            command if np.isfinite(command).all() else None, self._state.odometry.stamp
        )

    def _keep_up(self) -> None:
        now = time.monotonic()
        self._due = max(self._due, now - MAX_CATCH_UP * STEP)
        while self._due < now:
            self._due += STEP
            self._step()

    def _step(self) -> None:
        was_touching = self._state.touching
        command = self._command.get(self._state.odometry.stamp) or STILL
        (self._state,) = self._simulator.step([command], STEP)
        if self._state.touching and not was_touching:
            self._contacts += 1
            self._contact_count.publish(UInt32(data=self._contacts))
        self._publish_odometry()
        self._steps += 1
        if self._steps * self._frames_per_step > self._frames + 1 - 1e-6:
            self._frames += 1
            self._publish_camera()
        if self._steps % STEPS_PER_TRUTH == 0:
            self._publish_truth()

    def _publish_once(self, start: Pose) -> None:
        """`map` is fixed to where the robot began. Nothing corrects it, so it tells no truth."""
        x, y, yaw = self._scene.in_user_frame(start)
        links = [
            messages.transform_message(messages.header(0, MAP), ODOM, rigid((x, y, 0), yaw=yaw)),
            messages.transform_message(messages.header(0, BASE), CAMERA, self.robot.camera.mount),
        ]
        self.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=links))
        scene = markers.scene_markers(messages.header(0, MAP), self._scene)
        self.create_publisher(MarkerArray, "truth/scene", LATCHED).publish(scene)
        self._contact_count.publish(UInt32(data=0))
        cells = np.where(self._scene.blocked(self.robot.height), OBSTACLE, FREE).astype(np.int8)
        plan = messages.grid_message(Grid(cells, (0, 0), 0.0, self._scene.cell), MAP)
        plan.info.origin = messages.pose_message(self._scene.origin)
        self.create_publisher(OccupancyGrid, "truth/map", LATCHED).publish(plan)

    def _publish_odometry(self) -> None:
        odometry = self._state.odometry
        message, link = messages.odometry_messages(odometry, self.robot.base_height, ODOM, BASE)
        self._clock_topic.publish(Clock(clock=message.header.stamp))
        self._odom.publish(message)
        self._tf.publish(TFMessage(transforms=[link]))

    def _publish_camera(self) -> None:
        (frame,) = self._simulator.render(self._width, self._color.get_subscription_count() > 0)
        stamped = messages.header(self._state.odometry.stamp, CAMERA)
        millimetres = np.rint(frame.depth * 1000).astype("<u2")
        self._info.publish(messages.camera_info_message(stamped, frame.intrinsics))
        self._depth.publish(messages.image_message(stamped, millimetres, "16UC1"))
        if frame.color is not None:
            self._color.publish(messages.image_message(stamped, frame.color, "rgb8"))

    def _publish_truth(self) -> None:
        stamped = messages.header(self._state.odometry.stamp, MAP)
        pose = messages.pose_message(self._scene.in_user_frame(self._state.pose))
        self._truth.publish(PoseStamped(header=stamped, pose=pose))
        if len(self._state.people):
            self._people.publish(markers.people_markers(stamped, self._scene, self._state.people))


def main() -> int:
    return run(SimulatorNode)


if __name__ == "__main__":
    sys.exit(main())
