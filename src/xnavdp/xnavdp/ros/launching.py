"""The graph as `launch_ros` actions, for the launch files.

`ros2 launch` runs in the system's Python, which need not have our libraries. So this module
imports none, and asks the installed `xnavdp` command, which has them, to describe the graph.
"""

import json
import subprocess
from pathlib import Path
from typing import Any

from ament_index_python import get_package_prefix
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from xnavdp.errors import REFUSED, Refusal
from xnavdp.ros.arguments import ARGUMENTS


def launch_description(robot: str) -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(
            name, default_value=robot if name == "robot" else "", description=text
        )
        for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    graph = _describe(context.launch_configurations)
    common = {
        "namespace": graph["namespace"].strip("/") or None,
        "remappings": list(graph["remappings"].items()),
        "additional_env": graph["environment"],
    }
    nodes = [
        Node(
            package="xnavdp",
            executable=name,
            parameters=[parameters],
            output="screen",
            on_exit=_end_on_refusal,
            **common,
        )
        for name, parameters in graph["nodes"].items()
    ]
    if graph["rviz_layout"]:
        clock = {"use_sim_time": graph["nodes"]["planner"]["use_sim_time"]}
        layout = ["-d", graph["rviz_layout"]]
        nodes.append(
            Node(
                package="rviz2", executable="rviz2", arguments=layout, parameters=[clock], **common
            )
        )
    return nodes


def _describe(values: dict[str, str]) -> dict[str, Any]:
    xnavdp = Path(get_package_prefix("xnavdp"), "lib", "xnavdp", "xnavdp")
    arguments = [f"{name}:={values[name]}" for name in ARGUMENTS]
    command = [str(xnavdp), "up", "--dry-run", values["robot"], *arguments]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise Refusal(answer.stderr.strip())
    return json.loads(answer.stdout)


def _end_on_refusal(event: Any, _: LaunchContext) -> list[Shutdown]:
    """After any other death the remaining nodes stay, to hold the robot still and say why."""
    return [Shutdown(reason="a node refused its input")] if event.returncode == REFUSED else []
