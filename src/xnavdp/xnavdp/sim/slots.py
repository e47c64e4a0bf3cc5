"""A batch made of robots that are simulated one by one."""

from collections.abc import Callable, Sequence
from typing import Protocol

from xnavdp.geometry import STILL, Velocity
from xnavdp.sim.interface import Frame, Spawn, State


class Slot(Protocol):
    def step(self, command: Velocity, dt: float) -> State: ...

    def render(self, width: int, color: bool) -> Frame: ...


class SlotSimulator:
    def __init__(self, make_slot: Callable[[Spawn], Slot]) -> None:
        self._make_slot = make_slot
        self._slots: dict[int, Slot] = {}

    def reset(self, slot: int, spawn: Spawn) -> State:
        self._slots[slot] = self._make_slot(spawn)
        return self._slots[slot].step(STILL, 0.0)

    def step(self, commands: Sequence[Velocity], dt: float) -> list[State]:
        robots = self._in_order()
        return [robot.step(command, dt) for robot, command in zip(robots, commands, strict=True)]

    def render(self, width: int, color: bool = False) -> list[Frame]:
        return [robot.render(width, color) for robot in self._in_order()]

    def _in_order(self) -> list[Slot]:
        return [self._slots[slot] for slot in sorted(self._slots)]
