"""Times a path: where the robot should be at each step of the MPC's horizon."""

import math

import numpy as np
from numba import njit

from xnavdp.geometry import Array, Pose, Velocity, arc_lengths, distance_along, wrap
from xnavdp.planning.plan import Plan
from xnavdp.robots.description import Limits

STEPS = 20
STEP_TIME = 0.1
LOOK_AHEAD = 0.35
STOP_AND_TURN = 0.8  # radians off the path's direction at which the robot turns on the spot
USED_UP = 0.03


def reference(plan: Plan, pose: Pose, velocity: Velocity, limits: Limits) -> Array | None:
    """Rows of (x, y, yaw, speed) in the frame of `pose`; None once the plan is used up.

    It starts at the path's nearest place, so a plan is followed correctly whatever its age.
    """
    if plan.heading is not None:
        return _turn(wrap(plan.heading - pose.yaw), limits)
    path = pose.to_local(plan.points)
    along = arc_lengths(path)
    done = distance_along(path, np.zeros(2))
    if along[-1] - done < USED_UP:
        return None
    top_speed = -limits.reverse_speed if plan.reverse else limits.speed
    rates = (top_speed, 0.9 * limits.turn_rate, 0.6 * limits.acceleration)
    return _timed(path[:, 0], path[:, 1], along, done, velocity.forward, velocity.turn, *rates)


def _turn(angle: float, limits: Limits) -> Array:
    rows = np.zeros((STEPS, 4))
    reach = 0.8 * limits.turn_rate * STEP_TIME * np.arange(1, STEPS + 1)
    rows[:, 2] = np.clip(angle, -reach, reach)
    return rows


@njit(cache=True)
def _timed(
    xs: Array,
    ys: Array,
    along: Array,
    done: float,
    speed: float,
    turning: float,
    top_speed: float,
    turn_rate: float,
    acceleration: float,
) -> Array:
    gear = math.copysign(1.0, top_speed)
    rows = np.zeros((STEPS, 4))
    x = y = yaw = 0.0
    speed = max(gear * speed, 0.0)
    for step in range(STEPS):
        left = along[-1] - done
        dx = np.interp(done + LOOK_AHEAD, along, xs) - x
        dy = np.interp(done + LOOK_AHEAD, along, ys) - y
        off = 0.0
        if left > USED_UP:
            off = (math.atan2(gear * dy, gear * dx) - yaw + math.pi) % math.tau - math.pi
        if step == 0 and abs(off) > 2.6 and off * turning < -0.3:
            # The way lies straight behind: finish the turn already begun.
            off = math.copysign(off, turning)
        yaw += min(max(off, -turn_rate * STEP_TIME), turn_rate * STEP_TIME)
        speed = min(
            abs(top_speed) * max(1 - (off / STOP_AND_TURN) ** 2, 0.0),
            speed + 1.5 * acceleration * STEP_TIME,
            math.sqrt(2 * acceleration * max(left, 0.0)),
            max(left, 0.0) / STEP_TIME,
        )
        done += speed * STEP_TIME
        if speed > 0:
            x, y = np.interp(done, along, xs), np.interp(done, along, ys)
        rows[step] = x, y, yaw, gear * speed
    return rows
