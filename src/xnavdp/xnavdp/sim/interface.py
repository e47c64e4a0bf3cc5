"""The whole contract with a simulator: a batch of robots, each alone in its scene."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from xnavdp.geometry import Array, Pose, Velocity
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.odometry import Odometry
from xnavdp.robots.description import Robot
from xnavdp.sim.scene import Scene


class Spawn(NamedTuple):
    robot: Robot
    scene: Scene
    start: Pose
    seed: int


class State(NamedTuple):
    """One robot now. Only `odometry` is for the stack; the rest is the truth, for scoring."""

    odometry: Odometry
    pose: Pose
    velocity: Velocity
    touching: bool
    people: Array
    fallen: bool = False


class Frame(NamedTuple):
    depth: Array  # [height, width] metres along the optical axis; 0 is a hole
    color: Array | None  # [height, width, 3] RGB
    intrinsics: Intrinsics


class Simulator(Protocol):
    def reset(self, slot: int, spawn: Spawn) -> State:
        """Start a slot anew, with its clock and odometry at zero."""

    def step(self, commands: Sequence[Velocity], dt: float) -> list[State]:
        """Hold one command per slot for `dt` seconds."""

    def render(self, width: int, color: bool = False) -> list[Frame]:
        """What each slot's camera sees."""
