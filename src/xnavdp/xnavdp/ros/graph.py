"""The graph, described once as plain data. `ros2 launch` and `xnavdp up` both start it."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from xnavdp import settings
from xnavdp.errors import Refusal, require
from xnavdp.files import CONFIG_DIR, Model, check_new_folder, validate
from xnavdp.policy.locations import is_full, locate_policy
from xnavdp.robots.description import Robot, Topics, load_robot
from xnavdp.ros.parameters import NodeSettings, read_params_file
from xnavdp.settings import REAL
from xnavdp.sim.backends import check_backend

RVIZ_LAYOUT = CONFIG_DIR / "xnavdp.rviz"

NODES: NodeSettings = {
    "simulator": settings.SimulatorSettings,
    "perception": settings.PerceptionSettings,
    "planner": settings.PlannerSettings,
    "tracker": settings.TrackerNodeSettings,
    "driver": settings.DriverSettings,
    "recorder": settings.RecorderSettings,
    "viewer": settings.ViewerSettings,
}

Parameters = dict[str, dict[str, Any]]  # by node

_ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


class Arguments(Model):
    """The types of `arguments.ARGUMENTS`. None takes the default."""

    robot: str
    backend: str = "builtin"
    locomotion: str | None = None
    scene: str | None = None
    seed: int | None = None
    policy: str | None = None
    namespace: str | None = None
    params_file: Path | None = None
    rviz: bool | None = None
    web: bool | None = None
    record: str | None = None
    max_speed: float | None = None
    any_mount: bool | None = None
    color: str | None = None
    depth: str | None = None
    camera_info: str | None = None
    odom: str | None = None
    cmd_vel: str | None = None
    estop: str | None = None
    stamped: bool | None = None


@dataclass(frozen=True)
class Graph:
    namespace: str
    nodes: Parameters
    remappings: dict[str, str]
    environment: dict[str, str]
    rviz_layout: str | None  # None to start no RViz
    module: str = "xnavdp.ros.nodes"  # holds the nodes; its first name is the ROS package's


def describe_named(name: str, given: Mapping[str, str]) -> Graph:
    """A robot's graph, or one that another package registers under `xnavdp.graphs`."""
    others = entry_points(group="xnavdp.graphs")
    return (
        others[name].load()(given) if name in others.names else describe({"robot": name, **given})
    )


def describe(given: Mapping[str, str]) -> Graph:
    """Checks all it can, so that a mistake is refused before any process starts."""
    arguments = validate(Arguments, stated(given), "launch arguments")
    simulated = arguments.backend != REAL
    namespace = ("sim" if simulated else "") if arguments.namespace is None else arguments.namespace
    namespace = checked_namespace(namespace)
    path = arguments.params_file
    from_file = read_params_file(path.expanduser(), NODES, namespace) if path else {}
    shared = from_file.get("driver", {})
    robot = load_robot(arguments.robot).driven_by(shared.get("driver", ""))
    _check_available(arguments, robot)

    can_show = bool(shutil.which("rviz2")) and bool({"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ})
    rviz = can_show if arguments.rviz is None else arguments.rviz
    if rviz and not shutil.which("rviz2"):
        raise Refusal("rviz: rviz2 is not installed; use web:=true for the browser view")
    web = simulated and not rviz if arguments.web is None else arguments.web
    parameters = _parameters(arguments, from_file, simulated)
    if record := parameters["recorder"].get("record"):
        check_new_folder(Path(record).expanduser())
    optional = {"simulator": simulated, "viewer": web, "recorder": bool(record)}

    remappings = _topics(arguments, shared, robot, simulated)
    if namespace:
        remappings |= {"/tf": "tf", "/tf_static": "tf_static"}
    if namespace and simulated:
        remappings["/clock"] = "clock"
    nodes = {name: values for name, values in parameters.items() if optional.get(name, True)}
    return Graph(
        f"/{namespace}",
        nodes,
        remappings,
        environment_of(simulated),
        str(RVIZ_LAYOUT) if rviz else None,
    )


def stated(given: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in given.items() if value != ""}


def checked_namespace(namespace: str) -> str:
    if namespace := namespace.strip("/"):
        _check_name("namespace", namespace)
    return namespace


def environment_of(simulated: bool) -> dict[str, str]:
    # Two laptops on one network must not share a simulation, unless their owners say so.
    discovery = "ROS_AUTOMATIC_DISCOVERY_RANGE"
    environment = {discovery: os.environ.get(discovery, "LOCALHOST")} if simulated else {}
    # OpenBLAS's idle threads spin, which would cost each node most of a core.
    return environment | {"OPENBLAS_NUM_THREADS": "1"}


def _check_available(arguments: Arguments, robot: Robot) -> None:
    require("casadi", "numba")
    if arguments.backend != REAL:
        check_backend(arguments.backend, arguments.locomotion or "", also=REAL)
    elif robot.driver == "unitree":
        robot.unitree_settings()
        if not (find_spec("unitree_api") and find_spec("unitree_go")):
            raise Refusal("unitree_api and unitree_go are missing: build and source unitree_ros2")


def _check_name(argument: str, name: str) -> None:
    if not _ROS_NAME.fullmatch(name):
        raise Refusal(f"launch arguments: {argument}: '{name}' is not a valid ROS name")


def _topics(
    arguments: Arguments, from_file: dict[str, Any], robot: Robot, simulated: bool
) -> dict[str, str]:
    topics = {}
    for role in Topics.model_fields:
        name = getattr(arguments, role) or from_file.get(role) or getattr(robot.topics, role)
        _check_name(role, name)
        # A simulation stays inside its namespace, or it would drive or blind a real robot.
        topics[role] = name.lstrip("/") if simulated else name
    return topics


def _parameters(arguments: Arguments, from_file: Parameters, simulated: bool) -> Parameters:
    """A launch argument beats the parameter file, which beats the defaults."""
    # Clearpath's platforms changed to TwistStamped after Humble.
    defaults = {"use_sim_time": simulated, "stamped": os.environ.get("ROS_DISTRO") != "humble"}
    chosen = arguments.model_dump(exclude_none=True)
    parameters: Parameters = {}
    for name, own in NODES.items():
        values = defaults | from_file.get(name, {}) | chosen
        parameters[name] = {"use_sim_time": values["use_sim_time"]}
        for model in (settings.RobotSettings, own):
            fields = {key: value for key, value in values.items() if key in model.model_fields}
            checked = validate(model, fields, "launch arguments")
            parameters[name] |= checked.model_dump(exclude_unset=True)
            if isinstance(checked, settings.RobotSettings):
                checked.load()
    stamped = {"stamped": parameters["driver"]["stamped"]}
    parameters["tracker"] |= stamped
    parameters["simulator"] |= {"use_sim_time": False, **stamped}
    rate = parameters["planner"].get("rate", settings.PlannerSettings().rate)
    parameters["recorder"].setdefault("frame_rate", rate)
    policy = parameters["planner"].get("policy", settings.PlannerSettings().policy)
    if is_full(locate_policy(policy)):
        require("transformers", "torch")
        parameters["tracker"].setdefault("max_plan_age", settings.FULL_MAX_PLAN_AGE)
        # The planner holds the camera to that network's own mounts.
        parameters["perception"].setdefault("any_mount", True)
    return parameters
