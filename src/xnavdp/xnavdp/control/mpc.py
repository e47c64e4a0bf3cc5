"""A unicycle MPC: one warm-started Gauss-Newton step per command, solved by CasADi's DAQP."""

import math
from functools import lru_cache
from typing import NamedTuple

import casadi as ca
import numpy as np

from xnavdp.control.berth import OPEN_WATER, STATIONS
from xnavdp.control.reference import STEP_TIME, STEPS
from xnavdp.geometry import STILL, Array, Velocity
from xnavdp.robots.description import Robot

POSITION_WEIGHT = 6.0
HEADING_WEIGHT = 1.2
SPEED_WEIGHT = 0.8
SMOOTHNESS_WEIGHTS = (1.0, 0.7)

_STATE, _TARGETS = 5, 4 * STEPS
_INPUTS = _STATE + _TARGETS + OPEN_WATER.size


class Problem(NamedTuple):
    """Minimise |residuals|^2 with `controls` within `bounds` and |changes| within `max_changes`."""

    controls: ca.SX  # speed and turn rate, step by step
    inputs: ca.SX  # see `as_inputs`
    poses: ca.SX  # predicted, at the stations
    residuals: ca.SX
    bounds: tuple[ca.SX, ca.SX]
    changes: ca.SX
    max_changes: ca.DM


def as_inputs(
    reference: Array, velocity: Velocity, last: Velocity, reverse: bool, intrusions: Array
) -> Array:
    return np.concatenate([(*velocity, *last, reverse), reference.ravel(), intrusions.ravel()])


def formulate(robot: Robot, period: float) -> Problem:
    """The robot starts at the origin and answers commands with its lag."""
    limits = robot.limits
    controls, inputs = ca.SX.sym("controls", 2, STEPS), ca.SX.sym("inputs", _INPUTS)
    velocity, last, reverse = inputs[0:2], inputs[2:4], inputs[4]
    targets = ca.reshape(inputs[_STATE : _STATE + _TARGETS], 4, STEPS)
    intrusions = iter(ca.horzsplit(ca.reshape(inputs[_STATE + _TARGETS :], 4, -1), 2))
    gain = 1 - math.exp(-STEP_TIME / max(robot.lag, 1e-6))
    mean_gain = 1 - gain * robot.lag / STEP_TIME
    accelerations = ca.DM([limits.acceleration, limits.turn_acceleration])

    x = y = yaw = 0.0
    previous = last
    poses, residuals, changes, max_changes, lower, upper = [], [], [], [], [], []
    for step in range(STEPS):
        control = controls[:, step]
        speed, turn = ca.vertsplit(velocity + mean_gain * (control - velocity))
        velocity = velocity + gain * (control - velocity)
        x += STEP_TIME * speed * ca.cos(yaw + STEP_TIME * turn / 2)
        y += STEP_TIME * speed * ca.sin(yaw + STEP_TIME * turn / 2)
        yaw += STEP_TIME * turn
        residuals += [
            POSITION_WEIGHT * (ca.vertcat(x, y) - targets[:2, step]),
            HEADING_WEIGHT * (yaw - targets[2, step]),
            SPEED_WEIGHT * (speed - targets[3, step]),
            ca.DM(SMOOTHNESS_WEIGHTS) * (control - previous),
        ]
        if step in STATIONS:
            poses += [x, y, yaw]
            residuals.append(next(intrusions).T @ ca.vertcat(x, y, yaw, 1))
        changes.append(control - previous)
        max_changes.append(accelerations * (STEP_TIME if step else period))
        previous = control
        # It moves only in the plan's gear, once it has had the time to brake.
        braked = 0.9 * limits.acceleration * (period + step * STEP_TIME)
        lower += [ca.fmin(-limits.reverse_speed * reverse, last[0] + braked), -limits.turn_rate]
        upper += [ca.fmax(limits.speed * (1 - reverse), last[0] - braked), limits.turn_rate]
    return Problem(
        ca.vec(controls),
        inputs,
        ca.vertcat(*poses),
        ca.vertcat(*residuals),
        (ca.vertcat(*lower), ca.vertcat(*upper)),
        ca.vertcat(*changes),
        ca.vertcat(*max_changes),
    )


@lru_cache(maxsize=4)
def _gauss_newton_step(robot: Robot, period: float) -> ca.Function:
    """(guess, inputs) -> better controls, and the poses that they lead to."""
    problem = formulate(robot, period)
    jacobian = ca.jacobian(problem.residuals, problem.controls)
    terms = {
        "h": ca.densify(jacobian.T @ jacobian),
        "g": jacobian.T @ problem.residuals,
        "a": ca.jacobian(problem.changes, problem.controls),
        "lba": -problem.max_changes - problem.changes,
        "uba": problem.max_changes - problem.changes,
        "lbx": problem.bounds[0] - problem.controls,
        "ubx": problem.bounds[1] - problem.controls,
    }
    linearise = ca.Function("linearise", [problem.controls, problem.inputs], list(terms.values()))
    sparsity = {name: terms[name].sparsity() for name in ("h", "a")}
    solve = ca.conic("solve", "daqp", sparsity, {"error_on_fail": True})
    guess, inputs = (ca.MX.sym("x", part.numel()) for part in (problem.controls, problem.inputs))
    change = solve(**dict(zip(terms, linearise(guess, inputs), strict=True)))["x"]
    predict = ca.Function("predict", [problem.controls, problem.inputs], [problem.poses])
    return ca.Function("step", [guess, inputs], [guess + change, predict(guess + change, inputs)])


class Mpc:
    def __init__(self, robot: Robot, period: float) -> None:
        self._guess, self._controls = np.zeros((2, STEPS, 2))
        self._inputs = np.zeros(_INPUTS)
        self.poses = np.zeros((len(STATIONS), 3))
        # Evaluating into fixed buffers spares CasADi's conversions, which cost more than solving.
        self._function = _gauss_newton_step(robot, period)
        self._buffer, self._evaluate = self._function.buffer()
        self._buffer.set_arg(0, self._guess.reshape(-1).data)
        self._buffer.set_arg(1, self._inputs.data)
        self._buffer.set_res(0, self._controls.reshape(-1).data)
        self._buffer.set_res(1, self.poses.reshape(-1).data)

    def reset(self) -> None:
        self._guess[:], self.poses[:] = STILL, 0.0

    def solve(self, inputs: Array) -> Array:
        """The commands [STEPS, 2] over the horizon. Raises RuntimeError if the solver fails."""
        self._inputs[:] = inputs
        self._evaluate()
        if self._buffer.ret() or not np.isfinite(self._controls).all():
            raise RuntimeError("the MPC found no solution")
        self._guess[:] = self._controls
        return self._controls
