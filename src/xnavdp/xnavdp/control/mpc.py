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
def _functions(robot: Robot, period: float) -> tuple[ca.Function, ca.Function]:
    """One linearises the problem about a guess. The other solves that, and predicts the poses."""
    problem = formulate(robot, period)
    arguments, size = [problem.controls, problem.inputs], problem.controls.numel()
    rows = ca.horzcat(ca.jacobian(problem.residuals, problem.controls), problem.residuals)
    linearise = ca.Function("linearise", arguments, [ca.densify(rows)], {"cse": True})

    limits = {
        "lba": -problem.max_changes - problem.changes,
        "uba": problem.max_changes - problem.changes,
        "lbx": problem.bounds[0] - problem.controls,
        "ubx": problem.bounds[1] - problem.controls,
    }
    differences = ca.evalf(ca.jacobian(problem.changes, problem.controls))
    sparsity = {"h": ca.Sparsity.dense(size, size), "a": differences.sparsity()}
    solve = ca.conic("solve", "daqp", sparsity, {"error_on_fail": True})
    guess, inputs = (ca.MX.sym("x", part.numel()) for part in arguments)
    hessian, gradient = ca.MX.sym("h", size, size), ca.MX.sym("g", size)
    room = ca.Function("room", arguments, list(limits.values()))(guess, inputs)
    found = solve(h=hessian, g=gradient, a=differences, **dict(zip(limits, room, strict=True)))
    better = guess + found["x"]
    poses = ca.Function("predict", arguments, [problem.poses])(better, inputs)
    return linearise, ca.Function("improve", [guess, inputs, hessian, gradient], [better, poses])


class _Bound:
    """A function on fixed arrays, since CasADi's conversions would cost more than solving."""

    def __init__(self, function: ca.Function, inputs: list[Array], outputs: list[Array]) -> None:
        self._buffer, self._evaluate = function.buffer()
        for bind, arrays in ((self._buffer.set_arg, inputs), (self._buffer.set_res, outputs)):
            for index, array in enumerate(arrays):
                bind(index, array.reshape(-1).data)

    def succeeds(self) -> bool:
        self._evaluate()
        return not self._buffer.ret()


class Mpc:
    def __init__(self, robot: Robot, period: float) -> None:
        linearise, improve = _functions(robot, period)
        self._guess, self._controls = np.zeros((2, STEPS, 2))
        self._inputs, self.poses = np.zeros(_INPUTS), np.zeros((len(STATIONS), 3))
        # A row for each control, as CasADi stores matrices by column, and then the residuals.
        self._rows = np.zeros(linearise.size_out(0)[::-1])
        self._products = np.zeros((2 * STEPS + 1, 2 * STEPS))
        given, quadratic = [self._guess, self._inputs], [self._products[:-1], self._products[-1]]
        self._linearise = _Bound(linearise, given, [self._rows])
        self._improve = _Bound(improve, given + quadratic, [self._controls, self.poses])

    def reset(self) -> None:
        self._guess[:], self.poses[:] = STILL, 0.0

    def solve(self, inputs: Array) -> Array:
        """The commands [STEPS, 2] over the horizon. Raises RuntimeError if the solver fails."""
        self._inputs[:] = inputs
        is_linearised = self._linearise.succeeds()
        # The Hessian and the gradient, which BLAS forms many times as fast as CasADi.
        np.matmul(self._rows, self._rows[:-1].T, out=self._products)
        if not (is_linearised and self._improve.succeeds() and np.isfinite(self._controls).all()):
            raise RuntimeError("the MPC found no solution")
        self._guess[:] = self._controls
        return self._controls
