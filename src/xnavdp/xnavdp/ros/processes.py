"""The graph as child processes, for `xnavdp up` where `launch` is not installed."""

import ctypes
import importlib.util
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from xnavdp.errors import REFUSED, Refusal
from xnavdp.ros.graph import Graph

Processes = dict[str, subprocess.Popen[bytes]]

GRACE = 5.0
_PR_SET_PDEATHSIG = 1


def has_ros() -> bool:
    return all(importlib.util.find_spec(name) for name in ("rclpy", "tf2_msgs"))


def require_ros() -> None:
    if not has_ros():
        raise Refusal("this needs ROS 2: source your install, or start it through ./run")


@contextmanager
def running(graph: Graph) -> Iterator[Processes]:
    require_ros()
    commands = {
        name: [sys.executable, "-m", f"{graph.module}.{name}", *ros_arguments(graph, values)]
        for name, values in graph.nodes.items()
    }
    if graph.rviz_layout:
        clock = {"use_sim_time": graph.nodes["planner"]["use_sim_time"]}
        commands["rviz"] = ["rviz2", "-d", graph.rviz_layout, *ros_arguments(graph, clock)]
    environment, processes = os.environ | graph.environment, {}
    try:
        for name, command in commands.items():
            processes[name] = start(command, env=environment)
        yield processes
    finally:
        end(processes.values())


def up(graph: Graph) -> int:
    """Run until interrupted. After a crash the rest stay, to hold the robot still and say why."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    ended: dict[str, int] = {}
    with suppress(KeyboardInterrupt), running(graph) as processes:
        while len(ended) < len(processes) and REFUSED not in ended.values():
            time.sleep(0.1)
            for name, process in processes.items():
                if name not in ended and (status := process.poll()) is not None:
                    ended[name] = status
                    print(f"xnavdp: the {name} ended with status {status}", file=sys.stderr)
    return REFUSED if REFUSED in ended.values() else int(any(ended.values()))


def ros_arguments(graph: Graph, parameters: dict[str, Any]) -> list[str]:
    arguments = ["--ros-args", "-r", f"__ns:={graph.namespace}"]
    for source, target in graph.remappings.items():
        arguments += ["-r", f"{source}:={target}"]
    for name, value in parameters.items():
        arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return arguments


def start(command: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """It ends with this process: even after `kill -9`, no node is left to drive the robot."""
    end_with_parent = partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGTERM)
    return subprocess.Popen(command, preexec_fn=end_with_parent, **options)


def end(processes: Collection[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + GRACE
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
