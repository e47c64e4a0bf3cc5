"""Random robots, so that the policy learns bodies and cameras in general."""

import math

from numpy.random import Generator

from xnavdp.perception.coverage import CAMERA_FOV_DEG, CAMERA_HEIGHT, CAMERA_TILT_DEG
from xnavdp.robots.description import Camera, DeadBand, Footprint, Limits, Robot, Sway

_MIN_FLOOR_REACH = 2.0


def random_robot(rng: Generator) -> Robot:
    width = rng.uniform(0.25, 0.75)
    length = rng.uniform(max(0.3, 0.6 * width), min(0.9, 2.4 * width))
    camera = _random_camera(rng, length)
    walks = rng.random() < 0.5
    return Robot(
        name="random",
        footprint=Footprint(length=length, width=width),
        height=camera.position[2] + rng.uniform(0.02, 0.25),
        limits=Limits(
            speed=rng.uniform(0.3, 2.0) if rng.random() < 0.5 else 0.5,
            reverse_speed=0.25,
            turn_rate=rng.uniform(0.5, 2.0),
            acceleration=rng.uniform(0.5, 2.5),
            turn_acceleration=rng.uniform(1.5, 4.0),
        ),
        lag=rng.uniform(0.0, 0.4),
        dead_band=DeadBand(speed=rng.uniform(0, 0.1), turn_rate=rng.uniform(0, 0.1)),
        camera=camera,
        sway=Sway(
            frequency=rng.uniform(1, 3) * walks,
            roll_deg=rng.uniform(0, 4) * walks,
            pitch_deg=rng.uniform(0, 1.5) * walks,
            yaw_deg=rng.uniform(0, 4) * walks,
            bob=rng.uniform(0, 0.015) * walks,
        ),
        odometry_drift=rng.uniform(0.001, 0.01),
    )


def _random_camera(rng: Generator, length: float) -> Camera:
    """Any mount in range, except those that stare at the floor within 2 m."""
    while True:
        height, tilt = rng.uniform(*CAMERA_HEIGHT), rng.uniform(*CAMERA_TILT_DEG)
        fov, aspect = rng.uniform(*CAMERA_FOV_DEG), 16 / 9 if rng.random() < 0.6 else 4 / 3
        top_ray = math.radians(tilt) - math.atan(math.tan(math.radians(fov) / 2) / aspect)
        if top_ray < math.atan2(height, _MIN_FLOOR_REACH):
            return Camera(
                position=(rng.uniform(0, length / 2), rng.uniform(-0.05, 0.05), height),
                tilt_deg=tilt,
                fov_deg=fov,
                aspect=aspect,
                min_range=rng.uniform(0.1, 0.4),
            )
