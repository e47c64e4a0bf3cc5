"""A cheap model of the tracker: the deployed reference, followed without the MPC."""

from xnavdp.control.reference import STEP_TIME, reference
from xnavdp.geometry import STILL, Velocity
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.plan import Plan
from xnavdp.robots.description import Robot

PERIOD = 0.1

_LEAD = 2  # steps of the reference; aiming ahead makes up for the base's lag
_STEERING = 8.0  # rad/s for each metre off the path, without which it cuts corners


def follow(plan: Plan, odometry: Odometry, robot: Robot) -> Velocity:
    pivot = odometry.pose.advanced(robot.footprint.pivot, 0.0)
    targets = reference(plan, pivot, odometry.velocity, robot.limits)
    if targets is None:
        return STILL
    _, aside, yaw, speed = targets[_LEAD].tolist()
    turn = yaw / ((_LEAD + 1) * STEP_TIME) + _STEERING * aside * ((speed > 0) - (speed < 0))
    return Velocity(speed, min(max(turn, -robot.limits.turn_rate), robot.limits.turn_rate))
