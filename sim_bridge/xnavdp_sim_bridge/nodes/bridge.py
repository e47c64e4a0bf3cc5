"""Serves a batched simulator to one client, and ends when that client does."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from xnavdp.errors import Refusal
from xnavdp.files import validate
from xnavdp.geometry import Pose
from xnavdp.robots.description import Robot
from xnavdp.ros.node import OK, Health, ReportingNode, run
from xnavdp.settings import BackendSettings
from xnavdp.sim.backends import make_simulator
from xnavdp.sim.interface import Frame, Simulator, Spawn
from xnavdp_sim_bridge import tables
from xnavdp_sim_bridge.link import BRIDGE, CLIENT, SILENCE, Letter, Link

# Fast DDS drops what overflows its 512 KiB of shared memory, and is slow to send it again.
PAGE_BYTES = 400_000


class BridgeNode(ReportingNode):
    def __init__(self, make: Callable[[BackendSettings], Simulator]) -> None:
        super().__init__("bridge")
        self._simulator = make(self.declare(BackendSettings))
        self._frames: list[Frame] = []
        self._link = Link(self, BRIDGE, CLIENT, self._answer)
        self.create_timer(0.5, self._watch_client, clock=self.steady_clock)

    def health(self) -> Health:
        return OK, "serving a trainer" if self._link.partner else "waiting for a trainer"

    def shut_down(self) -> None:
        self._link.close()

    def _watch_client(self) -> None:
        if self._link.partner_is_silent:
            self.get_logger().error(
                f"the trainer has been silent for {SILENCE:g} s; continue its run with resume:=true"
            )
            self.exit_status = 1

    def _answer(self, call: Letter) -> None:
        if not self._link.partner:
            self._link.pair(call.sender)
        try:
            body, parts = self._serve(call)
        except Refusal as refusal:
            body, parts = {"error": str(refusal)}, {}
        self._link.send(call.sender, call.id, body, parts)
        # A long call kept the client's heartbeats waiting.
        self._link.note_life()

    def _serve(self, call: Letter) -> tuple[dict[str, Any], tables.Parts]:
        body, simulator = call.body, self._simulator
        if call.sender != self._link.partner:
            raise Refusal("it serves another client")
        match body["method"]:
            case "reset":
                if body["scene"]:
                    self._scene = tables.unpack_scene(body["scene"], call.parts)
                robot = validate(Robot, body["robot"], "robot")
                spawn = Spawn(robot, self._scene, Pose(*body["start"]), body["seed"])
                return {}, tables.pack_states([simulator.reset(body["slot"], spawn)])
            case "step":
                return {}, tables.pack_states(
                    simulator.step(tables.unpack_commands(call.parts), body["dt"])
                )
            case "render":
                self._frames = simulator.render(body["width"], body["color"])
                return self._next_page()
            case "more_frames":
                return self._next_page()
            case "close":
                self.exit_status = 0
                return {}, {}
        raise Refusal("no such method")

    def _next_page(self) -> tuple[dict[str, Any], tables.Parts]:
        first = self._frames[0]
        count = max(PAGE_BYTES // (first.depth.size * (4 if first.color is None else 7)), 1)
        page, self._frames = self._frames[:count], self._frames[count:]
        return {"more": bool(self._frames)}, tables.pack_frames(page)


def main() -> int:
    return run(partial(BridgeNode, lambda asked: make_simulator(asked.backend, asked.locomotion)))


if __name__ == "__main__":
    sys.exit(main())
