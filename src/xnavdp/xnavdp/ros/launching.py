"""The graph as `launch_ros` actions, for the launch files."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from xnavdp.errors import REFUSED
from xnavdp.ros.graph import RVIZ_LAYOUT, Arguments, describe


def launch_description(robot: str) -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(
            name, default_value=robot if name == "robot" else "", description=field.description
        )
        for name, field in Arguments.model_fields.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    graph = describe({name: context.launch_configurations[name] for name in Arguments.model_fields})
    common = {
        "namespace": graph.namespace.strip("/") or None,
        "remappings": list(graph.remappings.items()),
        "additional_env": graph.environment,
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
        for name, parameters in graph.nodes.items()
    ]
    if graph.rviz:
        clock = {"use_sim_time": graph.nodes["planner"]["use_sim_time"]}
        layout = ["-d", str(RVIZ_LAYOUT)]
        nodes.append(
            Node(
                package="rviz2", executable="rviz2", arguments=layout, parameters=[clock], **common
            )
        )
    return nodes


def _end_on_refusal(event: Any, _: LaunchContext) -> list[Shutdown]:
    """After any other death the remaining nodes stay, to hold the robot still and say why."""
    return [Shutdown(reason="a node refused its input")] if event.returncode == REFUSED else []
