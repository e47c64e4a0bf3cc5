"""What the server remembers of one robot between requests, for each kind of policy."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from xnavdp.geometry import STILL, Array, Pose, Velocity, wrap
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.memory import LocalMemory
from xnavdp.perception.odometry import Odometry
from xnavdp.perception.pictures import History, Picture, extended
from xnavdp.planning.costmap import GOAL_HORIZON
from xnavdp.planning.situation import Situation
from xnavdp.policy.interface import Policy
from xnavdp.robots.description import Robot
from xnavdp.serving.protocol import Reset, Step

if TYPE_CHECKING:
    from xnavdp.policy.full.policy import FullPolicy

NAVDP_STANDS_WITHIN = 0.5


class Answer(NamedTuple):
    """Named as on the wire. Paths are [24, 3], without the origin."""

    trajectory: Array
    all_trajectory: Array
    all_values: Array


class Pilot:
    def __init__(self, robot: Robot, reset: Reset, rng: Generator) -> None:
        self._robot, self.reset, self._rng = robot, reset, rng
        self._last_path: Array | None = None  # [25, 4] in the world

    def check(self, step: Step) -> None:
        """Refuse now, while no robot of the batch has remembered anything of the request."""

    def answer(self, step: Step, now: float) -> Answer:
        previous = None
        if self._last_path is not None and step.base is not None:
            previous = (self._last_path @ np.linalg.inv(step.base).T)[:, :2]
        answer, self._last_path = self._plan(step, _odometry(step.base, now), previous), None
        if step.base is not None and np.isfinite(answer.trajectory).all():
            points = np.tile([0.0, 0.0, 0.0, 1.0], (len(answer.trajectory) + 1, 1))
            points[1:, :2] = answer.trajectory[:, :2]
            self._last_path = points @ step.base.T
        return answer

    def _plan(self, step: Step, odometry: Odometry, previous: Array | None) -> Answer:
        raise NotImplementedError


class FullPilot(Pilot):
    def __init__(self, policy: "FullPolicy", robot: Robot, reset: Reset, rng: Generator) -> None:
        super().__init__(robot, reset, rng)
        self._policy = policy
        self._history: History = ()

    def _plan(self, step: Step, odometry: Odometry, previous: Array | None) -> Answer:
        policy, picture = self._policy, Picture.of(*odometry[:2], step.color, step.depth)
        self._history = extended(self._history, picture)
        noise = policy.noise(policy.candidates, self._rng)
        paths, values = proposal = policy.draw(
            self._history, step.goal, self._robot, previous, noise
        )
        if step.goal.is_given and not policy.network.post_trained:
            paths[np.linalg.norm(paths[:, -1, :2], axis=-1) < NAVDP_STANDS_WITHIN, :, :2] = 0
        _, path = policy.choose(proposal, self._history, self._rng, self.reset.stop_threshold)
        return Answer(path, paths, values)


class CompactPilot(Pilot):
    def __init__(self, policy: Policy, robot: Robot, reset: Reset, rng: Generator) -> None:
        super().__init__(robot, reset, rng)
        self._policy, self._memory = policy, LocalMemory(robot)
        self._last: Odometry | None = None

    def check(self, step: Step) -> None:
        self._lens(step)
        self._memory.check_above_floor(self._robot.camera.mount, _odometry(step.base, 0.0))

    def _lens(self, step: Step) -> Intrinsics:
        height, width = step.depth.shape
        return Intrinsics.from_matrix(np.ravel(self.reset.intrinsic), width, height, "intrinsic")

    def _plan(self, step: Step, odometry: Odometry, previous: Array | None) -> Answer:
        velocity, self._last = self._velocity(odometry), odometry
        if step.base is None:
            self._memory.clear()
            odometry = odometry._replace(pose=Pose())
        grid = self._memory.update(step.depth, self._lens(step), self._robot.camera.mount, odometry)
        agnostic, goal = self._policy.agnostic(), step.goal.point
        if goal is None:
            # Of the goal-agnostic paths, the one that best leads onwards wins.
            agnostic[:], goal = True, np.array([GOAL_HORIZON, 0.0])
        situation = Situation(self._robot, grid, odometry.pose, velocity, goal)
        paths, values = self._policy.propose(situation, agnostic, previous, self._rng)
        paths = np.pad(paths[:, 1:], ((0, 0), (0, 0), (0, 1)))
        return Answer(paths[values.argmax()], paths, values)

    def _velocity(self, now: Odometry) -> Velocity:
        before, limits = self._last, self._robot.limits
        if before is None or not np.isfinite([*before.pose, *now.pose]).all():
            return STILL
        moved = before.pose.to_local(now.pose.xy)[0], wrap(now.pose.yaw - before.pose.yaw)
        most = np.array([limits.speed, limits.turn_rate])
        return Velocity(
            *np.clip(np.divide(moved, max(now.stamp - before.stamp, 1e-3)), -most, most)
        )


def _odometry(base: Array | None, now: float) -> Odometry:
    if base is None:
        return Odometry(now, Pose(math.nan, math.nan))
    yaw, pitch, roll = Rotation.from_matrix(base[:3, :3]).as_euler("ZYX")
    return Odometry(now, Pose(base[0, 3], base[1, 3], yaw), STILL, roll, pitch)
