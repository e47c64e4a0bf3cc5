"""How a simulated base answers commands, and how its odometry errs."""

import math

from numpy.random import Generator

from xnavdp.geometry import STILL, Pose, Velocity
from xnavdp.robots.description import Robot

ATTITUDE_NOISE = math.radians(0.1)


def respond(robot: Robot, velocity: Velocity, command: Velocity, dt: float) -> Velocity:
    """The velocity after `dt`: a dead band, then a first-order lag within the limits."""
    gain = 1 - math.exp(-dt / max(robot.lag, 1e-6))

    def axis(now: float, wanted: float, dead_band: float, acceleration: float) -> float:
        change = gain * ((wanted if abs(wanted) >= dead_band else 0.0) - now)
        return now + min(max(change, -acceleration * dt), acceleration * dt)

    dead, limits = robot.dead_band, robot.limits
    return Velocity(
        axis(velocity.forward, command.forward, dead.speed, limits.acceleration),
        axis(velocity.turn, command.turn, dead.turn_rate, limits.turn_acceleration),
    )


def sway(
    robot: Robot, time: float, velocity: Velocity = STILL
) -> tuple[float, float, float, float]:
    """The gait's roll, pitch, yaw and bob. Pitch and bob go at twice the gait's frequency."""
    gait = robot.sway
    effort = min(abs(velocity.forward) / 0.5 + abs(velocity.turn) / 2, 1.0)
    phase = math.tau * gait.frequency * time
    return (
        effort * math.radians(gait.roll_deg) * math.sin(phase),
        effort * math.radians(gait.pitch_deg) * math.sin(2 * phase),
        effort * math.radians(gait.yaw_deg) * math.cos(phase),
        effort * gait.bob * math.cos(2 * phase),
    )


class DeadReckoning:
    """Odometry that starts at zero and drifts like wheels or legs fused with a gyro."""

    def __init__(self, drift: float, rng: Generator) -> None:
        self.pose = Pose()
        self._rng = rng
        self._distance_scale = 1 + rng.normal(0, drift)
        self._turn_scale = 1 + rng.normal(0, drift / 3)
        self._veer_per_metre = rng.normal(0, drift / 6)
        self._wander_per_root_metre = drift / 3

    def advance(self, distance: float, turn: float, aside: float = 0.0) -> None:
        wander = self._rng.normal(0, self._wander_per_root_metre * math.sqrt(abs(distance)))
        error = self._veer_per_metre * distance + wander
        self.pose = self.pose.advanced(
            distance * self._distance_scale, turn * self._turn_scale + error, aside
        )
