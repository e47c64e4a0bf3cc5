"""Where the camera was while the network learnt. It has no other way to tell where the floor is."""

import math
from collections.abc import Sequence

from xnavdp.errors import Refusal
from xnavdp.files import Model
from xnavdp.geometry import Array
from xnavdp.perception.coverage import askew_deg, tilt_of
from xnavdp.robots.description import Embodiment, Robot

MAX_HEIGHT_ERROR = 0.25
MAX_ANGLE_ERROR = 12.0


class Mount(Model):
    embodiment: Embodiment
    height: float  # above the floor
    tilt_deg: float  # downwards

    @classmethod
    def of(cls, robot: Robot, transform: Array) -> "Mount":
        """`transform` is the optical frame in the base frame."""
        height, tilt = robot.base_height + transform[2, 3], tilt_of(transform)
        return cls(embodiment=robot.embodiment, height=height, tilt_deg=math.degrees(tilt))

    def __str__(self) -> str:
        return f"{self.height:.2f} m up and tilted {self.tilt_deg:.1f}° down"


# The authors place each camera on a link. These heights add that link's, which is estimated.
AUTHORS_MOUNTS = (
    Mount(embodiment="wheeled", height=0.64, tilt_deg=10),
    Mount(embodiment="humanoid", height=1.25, tilt_deg=7.5),
    Mount(embodiment="quadruped", height=0.52, tilt_deg=10),
)


def check_mount(robot: Robot, transform: Array, trained: Sequence[Mount]) -> None:
    mount = Mount.of(robot, transform)
    remedy = "Move it, post-train the policy with it, or set the planner's any_mount"
    if (askew := askew_deg(transform)) > MAX_ANGLE_ERROR:
        raise Refusal(f"the camera is rolled or turned aside by {askew:.0f}°. {remedy}")
    if not any(
        abs(mount.height - known.height) <= MAX_HEIGHT_ERROR
        and abs(mount.tilt_deg - known.tilt_deg) <= MAX_ANGLE_ERROR
        for known in trained
    ):
        known = ", or ".join(map(str, trained))
        raise Refusal(
            f"{robot.name}'s camera is {mount}, but the policy learnt with one {known}. {remedy}"
        )
