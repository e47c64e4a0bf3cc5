"""What turns a velocity command into motor targets, in whichever simulator."""

import copy
from pathlib import Path

import numpy as np

from xnavdp.geometry import STILL, Array, Pose, Velocity
from xnavdp.robots.description import Robot
from xnavdp.sim import motion
from xnavdp_sim_bridge.locomotion import GAITS, PERIOD, Gait, Senses, Stance


class Wheels:
    """Its targets are the wheels' speeds."""

    RADIUS = 0.049  # a Dingo's
    joints = ("left", "right")
    rest, stiffness, damping, max_torque = np.zeros(2), np.zeros(2), np.full(2, 3.0), 5.0

    def __init__(self, robot: Robot) -> None:
        self._robot, self._velocity = robot, STILL
        self.start_height = robot.base_height
        self.half_track = robot.footprint.width / 2 - self.RADIUS

    def targets(self, senses: Senses, command: Velocity, pose: Pose) -> Array:
        """Call every `PERIOD`."""
        self._velocity = motion.respond(self._robot, self._velocity, command, PERIOD)
        forward, turn = self._velocity
        return (forward + np.array([-turn, turn]) * self.half_track) / self.RADIUS

    def twin(self) -> "Wheels":
        return copy.copy(self)


class Legs:
    """Its targets are the joints' angles."""

    def __init__(self, gait: Gait) -> None:
        self.gait, self._stance = gait, Stance()
        self.joints, self.rest, self.start_height = gait.joints, gait.rest, gait.start_height
        self.stiffness, self.damping = gait.stiffness, gait.damping
        self.max_torque = gait.max_torque

    def targets(self, senses: Senses, command: Velocity, pose: Pose) -> Array:
        """Call every `PERIOD`."""
        return self.gait.targets(senses, self._stance.command(command, pose))

    def twin(self) -> "Legs":
        """At the same point of its stride, but holding no place."""
        return Legs(copy.copy(self.gait))


Controller = Wheels | Legs


def make_controller(robot: Robot, locomotion: Path | None) -> Controller:
    gait = GAITS.get(robot.embodiment)
    return Legs(gait(locomotion)) if gait else Wheels(robot)
