"""The simulator interface, answered by a bridge node."""

import queue
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rclpy.node import Node

from xnavdp.errors import Refusal
from xnavdp.geometry import Velocity
from xnavdp.sim.interface import Frame, Spawn, State
from xnavdp.sim.scene import Scene
from xnavdp_sim_bridge import tables
from xnavdp_sim_bridge.link import BRIDGE, CLIENT, SILENCE, VERSION, Letter, Link

START_PATIENCE = 600.0  # Isaac Sim compiles shaders for minutes at its first start


class BridgeLost(Refusal):
    """The bridge died, or never came."""


class RemoteSimulator:
    """Another thread must spin `node`."""

    def __init__(self, node: Node) -> None:
        self._answers: queue.SimpleQueue[Letter] = queue.SimpleQueue()
        self._link = Link(node, CLIENT, BRIDGE, self._answers.put)
        self._calls = 0
        self._scene: Scene | None = None

    def reset(self, slot: int, spawn: Spawn) -> State:
        about, parts = None, tables.Parts()
        if spawn.scene is not self._scene:
            about, parts = tables.pack_scene(spawn.scene)
            self._scene = spawn.scene
        body = {"slot": slot, "robot": spawn.robot.model_dump(), "scene": about}
        answer = self._call("reset", body | {"start": spawn.start, "seed": spawn.seed}, parts)
        return tables.unpack_states(answer.parts)[0]

    def step(self, commands: Sequence[Velocity], dt: float) -> list[State]:
        return tables.unpack_states(
            self._call("step", {"dt": dt}, tables.pack_commands(commands)).parts
        )

    def render(self, width: int, color: bool = False) -> list[Frame]:
        answer = self._call("render", {"width": width, "color": color}, {})
        frames = tables.unpack_frames(answer.parts)
        while answer.body["more"]:
            answer = self._call("more_frames", {}, {})
            frames += tables.unpack_frames(answer.parts)
        return frames

    def close(self) -> None:
        """The bridge ends too."""
        try:
            with suppress(BridgeLost):
                if self._link.partner or self._link.unpaired:
                    self._call("close", {}, {}, patience=2.0)
        finally:
            self._link.close()

    def check_bridge(self) -> None:
        """Raises `BridgeLost`, for whoever can tell sooner than silence does."""

    def _call(
        self, method: str, body: dict[str, Any], parts: tables.Parts, patience: float = float("inf")
    ) -> Letter:
        link = self._link
        if not link.partner:
            self._find_bridge()
        self._calls += 1
        link.send(link.partner, self._calls, {"method": method, **body}, parts)
        deadline = time.monotonic() + patience
        while not link.partner_is_silent and time.monotonic() < deadline:
            self.check_bridge()
            with suppress(queue.Empty):
                answer = self._answers.get(timeout=0.2)
                if answer.id != self._calls:
                    continue
                if "error" in answer.body:
                    raise Refusal(f"the bridge refused to {method}: {answer.body['error']}")
                return answer
        raise BridgeLost(f"the bridge has been silent for {SILENCE:g} s")

    def _find_bridge(self) -> None:
        deadline = time.monotonic() + START_PATIENCE
        while not (beat := self._link.unpaired):
            if time.monotonic() > deadline:
                raise BridgeLost(f"no free bridge was heard in {START_PATIENCE:g} s")
            self.check_bridge()
            time.sleep(0.05)
        if beat.get("version") != VERSION:
            raise BridgeLost(f"the bridge speaks version {beat.get('version')}, not {VERSION}")
        self._link.pair(beat["from"])
