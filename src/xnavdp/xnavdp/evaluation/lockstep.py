"""Runs the deployed perception, planner, tracker and driver in lock-step with a simulator."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from xnavdp.control.tracker import Tracker
from xnavdp.evaluation import paper
from xnavdp.evaluation.episodes import Episode
from xnavdp.evaluation.paper_mpc import OpenLoopTracker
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
from xnavdp.sim.interface import Frame, Simulator, Spawn, State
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
    as_paper: bool = False  # the authors' tracker, image size and scoring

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
        self._tracker: Tracker | OpenLoopTracker = (
            OpenLoopTracker(self.robot)
            if self.as_paper
            else Tracker(self.robot, self.tracker_settings)
        )
        self._driver = Driver(self.robot, DriverSettings())
        self._in_flight: deque[tuple[float, Plan]] = deque()

    @property
    def image_width(self) -> int:
        if self.as_paper:
            return paper.IMAGE_WIDTH
        return SIDE if self.policy.sees_pictures else WORKING_WIDTH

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


def drive(
    simulator: Simulator,
    stack: Stack,
    scene: Scene,
    episode: Episode,
    camera_rate: float = CAMERA_RATE,
) -> Iterator[State]:
    """The truth at each tick, until the goal ends. `stack` must be new, to remember nothing."""
    period = 1 / stack.tracker_settings.rate
    yield (state := simulator.reset(0, Spawn(stack.robot, scene, episode.start, stack.seed)))
    stack.planner.add_odometry(state.odometry, 0.0)
    x, y = state.odometry.pose.to_world(episode.start.to_local(episode.goal))
    stack.planner.set_goal((x, y), 0.0)
    frames = 0
    while stack.planner.goal and state.odometry.stamp < TIME_LIMIT and not state.fallen:
        frame = None
        if state.odometry.stamp >= frames / camera_rate - 1e-9:
            (frame,) = simulator.render(stack.image_width, stack.policy.sees_pictures)
            frames += 1
        command = stack.step(state.odometry, frame)
        if stack.planner.goal:
            (state,) = simulator.step([command], period)
            yield state


def run_episode(
    simulator: Simulator,
    stack: Stack,
    scene: Scene,
    episode: Episode,
    camera_rate: float = CAMERA_RATE,
) -> tuple[Result, list[Pose]]:
    """The result and the true trail."""
    driven, shortest = drive(simulator, stack, scene, episode, camera_rate), episode.shortest
    states, latched = paper.watch(driven, episode) if stack.as_paper else (list(driven), False)
    last, status, trail = states[-1], stack.statuses[-1], [state.pose for state in states]
    faults = {
        Outcome.ARRIVED: arrival_fault(scene, last, episode.goal, stack.robot.height),
        Outcome.ACTIVE: f"out of time after {TIME_LIMIT:g} s",
    }
    fault = FELL if last.fallen else faults.get(status.outcome, status.reason)
    if stack.as_paper:
        fault = "" if latched else fault or "never near the goal and slow"
        shortest = max(math.dist(episode.start.xy, episode.goal), scene.cell)
    swerves = np.diff([state.velocity.turn for state in states]) * stack.tracker_settings.rate
    result = Result(
        scene.name,
        success=not fault,
        contact=any(state.touching for state in states),
        reason=fault or "arrived",
        seconds=last.odometry.stamp,
        travelled=sum(math.dist(a[:2], b[:2]) for a, b in pairwise(trail)),
        shortest=shortest,
        swerving=math.sqrt(np.sum(swerves**2) / max(len(swerves), 1)),
    )
    return result, trail
