"""Real processes, and a ROS node that watches them."""

import signal
import subprocess
import time
from contextlib import contextmanager

import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Bool

START_LIMIT = 120


@contextmanager
def started(*command, **options):
    """On leaving, the process gets Ctrl-C, and neither it nor a child may outlive that."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        children = psutil.Process(process.pid).children(True) if process.poll() is None else []
        process.send_signal(signal.SIGINT)
        try:
            process.wait(15)
        finally:
            process.kill()
            _, alive = psutil.wait_procs(children, 3)
            for child in alive:
                child.kill()
        assert not alive


class Operator(Node):
    def __init__(self, namespace):
        super().__init__("operator", namespace=namespace)
        self.prefix = self.get_namespace().rstrip("/")
        self.statuses, self.health = [], {}
        self.spinner = SingleThreadedExecutor()
        self.spinner.add_node(self)
        self.goals = self.create_publisher(PoseStamped, "goal_pose", 5)
        self.stops = self.create_publisher(Bool, "stop", 5)
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(DiagnosticStatus, "navigation_status", self._on_status, latched)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 50)

    def _on_status(self, status):
        self.statuses.append({pair.key: pair.value for pair in status.values})

    def _on_diagnostics(self, report):
        self.health |= {status.name: status.message for status in report.status}

    def says(self, node):
        return self.health.get(f"{self.prefix}/{node}", "")

    @property
    def outcome(self):
        return self.statuses[-1]["outcome"] if self.statuses else None

    def until(self, condition, limit=20):
        deadline = time.monotonic() + limit
        while not condition():
            assert time.monotonic() < deadline, (self.health, self.statuses[-3:])
            self.spinner.spin_once(timeout_sec=0.05)

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, seconds + 1)

    def until_ready(self):
        ready = {"planner": "ready for a goal", "tracker": "idle", "driver": "idle"}
        self.until(lambda: all(self.says(n).startswith(ready[n]) for n in ready), START_LIMIT)
        self.until(self.goals.get_subscription_count)

    def send(self, frame, x, y):
        """Returns once the planner has answered."""
        goal, number = PoseStamped(), self.statuses[-1]["goal"] if self.statuses else None
        goal.header.frame_id, goal.pose.position.x, goal.pose.position.y = frame, float(x), float(y)
        goal.pose.orientation.w = 0.0  # any heading
        self.goals.publish(goal)
        self.until(lambda: self.statuses and self.statuses[-1]["goal"] != number)

    def until_ended(self, limit=90):
        self.until(lambda: self.outcome not in (None, "active"), limit)
        return self.outcome


@contextmanager
def operating(namespace=""):
    rclpy.init()
    operator = Operator(namespace)
    try:
        yield operator
    finally:
        # Until it is destroyed, a node's latched topics would reach the next test's graph.
        for node in {operator, *operator.spinner.get_nodes()}:
            node.destroy_node()
        rclpy.shutdown()


def joining(operator, namespace):
    """A second operator, spun with the first."""
    other = Operator(namespace)
    other.spinner.remove_node(other)
    other.spinner = operator.spinner
    other.spinner.add_node(other)
    return other


def set_off(operator, robot):
    sent = time.monotonic()
    operator.send(robot.base_frame, 0.0, 8.0)
    operator.until(lambda: robot.commands and robot.commands[-1][0] > sent + 0.7)
    operator.until(lambda: any(robot.commands[-1][1:]))


def seconds_to_stop(operator, robot):
    """From now to the first of the zero commands that the robot is left with."""
    since = time.monotonic()
    operator.pause(1.0)
    last_moving = max(i for i, (_, *velocity) in enumerate(robot.commands) if any(velocity))
    return robot.commands[last_moving + 1][0] - since


def node_process(graph, name):
    children = psutil.Process(graph.pid).children()
    (node,) = (child for child in children if child.cmdline()[2].endswith(name))
    return node
