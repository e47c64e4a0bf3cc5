"""The authors' tracker: one MPC solution per plan, replayed open-loop. Only for comparisons."""

from collections import deque
from functools import cache

import casadi as ca
import numpy as np

from xnavdp.control.guard import Command
from xnavdp.geometry import STILL, Array, Pose, Velocity, arc_lengths
from xnavdp.perception.grid import Grid
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.plan import Plan
from xnavdp.policy.full.shaping import cruising_speed
from xnavdp.robots.description import Robot

HORIZON = 3.0
WHEELED_STEPS, LEGGED_STEPS = 30, 75
LIMIT = 0.5  # of speed, either way, and of turn rate

_POSITION_WEIGHT, _EFFORT_WEIGHT = 10.0, 0.05
_DENSE, _HEAD_START, _STEPS_PER_KNOT = 1250, 10, 3


def knots(path: Array, steps: int) -> Array:
    """Where the robot should be at every third step."""
    dense = _resampled(path, _DENSE)
    lengths = arc_lengths(dense)[1:]
    first = min(int(np.linalg.norm(dense, axis=1).argmin()) + _HEAD_START, _DENSE - 2)
    pace = _STEPS_PER_KNOT * cruising_speed(path, len(path)) * HORIZON / steps
    numbers = np.arange(steps // _STEPS_PER_KNOT + 1)
    reached = first + np.searchsorted(lengths[first:] - lengths[first], numbers * pace)
    # No point serves twice, however short the pace.
    return dense[np.minimum(np.maximum.accumulate(reached - numbers) + numbers, _DENSE - 1)]


def controls_for(path: Array, steps: int) -> Array:
    """Speed and turn rate [steps, 2], from a cold start."""
    targets = _resampled(knots(path, steps), steps + 1)
    found = _solver(steps)(x0=0.001, p=targets.ravel(), lbx=-LIMIT, ubx=LIMIT)
    return np.array(found["x"]).reshape(steps, 2)


def _resampled(points: Array, count: int) -> Array:
    """Evenly by index, not by distance."""
    places = np.linspace(0, len(points) - 1, count)
    return np.stack([np.interp(places, range(len(points)), axis) for axis in points.T], axis=-1)


@cache
def _solver(steps: int) -> ca.Function:
    controls, targets = ca.SX.sym("controls", 2, steps), ca.SX.sym("targets", 2, steps + 1)
    dt, place, yaw, cost = HORIZON / steps, ca.SX.zeros(2), 0.0, 0.0
    for step in range(steps):
        speed, turn = ca.vertsplit(controls[:, step])
        cost += dt * _POSITION_WEIGHT * ca.sumsqr(place - targets[:, step])
        cost += dt * _EFFORT_WEIGHT * ca.sumsqr(controls[:, step])
        # For a unicycle, a Runge-Kutta step is Simpson's rule.
        for share, weight in ((0, 1), (0.5, 4), (1, 1)):
            heading = yaw + share * dt * turn
            place = place + dt * weight / 6 * speed * ca.vertcat(ca.cos(heading), ca.sin(heading))
        yaw += dt * turn
    cost += _POSITION_WEIGHT * ca.sumsqr(place - targets[:, steps])
    problem = {"x": ca.vec(controls), "p": ca.vec(targets), "f": cost}
    quiet = {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes"}}
    return ca.nlpsol("paper", "ipopt", problem, quiet)


class OpenLoopTracker:
    """It makes up for no delay, looks at no obstacle, and stops when its controls run out."""

    def __init__(self, robot: Robot) -> None:
        self._steps = WHEELED_STEPS if robot.embodiment == "wheeled" else LEGGED_STEPS
        self._history: deque[Odometry] = deque(maxlen=1000)
        self._controls, self._began = np.zeros((0, 2)), 0.0

    def add_odometry(self, odometry: Odometry, now: float) -> None:
        self._history.append(odometry)

    def add_grid(self, grid: Grid, now: float) -> None:
        pass

    def set_plan(self, plan: Plan | None, now: float) -> None:
        self._controls, self._began = np.zeros((0, 2)), now
        if plan is not None:
            self._controls = controls_for(
                self._pose_at(plan.stamp).to_local(plan.points), self._steps
            )

    def step(self, now: float) -> Command:
        index = int((now - self._began) * self._steps / HORIZON + 1e-6)
        has_more = index < len(self._controls)
        return Command(Velocity(*self._controls[index].tolist()) if has_more else STILL)

    def _pose_at(self, stamp: float) -> Pose:
        return min(self._history, key=lambda odometry: abs(odometry.stamp - stamp)).pose
