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


def launch_description(target: str, arguments: dict[str, str] = ARGUMENTS) -> LaunchDescription:
    """`target` is what `xnavdp up` takes: a robot, or `train`."""
    declarations = [
        DeclareLaunchArgument(
            name, default_value=target if name == "robot" else "", description=text
        )
        for name, text in arguments.items()
    ]
    return LaunchDescription(
        [*declarations, OpaqueFunction(function=_nodes, args=[target, arguments])]
    )


def _nodes(context: LaunchContext, target: str, names: dict[str, str]) -> list[Node]:
    graph = _describe(target, {name: context.launch_configurations[name] for name in names})
    common = {
        "namespace": graph["namespace"].strip("/") or None,
        "remappings": list(graph["remappings"].items()),
        "additional_env": graph["environment"],
    }
    nodes = [
        Node(
            package=graph["module"].partition(".")[0],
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


def _describe(target: str, values: dict[str, str]) -> dict[str, Any]:
    xnavdp = Path(get_package_prefix("xnavdp"), "lib", "xnavdp", "xnavdp")
    arguments = [f"{name}:={value}" for name, value in values.items()]
    command = [str(xnavdp), "up", "--dry-run", target, *arguments]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise Refusal(answer.stderr.strip())
    return json.loads(answer.stdout)


def _end_on_refusal(event: Any, _: LaunchContext) -> list[Shutdown]:
    """After any other death the remaining nodes stay, to hold the robot still and say why."""
    return [Shutdown(reason="a node refused its input")] if event.returncode == REFUSED else []
