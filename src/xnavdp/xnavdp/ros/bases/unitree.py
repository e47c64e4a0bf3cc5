"""A Go2 or G1 behind Unitree's request API, with odometry and tf made from its state."""

import json
import math
import time
from collections import deque

from geometry_msgs.msg import Quaternion
from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.qos import QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage
from unitree_api.msg import Request, Response
from unitree_go.msg import SportModeState, WirelessController

from xnavdp.geometry import STILL, Pose, Velocity
from xnavdp.latest import Latest
from xnavdp.perception.odometry import Odometry
from xnavdp.robots import unitree
from xnavdp.robots.description import Unitree
from xnavdp.robots.interlock import CONTROLLER, Interlock
from xnavdp.robots.unitree import Api, Call
from xnavdp.ros import messages, readers
from xnavdp.ros.bases.base import Base
from xnavdp.ros.protocol import BASE, ODOM
from xnavdp.ros.stack_node import StackNode

ODOMETRY_PERIOD = 0.02  # the state may come ten times as often
POLL_PERIOD = 0.2
POSTURE_TIMEOUT = 1.0

_NO_ANSWER = "the robot does not say whether it is standing"


def _any_publisher(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class UnitreeBase(Base):
    def __init__(self, node: StackNode, settings: Unitree) -> None:
        self._node, self._settings = node, settings
        self._requests = node.create_publisher(Request, f"/api/{settings.service}/request", 10)
        self._asked: deque[int] = deque(maxlen=200)
        self._was_still = False

    def send(self, velocity: Velocity) -> None:
        for call in unitree.calls_for(velocity, self._was_still, self._settings):
            self._call(call)
        self._was_still = velocity == STILL

    def watch(self, interlock: Interlock) -> None:
        node, settings = self._node, self._settings
        self._interlock, self._speedometer = interlock, unitree.Speedometer()
        self._posture_fault: Latest[str] = Latest(POSTURE_TIMEOUT)
        self._idle_at = self._polled_at = self._published_at = -math.inf
        self._odometry = node.create_publisher(OdometryMessage, "odom", 10)
        self._tf = node.create_publisher(TFMessage, "/tf", 100)
        for kind, topic, callback, depth in (
            (SportModeState, settings.state_topic, self._on_state, 1),
            (WirelessController, settings.controller_topic, self._on_controller, 50),
            (Response, f"/api/{settings.service}/response", self._on_response, 50),
        ):
            node.create_subscription(kind, topic, callback, _any_publisher(depth))
        # Not from the state, because a G1 without it can be given other odometry.
        node.follow_odometry(self._check_upright)

    def check(self, has_goal: bool) -> str:
        now, is_g1 = self._node.now(), self._settings.model == "g1"
        # Only a request tells a G1's posture, and we send none while idle.
        if not has_goal:
            self._idle_at = now
        elif is_g1 and now - self._polled_at >= POLL_PERIOD:
            self._polled_at = now
            self._call(Call(Api.GET_FSM_ID))
        fault = self._posture_fault.get(now)
        if not self._requests.get_subscription_count():
            fault = f"no robot listens on {self._requests.topic_name}"
        elif fault is None and not is_g1:
            fault = f"no state from the robot on {self._settings.state_topic}"
        elif fault is None and now - self._idle_at > POSTURE_TIMEOUT:
            fault = _NO_ANSWER
        if fault:
            self._trip(fault)
        return _NO_ANSWER if fault is None else ""

    def _call(self, call: Call) -> None:
        request = Request(parameter=call.parameter)
        request.header.identity.id = time.monotonic_ns()
        request.header.identity.api_id = call.api.value
        self._asked.append(request.header.identity.id)
        self._requests.publish(request)

    def _trip(self, reason: str) -> None:
        self._interlock.trip(reason, self._node.now())

    def _on_response(self, response: Response) -> None:
        identity, code = response.header.identity, response.header.status.code
        if identity.id not in self._asked:
            return
        if code:
            meaning = unitree.REFUSALS.get(code, "see Unitree's manual")
            self._trip(f"the robot refused request {identity.api_id}: code {code}, {meaning}")
        elif identity.api_id == Api.GET_FSM_ID:
            try:
                fault = unitree.posture_fault(json.loads(response.data)["data"], self._settings)
            except (KeyError, TypeError, ValueError):
                fault = f"the robot's state cannot be read: {response.data!r:.60}"
            self._posture_fault.set(fault, self._node.now())

    def _on_controller(self, pad: WirelessController) -> None:
        if unitree.is_in_use((pad.lx, pad.ly, pad.rx, pad.ry), pad.keys):
            self._trip(CONTROLLER)

    def _check_upright(self, odometry: Odometry) -> None:
        upright = math.cos(odometry.roll) * math.cos(odometry.pitch)
        if upright < math.cos(math.radians(self._settings.max_tilt_deg)):
            self._trip(f"the robot has tipped by over {self._settings.max_tilt_deg:g}°")

    def _on_state(self, state: SportModeState) -> None:
        now = self._node.now()
        if self._settings.model == "go2":
            fault = unitree.posture_fault(state.mode, self._settings, state.body_height)
            self._posture_fault.set(fault, now)
        if abs(now - self._published_at) < 0.9 * ODOMETRY_PERIOD:
            return
        self._published_at = now
        w, x, y, z = state.imu_state.quaternion.tolist()
        roll, pitch, yaw = readers.angles(Quaternion(x=x, y=y, z=z, w=w))
        pose = Pose(float(state.position[0]), float(state.position[1]), yaw)
        if not all(map(math.isfinite, pose)):
            return
        # Stamped on arrival: the robot's clock may be far from ours.
        stamp = self._node.get_clock().now().nanoseconds * 1e-9
        reading = Odometry(stamp, pose, self._speedometer.add(pose, now), roll, pitch)
        message, link = messages.odometry_messages(
            reading, self._node.robot.base_height, ODOM, BASE
        )
        self._odometry.publish(message)
        self._tf.publish(TFMessage(transforms=[link]))
