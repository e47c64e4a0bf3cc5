"""The headless demo: a client that sends the running graph one goal and judges the truth."""

import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path as PathMessage
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import UInt32

from xnavdp.errors import Refusal
from xnavdp.evaluation.picture import draw_run, film_run, save_animation, save_picture
from xnavdp.evaluation.scoring import ARRIVAL_DISTANCE, TIME_LIMIT
from xnavdp.files import check_writable
from xnavdp.geometry import Array, Pose
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.robots.description import load_robot
from xnavdp.ros import messages, readers
from xnavdp.ros.graph import describe
from xnavdp.ros.node import LATCHED, OK
from xnavdp.ros.processes import Processes, running
from xnavdp.ros.protocol import MAP
from xnavdp.sim.generator import DEMO_GOAL, DEMO_START, demo_scene

START_LIMIT = 180.0  # the first start on a slow machine compiles the kernels


@dataclass
class DemoRun:
    trail: list[Pose] = field(default_factory=list)
    stamps: list[float] = field(default_factory=list)
    plans: list[Array] = field(default_factory=list)
    planned_after: list[int] = field(default_factory=list)  # how much of the trail had been driven
    frame_ages: list[float] = field(
        default_factory=list
    )  # from its publication to its plan's receipt
    status: GoalStatus | None = None
    contacts: int = 0
    ready_seconds: float = math.nan
    real_time_factor: float = math.nan
    # Of the nodes that a real robot would run too:
    cores: float = math.nan  # per simulated second
    memory_mb: float = math.nan

    def is_over(self) -> bool:
        """The time limit counts in simulated time, from the first of `stamps`."""
        has_ended = self.status is not None and self.status.outcome is not Outcome.ACTIVE
        return has_ended or self.stamps[-1] - self.stamps[0] > TIME_LIMIT

    @property
    def fault(self) -> str:
        """Empty after arrival without contact."""
        if self.status is None or self.status.outcome is Outcome.ACTIVE:
            return f"did not arrive within {TIME_LIMIT:g} s"
        if self.status.outcome is not Outcome.ARRIVED:
            return f"{self.status.outcome.value}: {self.status.reason}"
        if (distance := math.dist(self.trail[-1][:2], DEMO_GOAL)) > ARRIVAL_DISTANCE:
            return f"announced arrival {distance:.2f} m from the goal"
        return f"arrived, with {self.contacts} contacts" if self.contacts else ""


class Client(Node):
    def __init__(self, namespace: str, camera_info: str) -> None:
        super().__init__("demo", namespace=namespace)
        self.run = DemoRun()
        self.healthy: dict[str, bool] = {}
        self.goals = self.create_publisher(PoseStamped, "goal_pose", 1)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 50)
        self.create_subscription(DiagnosticStatus, "navigation_status", self._on_status, LATCHED)
        self.create_subscription(UInt32, "truth/contacts", self._on_contacts, LATCHED)
        self.create_subscription(PoseStamped, "truth/pose", self._on_pose, 10)
        self.create_subscription(PathMessage, "plan", self._on_plan, 10)
        # It leaves just before its image, and hearing it costs the graph nothing.
        self.create_subscription(CameraInfo, camera_info, self._on_frame, 10)
        self._frame_times: dict[int, float] = {}

    def wait(self, done: Callable[[], bool], limit: float, processes: Processes) -> bool:
        deadline = time.monotonic() + limit
        while not done() and time.monotonic() < deadline:
            rclpy.spin_once(self, timeout_sec=0.1)
            for name, process in processes.items():
                if process.poll() is not None:
                    raise Refusal(f"the {name} ended with status {process.returncode}; see above")
        return done()

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        self.healthy |= {status.name: status.level == OK for status in report.status}

    def _on_status(self, status: DiagnosticStatus) -> None:
        self.run.status = readers.read_status(status)

    def _on_contacts(self, count: UInt32) -> None:
        self.run.contacts = count.data

    def _on_pose(self, truth: PoseStamped) -> None:
        self.run.trail.append(readers.read_pose(truth.pose))
        self.run.stamps.append(readers.seconds(truth.header.stamp))

    def _on_frame(self, info: CameraInfo) -> None:
        self._frame_times[round(1000 * readers.seconds(info.header.stamp))] = time.monotonic()

    def _on_plan(self, path: PathMessage) -> None:
        now = time.monotonic()
        if plan := readers.read_plan(path):
            if sent := self._frame_times.get(round(1000 * plan.stamp)):
                self.run.frame_ages.append(now - sent)
            self.run.planned_after.append(len(self.run.trail))
            self.run.plans.append(DEMO_START.to_world(plan.points))


def drive(robot: str, **simulator: float) -> DemoRun:
    with ready_graph(robot, False, **simulator) as (client, processes):
        _pursue_goal(client, processes)
        return client.run


@contextmanager
def ready_graph(
    robot: str, web: bool = False, **simulator: object
) -> Iterator[tuple[Client, Processes]]:
    """The demo's graph, in a namespace of its own."""
    namespace = f"sim_demo_{os.getpid()}"
    graph = describe({"robot": robot, "namespace": namespace, "rviz": "false", "web": str(web)})
    graph.nodes["simulator"].update(simulator)
    os.environ.update(graph.environment)
    launched = time.monotonic()
    with running(graph) as processes:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        try:
            client = Client(namespace, graph.remappings["camera_info"])

            def ready() -> bool:
                healthy = all(client.healthy.get(f"/{namespace}/{name}") for name in graph.nodes)
                return healthy and bool(client.run.trail and client.goals.get_subscription_count())

            if not client.wait(ready, START_LIMIT, processes):
                raise Refusal(f"the graph was not ready within {START_LIMIT:g} s; see above")
            client.run.ready_seconds = time.monotonic() - launched
            yield client, processes
        finally:
            rclpy.shutdown()


def _pursue_goal(client: Client, processes: Processes) -> None:
    run = client.run
    meters = [psutil.Process(one.pid) for name, one in processes.items() if name != "simulator"]
    for meter in meters:
        meter.cpu_percent()
    del run.stamps[:-1]
    sent = time.monotonic()
    client.goals.publish(messages.goal_message(messages.header(0, MAP), *DEMO_GOAL))
    client.wait(run.is_over, 10 * TIME_LIMIT, processes)
    run.real_time_factor = (run.stamps[-1] - run.stamps[0]) / (time.monotonic() - sent)
    run.cores = sum(meter.cpu_percent() for meter in meters) / 100 / max(run.real_time_factor, 1e-6)
    run.memory_mb = _resident_together(meters) / 1e6


def _resident_together(processes: list[psutil.Process]) -> int:
    """In bytes. A library that several have loaded counts once."""
    own, shared = 0, Counter[str]()
    for part in (part for process in processes for part in process.memory_maps()):
        own += part.anonymous
        shared[part.path] = max(shared[part.path], part.rss - part.anonymous)
    return own + shared.total()


def headless_demo(robot_name: str, out: Path) -> int:
    robot, picture = load_robot(robot_name), out / "demo.png"
    check_writable(picture)
    run = drive(robot_name)
    seconds = run.stamps[-1] - run.stamps[0]
    caption = f"{robot.name}: " + (run.fault or f"arrived in {seconds:.0f} s without contact")
    image = draw_run(
        demo_scene(), robot.footprint, run.trail, np.array(DEMO_GOAL), caption, run.plans
    )
    save_picture(image, picture)
    plans = dict(zip(run.planned_after, run.plans, strict=True))
    frames = film_run(demo_scene(), robot.footprint, run.trail, np.array(DEMO_GOAL), plans)
    save_animation(frames, picture.with_suffix(".gif"))
    print(f"{caption}; see {picture}")
    return 1 if run.fault else 0
