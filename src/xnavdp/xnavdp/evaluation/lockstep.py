"""Runs the deployed perception, planner, tracker and driver in lock-step with a simulator."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise

from xnavdp.control.tracker import Tracker
from xnavdp.evaluation.episodes import Episode
from xnavdp.evaluation.scoring import FELL, TIME_LIMIT, Result, arrival_fault
from xnavdp.geometry import STILL, Pose, Velocity
from xnavdp.perception.memory import WORKING_WIDTH
from xnavdp.perception.odometry import Odometry
from xnavdp.perception.pictures import SIDE
from xnavdp.perception.pipeline import DepthFrame, Perception
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.planning.plan import Plan
from xnavdp.planning.planner import Planner
from xnavdp.planning.sight import View, no_camera
from xnavdp.policy.interface import Policy
from xnavdp.robots.description import Robot
from xnavdp.robots.driver import Driver
from xnavdp.settings import DriverSettings, PlannerSettings, TrackerSettings
from xnavdp.sim.interface import Frame, Simulator, Spawn
from xnavdp.sim.scene import Scene

CAMERA_RATE = 10.0


@dataclass
class Stack:
    """The four nodes' logic, wired as the graph wires it. It gets camera, odometry and goal."""

    robot: Robot
    policy: Policy
    planner_settings: PlannerSettings = field(default_factory=PlannerSettings)
    tracker_settings: TrackerSettings = field(default_factory=TrackerSettings)
    seed: int = 0

    def __post_init__(self) -> None:
        self.statuses: list[GoalStatus] = []
        # One plan is made at a time.
        rate = min(self.planner_settings.rate, 1 / self.policy.planning_delay)
        settings = self.planner_settings.model_copy(update={"rate": rate})
        self._view: View | None = None
        self.planner = Planner(
            self.policy, self.robot, settings, self.statuses.append, self.seed, self._camera
        )
        self._perception = Perception(self.robot)
        self._tracker = Tracker(self.robot, self.tracker_settings)
        self._driver = Driver(self.robot, DriverSettings())
        self._in_flight: deque[tuple[float, Plan]] = deque()

    def step(self, odometry: Odometry, frame: Frame | None) -> Velocity:
        now = odometry.stamp
        self._perception.add_odometry(odometry)
        self.planner.add_odometry(odometry, now)
        self._tracker.add_odometry(odometry, now)
        if frame:
            mount, color, depth = self.robot.camera.mount, frame.color, frame.depth
            self._view = None if color is None else View(now, mount, lambda: (color, depth))
            self._see(DepthFrame(now, depth, frame.intrinsics, mount))
        self.planner.check_goal(now)
        if self.planner.goal is None:
            self._in_flight.clear()
            self._tracker.set_plan(None, now)
        while self._in_flight and self._in_flight[0][0] <= now + 1e-9:
            self._tracker.set_plan(self._in_flight.popleft()[1], now)
        self._driver.add_command(self._tracker.step(now).velocity, now)
        return self._driver.output(now) or STILL

    def _see(self, frame: DepthFrame) -> None:
        if grid := self._perception.add_depth(frame):
            self._tracker.add_grid(grid, frame.stamp)
            if decision := self.planner.add_grid(grid, frame.stamp):
                self._in_flight.append((frame.stamp + self.policy.planning_delay, decision.plan))

    def _camera(self) -> View:
        return self._view or no_camera()


def image_width(policy: Policy) -> int:
    return SIDE if policy.sees_pictures else WORKING_WIDTH


def run_episode(
    simulator: Simulator,
    stack: Stack,
    scene: Scene,
    episode: Episode,
    camera_rate: float = CAMERA_RATE,
) -> tuple[Result, list[Pose]]:
    """The result and the true trail. `stack` must be new, so that it remembers nothing."""
    period = 1 / stack.tracker_settings.rate
    state = simulator.reset(0, Spawn(stack.robot, scene, episode.start, stack.seed))
    stack.planner.add_odometry(state.odometry, 0.0)
    x, y = state.odometry.pose.to_world(episode.start.to_local(episode.goal))
    stack.planner.set_goal((x, y), 0.0)

    trail, contact, frames = [state.pose], False, 0
    while stack.planner.goal and state.odometry.stamp < TIME_LIMIT and not state.fallen:
        frame = None
        if state.odometry.stamp >= frames / camera_rate - 1e-9:
            (frame,) = simulator.render(image_width(stack.policy), stack.policy.sees_pictures)
            frames += 1
        command = stack.step(state.odometry, frame)
        if stack.planner.goal:
            (state,) = simulator.step([command], period)
            trail.append(state.pose)
            contact |= state.touching

    status = stack.statuses[-1]
    faults = {
        Outcome.ARRIVED: arrival_fault(scene, state, episode.goal, stack.robot.height),
        Outcome.ACTIVE: f"out of time after {TIME_LIMIT:g} s",
    }
    fault = FELL if state.fallen else faults.get(status.outcome, status.reason)
    travelled = sum(math.dist(a[:2], b[:2]) for a, b in pairwise(trail))
    seconds = state.odometry.stamp
    reason = fault or "arrived"
    return Result(
        scene.name, not fault, contact, reason, seconds, travelled, episode.shortest
    ), trail
