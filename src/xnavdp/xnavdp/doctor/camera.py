"""Holds a depth image against the mount that it is said to have."""

import math
from collections.abc import Iterator

import numpy as np

from xnavdp.doctor.findings import Finding, fault, ok, warning
from xnavdp.doctor.floor import Stance, find_floor
from xnavdp.errors import Refusal
from xnavdp.perception.coverage import check_coverage, floor_span, tilt_of
from xnavdp.perception.ground import MAX_CROUCH
from xnavdp.perception.images import MAX_DEPTH, RawImage, depth_readings
from xnavdp.perception.odometry import Odometry
from xnavdp.perception.pipeline import MIN_VALID_SHARE, DepthFrame
from xnavdp.robots.description import Robot

HEIGHT_TOLERANCE, ANGLE_TOLERANCE = 0.03, math.radians(2)
SCALE_FACTOR = 1.9  # nobody measures a mount this badly
MANY_HOLES = 0.5

_UNITS = "16UC1 must be in millimetres and 32FC1 in metres; set the camera driver's depth units"


def examine_readings(image: RawImage) -> Finding:
    readings = depth_readings(image)
    found = readings[np.isfinite(readings) & (readings > 0) & ~np.isclose(readings, 65.535)]
    holes = 1 - found.size / readings.size
    if holes > 1 - MIN_VALID_SHARE:
        return fault("depth", "is all holes", "uncover the lens, and stand clear of walls")
    if not 0.1 < (typical := float(np.median(found))) < MAX_DEPTH:
        return fault("depth", f"is at the wrong scale: its median is {typical:.4g} m", _UNITS)
    text = f"{image.width}x{image.height} {image.encoding}, {holes:.0%} holes"
    if holes > MANY_HOLES:
        return warning("depth", text, "switch the projector on; the robot avoids wide holes")
    return ok("depth", text)


def examine_mount(frame: DepthFrame, robot: Robot, odometry: Odometry) -> Iterator[Finding]:
    frame = frame.upright()
    try:
        check_coverage(frame.mount, robot, frame.intrinsics)
        height = robot.base_height + frame.mount[2, 3]
        near, far = floor_span(height, tilt_of(frame.mount), frame.intrinsics)
        reach = "the horizon" if math.isinf(far) else f"{far:.1f} m"
        yield ok("mount", f"sees the floor from {near:.1f} m to {reach}")
    except Refusal as refusal:
        yield fault("mount", str(refusal))
    camera = odometry.base_transform(robot.base_height) @ frame.mount
    found = find_floor(frame.depth, frame.intrinsics, camera[2, :3])
    yield _compare(found, Stance.over(camera[2, :3], camera[2, 3]), robot)


def _compare(found: Stance | None, said: Stance, robot: Robot) -> Finding:
    if found is None:
        return fault("floor", "none is in view", "face 2 m of bare, level floor; check the mount")
    scale = found.height / said.height if said.height > 0 else 1.0
    if not 1 / SCALE_FACTOR <= scale <= SCALE_FACTOR:
        text = f"is {scale:.2g} times as far as the mount says, so depth is at the wrong scale"
        return fault("floor", text, _UNITS)
    leeway = HEIGHT_TOLERANCE if robot.embodiment == "wheeled" else MAX_CROUCH / 2
    askew = max(abs(found.tilt - said.tilt), abs(found.roll - said.roll))
    if abs(found.height - said.height) <= leeway and askew <= ANGLE_TOLERANCE:
        return ok("floor", f"is where the mount says: the camera is {_described(found)}")
    return fault(
        "floor",
        f"is not where the mount says: it shows a camera {_described(found)}, "
        f"not {_described(said)}",
        "correct the camera's transform in tf, or `camera` and `base_height` in the robot's file",
    )


def _described(stance: Stance) -> str:
    tilt, roll = (round(math.degrees(angle), 1) + 0.0 for angle in stance[1:])
    return f"{stance.height:.2f} m up, {tilt}° down and rolled {roll}°"
