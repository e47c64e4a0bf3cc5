"""A robot is one YAML file; this is its schema."""

import math
from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from xnavdp.errors import Refusal
from xnavdp.files import CONFIG_DIR, Model, read_yaml, validate
from xnavdp.geometry import Array, rigid

Embodiment = Literal["wheeled", "humanoid", "quadruped"]
DriverKind = Literal["dingo", "cmd_vel", "unitree"]

# An optical frame has z forward, x right and y down.
_OPTICAL_AXES = rigid((0.0, 0.0, 0.0), roll=-math.pi / 2, yaw=-math.pi / 2)


class Footprint(Model):
    """A rectangle centred on the base frame."""

    length: float = Field(ge=0.1, le=1.5)
    width: float = Field(ge=0.1, le=1.2)
    pivot: float = Field(0.0, ge=-0.5, le=0.5)  # how far ahead of the centre it turns

    @property
    def half_size(self) -> tuple[float, float]:
        return self.length / 2, self.width / 2

    @property
    def turning_radius(self) -> float:
        """What a turn about the centre sweeps."""
        return math.hypot(self.length, self.width) / 2

    @property
    def swing_radius(self) -> float:
        """What a turn about the pivot sweeps."""
        return math.hypot(self.length / 2 + abs(self.pivot), self.width / 2)


class Limits(Model):
    speed: float = Field(gt=0, le=5)
    reverse_speed: float = Field(ge=0, le=5)
    turn_rate: float = Field(gt=0, le=6)
    acceleration: float = Field(ge=0.1, le=20)
    turn_acceleration: float = Field(ge=0.1, le=40)


class DeadBand(Model):
    """The base ignores commands below these."""

    speed: float = Field(0.0, ge=0, le=0.4)
    turn_rate: float = Field(0.0, ge=0, le=1)


class Camera(Model):
    """The depth camera. A live `CameraInfo` and tf take precedence."""

    position: tuple[float, float, float]
    tilt_deg: float = Field(ge=-30, le=80)
    fov_deg: float = Field(ge=30, le=130)
    aspect: float = Field(16 / 9, ge=0.5, le=3)
    min_range: float = Field(0.2, ge=0, le=1)
    noise: bool = True  # whether a simulator spoils its depth, as stereo does

    @property
    def mount(self) -> Array:
        """The optical frame in the base frame."""
        return rigid(self.position, pitch=math.radians(self.tilt_deg)) @ _OPTICAL_AXES


class Sway(Model):
    """Amplitudes of the gait at 0.5 m/s. Only the simulator uses them."""

    frequency: float = Field(0.0, ge=0, le=10)
    roll_deg: float = Field(0.0, ge=0, le=15)
    pitch_deg: float = Field(0.0, ge=0, le=15)
    yaw_deg: float = Field(0.0, ge=0, le=15)
    bob: float = Field(0.0, ge=0, le=0.1)


class Topics(Model):
    color: str = "camera/color/image_raw"
    depth: str = "camera/depth/image_rect_raw"
    camera_info: str = "camera/depth/camera_info"
    odom: str = "odom"
    cmd_vel: str = "cmd_vel"
    estop: str = "platform/emergency_stop"


class Unitree(Model):
    """Much of this is known only from third parties, and may differ by firmware."""

    model: Literal["go2", "g1"]
    service: str = Field("sport", pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    state_topic: str = Field(pattern=r"^(/[A-Za-z_][A-Za-z0-9_]*)+$")
    controller_topic: str = Field("/wirelesscontroller", pattern=r"^(/[A-Za-z_][A-Za-z0-9_]*)+$")
    standing: tuple[int, ...] = Field(min_length=1)
    min_body_height: float = Field(0.2, ge=0, le=1)
    max_tilt_deg: float = Field(30.0, ge=5, le=60)
    command_duration: float = Field(0.4, ge=0.1, le=1)


class Robot(Model):
    version: int = Field(1, ge=1, le=1)
    name: str = Field(min_length=1, max_length=64)
    driver: DriverKind = "dingo"
    embodiment: Embodiment = "wheeled"
    footprint: Footprint
    height: float = Field(ge=0.1, le=2)
    base_height: float = Field(0.0, ge=0, le=1.5)
    limits: Limits
    lag: float = Field(ge=0, le=1)
    dead_band: DeadBand = DeadBand()
    camera: Camera
    sway: Sway = Sway()
    odometry_drift: float = Field(0.003, ge=0, le=0.1)
    topics: Topics = Topics()
    unitree: Unitree | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> "Robot":
        camera_height = self.base_height + self.camera.position[2]
        if not 0.05 <= camera_height <= self.height:
            raise ValueError(
                f"camera.position: puts the camera {camera_height:g} m above the floor; it must "
                f"lie between 0.05 m and height ({self.height:g} m), which includes any mast"
            )
        for field in ("speed", "turn_rate"):
            if getattr(self.dead_band, field) >= getattr(self.limits, field):
                raise ValueError(f"dead_band.{field}: must be below limits.{field}")
        return self

    def unitree_settings(self) -> Unitree:
        if self.unitree is None:
            raise Refusal(f"{self.name}: unitree: missing; copy it from the shipped go2 or g1 file")
        return self.unitree

    def driven_by(self, driver: str) -> "Robot":
        """An empty name keeps its own."""
        return self.model_copy(update={"driver": driver or self.driver})

    def limited_to(self, max_speed: float) -> "Robot":
        """This robot, never faster than `max_speed` either way."""
        if max_speed <= self.dead_band.speed:
            raise Refusal(
                f"max_speed: {self.name} ignores commands up to {self.dead_band.speed:g} m/s "
                f"(got {max_speed:g})"
            )
        speeds = {
            "speed": min(self.limits.speed, max_speed),
            "reverse_speed": min(self.limits.reverse_speed, max_speed),
        }
        return self.model_copy(update={"limits": self.limits.model_copy(update=speeds)})


def load_robot(name: str) -> Robot:
    """A shipped robot by name, or any robot by the path of its file."""
    shipped = {path.stem: path for path in sorted((CONFIG_DIR / "robots").glob("*.yaml"))}
    path = shipped.get(name, Path(name).expanduser())
    if not path.exists():
        raise Refusal(f"robot '{name}' is neither a file nor one of {', '.join(shipped)}")
    return validate(Robot, read_yaml(path), path)
