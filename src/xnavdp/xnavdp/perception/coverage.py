"""How much floor a mounted camera sees, and whether that will do."""

import math

from xnavdp.errors import Refusal
from xnavdp.geometry import Array
from xnavdp.perception.camera import Intrinsics
from xnavdp.robots.description import Robot

# What `compact` was trained on.
CAMERA_HEIGHT = (0.25, 1.3)
CAMERA_TILT_DEG = (0.0, 50.0)
CAMERA_FOV_DEG = (58.0, 110.0)

NEAREST_FLOOR, FARTHEST_FLOOR = 1.2, 3.0
MAX_UNSEEN_TOP, NOTICE = 0.25, 2.0  # of the robot's own height, at this distance
MAX_ASKEW_DEG = 20.0
MAX_UPWARD_GAZE = math.radians(40)

_HEIGHT_SLACK, _ANGLE_SLACK = 0.03, 2.0  # a measured mount is never exactly the nominal one


def tilt_of(mount: Array) -> float:
    """Downwards, for an optical frame."""
    return math.atan2(-mount[2, 2], math.hypot(*mount[:2, 2]))


def askew_deg(mount: Array) -> float:
    """How far the image's x axis is from the robot's right: it is rolled, or looks aside."""
    return math.degrees(math.acos(min(max(-mount[1, 0], -1), 1)))


def floor_span(height: float, tilt: float, lens: Intrinsics) -> tuple[float, float]:
    """How far ahead of the camera the floor comes into view, and leaves it."""
    rows = (lens.height - 0.5 - lens.cy, -0.5 - lens.cy)
    near, far = (tilt + math.atan(row / lens.fy) for row in rows)
    return _reach(height, near), _reach(height, far)


def _reach(height: float, depression: float) -> float:
    return height / math.tan(depression) if depression > 1e-6 else math.inf


def check_optical(mount: Array, frame: str) -> None:
    if -tilt_of(mount) > MAX_UPWARD_GAZE:
        raise Refusal(f"the depth image's frame '{frame}' has z up; it must be an optical frame")


def check_coverage(mount: Array, robot: Robot, lens: Intrinsics) -> None:
    """`mount` is the upright optical frame in the base frame."""
    if fault := _fault(mount, robot.base_height + mount[2, 3], robot.height, lens):
        raise Refusal(f"the camera {fault}. To drive with it even so, set any_mount")


def _fault(mount: Array, height: float, robot_height: float, lens: Intrinsics) -> str:
    if (askew := askew_deg(mount)) > MAX_ASKEW_DEG:
        return f"is rolled or turned aside by {askew:.0f}°; it must look ahead"
    near, far = floor_span(height, tilt_of(mount), lens)
    if near > NEAREST_FLOOR:
        sees = "no floor" if math.isinf(near) else f"the floor only from {near:.2f} m"
        return (
            f"sees {sees}, and must from {NEAREST_FLOOR:g} m to notice what is low or a drop; "
            "tilt it down or lower it"
        )
    if far < FARTHEST_FLOOR:
        return (
            f"sees the floor only out to {far:.2f} m, and must to {FARTHEST_FLOOR:g} m to find "
            "its way; tilt it up, or use a stream with a wider view"
        )
    gaze = math.atan((lens.cy + 0.5) / lens.fy) - tilt_of(mount)
    if (highest := height + NOTICE * math.tan(max(gaze, 0))) < robot_height - MAX_UNSEEN_TOP:
        return (
            f"sees nothing above {highest:.2f} m, so a robot {robot_height:g} m tall would hit "
            "shelves and tables; raise it or tilt it up"
        )
    fov = 2 * math.degrees(math.atan(lens.width / 2 / lens.fx))
    for name, value, unit, (low, high), slack in (
        ("height", height, " m", CAMERA_HEIGHT, _HEIGHT_SLACK),
        ("downward tilt", math.degrees(tilt_of(mount)), "°", CAMERA_TILT_DEG, _ANGLE_SLACK),
        ("field of view", fov, "°", CAMERA_FOV_DEG, _ANGLE_SLACK),
    ):
        if not low - slack <= value <= high + slack:
            return f"has a {name} of {value:.3g}{unit}; the policy knows {low:g} to {high:g}{unit}"
    return ""
