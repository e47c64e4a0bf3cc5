"""A cheap model of the tracker: the deployed reference, followed without the MPC."""

import math

from xnavdp.control.reference import STEP_TIME, reference
from xnavdp.geometry import STILL, Velocity
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.plan import Plan
from xnavdp.robots.description import Robot

PERIOD = 0.1

_LEAD = 2  # steps of the reference; aiming ahead makes up for the base's lag
_STEERING = 6.0  # back towards the path, without which it cuts corners


def follow(plan: Plan, odometry: Odometry, robot: Robot) -> Velocity:
    targets = reference(plan, odometry.pose, odometry.velocity, robot.limits)
    if targets is None:
        return STILL
    _, aside, yaw, speed = targets[_LEAD].tolist()
    turn = yaw / ((_LEAD + 1) * STEP_TIME)
    if speed:
        turn += _STEERING * aside / math.copysign(max(abs(speed), 0.5), speed)
    return Velocity(speed, min(max(turn, -robot.limits.turn_rate), robot.limits.turn_rate))
