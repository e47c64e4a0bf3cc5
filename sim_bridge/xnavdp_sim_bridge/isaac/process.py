"""The backend `isaac`: a bridge of its own in Isaac's Python, and the way to it."""

import atexit
import os
import subprocess
import sys
import threading
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from xnavdp.ros import processes
from xnavdp.ros.graph import Graph, environment_of
from xnavdp.sim.backends import ISAAC, isaac_python
from xnavdp_sim_bridge.remote import BridgeLost, RemoteSimulator


def bridge_command() -> list[str]:
    return [isaac_python(), "-m", "xnavdp_sim_bridge.isaac"]


class IsaacProcess(RemoteSimulator):
    """It has a ROS context and a namespace to itself, so it works inside a node or with none."""

    def __init__(self, locomotion: Path | None = None) -> None:
        os.environ |= environment_of(simulated=True)
        graph = Graph(f"/isaac_{uuid.uuid4().hex[:12]}", {}, {}, {}, None)
        parameters = {"backend": ISAAC, "locomotion": str(locomotion or "")}
        command = [*bridge_command(), *processes.ros_arguments(graph, parameters)]
        self._held = ExitStack()
        atexit.register(self.close)
        # Isaac talks a lot, and must not do it in a report.
        self._process = processes.start(command, stdout=sys.__stderr__)
        self._held.callback(processes.end, [self._process])
        self._held.callback(self._let_it_finish)
        super().__init__(self._spun_node(graph.namespace))
        self._held.callback(super().close)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._held.close()

    def check_bridge(self) -> None:
        if (status := self._process.poll()) is not None:
            raise BridgeLost(f"Isaac Lab ended with status {status}; its own messages are above")

    def _let_it_finish(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1.0)

    def _spun_node(self, namespace: str) -> Node:
        context, ending = rclpy.Context(), threading.Event()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        node = Node("client", context=context, namespace=namespace, use_global_arguments=False)
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(node)

        def spin() -> None:
            while not ending.is_set():
                executor.spin_once(timeout_sec=0.1)

        spinner = threading.Thread(target=spin, daemon=True)
        spinner.start()
        for step in (context.try_shutdown, node.destroy_node, spinner.join, ending.set):
            self._held.callback(step)
        return node
