"""What can be tuned. Each field is also a ROS parameter of the node that it belongs to."""

from typing import Literal

from pydantic import Field

from xnavdp.files import Model
from xnavdp.robots.description import DriverKind, Robot, load_robot

REAL = "real"
DEFAULT_MAX_SPEED = 0.5
SENSOR_TIMEOUT = 0.35  # leaves time to have the command at zero within 0.5 s
FULL_MAX_PLAN_AGE = 8.0  # on a laptop its plans take seconds, and each must last until the next


class RobotSettings(Model):
    robot: str = Field("dingo", description="A shipped robot's name, or a robot file")
    max_speed: float = Field(DEFAULT_MAX_SPEED, gt=0, le=5, description="Speed limit (m/s)")
    driver: Literal["", DriverKind] = Field("", description="Replaces the robot file's driver")

    def load(self) -> Robot:
        return load_robot(self.robot).driven_by(self.driver).limited_to(self.max_speed)


class MountSettings(Model):
    any_mount: bool = Field(False, description="Accept a camera that the policy is not made for")


class PerceptionSettings(MountSettings):
    max_rate: float = Field(15.0, ge=5, le=100, description="Most depth frames used per second")


class FullSettings(MountSettings):
    """These concern the authors' checkpoints alone."""

    precision: Literal["auto", "exact"] = Field(
        "auto", description="auto takes the fastest mode that is within 2 cm of exact"
    )
    conventions: Literal["auto", "deployment", "training"] = Field(
        "auto", description="Whose inputs and smoothing; auto is deployment, or as post-trained"
    )


class PlannerSettings(FullSettings):
    policy: str = Field("compact", description="A shipped name, a file, a folder or hf://...")
    rate: float = Field(5.0, ge=0.5, le=30, description="Plans per second")
    candidates: int = Field(0, ge=0, le=256, description="Paths per plan; 0 is the policy's own")
    rtc: bool = Field(True, description="Guide each plan towards the last")
    route: bool = Field(True, description="Remember the way, and aim the policy along it")
    goal_tolerance: float = Field(0.25, ge=0.1, le=5, description="Metres that count as arrived")
    heading_tolerance: float = Field(
        0.25, ge=0.05, le=3.2, description="Radians that count as facing; 3.2 for any heading"
    )
    max_goal_distance: float = Field(500.0, gt=0, description="Farther goals are refused (m)")
    patience: float = Field(
        120.0, ge=1, description="Seconds without getting any closer before a goal fails"
    )
    explore_time: float = Field(300.0, ge=1, description="Seconds after which exploring ends")
    nav2: bool = Field(True, description="Serve Nav2's actions and answer its lifecycle queries")


class TrackerSettings(Model):
    rate: float = Field(25.0, ge=10, le=100, description="Commands per second")
    max_plan_age: float = Field(3.0, ge=0.2, le=30, description="Older plans are dropped (s)")
    guard: bool = Field(True, description="Keep the stopping distance on floor seen to be free")
    creep_speed: float = Field(0.2, gt=0, le=0.5, description="Top speed over unseen floor (m/s)")
    max_creep: float = Field(2.0, ge=0, le=5, description="Longest run over unseen floor (m)")


class BaseSettings(Model):
    """How the robot is commanded."""

    backend: str = Field("builtin", description="real, or the simulator that stands in for it")
    stamped: bool = Field(False, description="Send TwistStamped in place of Twist")


class TrackerNodeSettings(TrackerSettings, BaseSettings):
    """The tracker stops the robot itself if the driver dies."""


class DriverSettings(BaseSettings):
    estop_timeout: float = Field(
        3.0, ge=0.1, le=30, description="Seconds that the e-stop's topic may be silent, once heard"
    )
    watchdog: float = Field(
        0.25, ge=0.05, le=1, description="Seconds without a command before the robot is stopped"
    )


class BackendSettings(Model):
    backend: str = Field("builtin", description="Which simulator runs")
    locomotion: str = Field("", description="The folder of walking policies, for mujoco and isaac")


class SimulatorSettings(BackendSettings):
    scene: str = Field("demo", description="demo, generated, or a map_server YAML file")
    seed: int = Field(0, ge=0, description="Picks the generated scene, the start and the noise")
    stamped: bool = Field(False, description="Expect TwistStamped in place of Twist")
    image_width: int = Field(320, ge=80, le=1280, description="Pixels across each camera image")
    camera_rate: float = Field(10.0, ge=5, le=50, description="Camera images per second")


class RecorderSettings(Model):
    record: str = Field("", description="A new folder for the bag")
    frame_rate: float = Field(5.0, ge=0.5, le=30, description="Images recorded per second")


class ViewerSettings(Model):
    port: int = Field(8080, ge=0, le=65535, description="On loopback; the next free one if taken")
