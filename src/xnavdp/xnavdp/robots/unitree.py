"""Unitree's sport API: the few requests that we ever make, and what the robot's state means."""

import json
import math
from collections import deque
from enum import IntEnum
from typing import NamedTuple

from xnavdp.geometry import STILL, Pose, Velocity, wrap
from xnavdp.robots.description import Unitree

STICK_NOISE = 0.05
VELOCITY_SPAN = 0.2  # seconds; messages arrive too unevenly to differentiate neighbours

REFUSALS = {
    3202: "internal error",
    3203: "unknown request",
    3204: "bad parameter",
    3205: "another program holds the lease",
    4201: "overtime",
    4205: "not initialised",
    7301: "no locomotion state",
}


class Api(IntEnum):
    """Nothing that changes the posture or the state machine: that can drop the robot."""

    STOP_MOVE = 1003
    MOVE = 1008
    GET_FSM_ID = 7001
    SET_VELOCITY = 7105


class Call(NamedTuple):
    api: Api
    parameter: str = ""


def calls_for(velocity: Velocity, was_still: bool, settings: Unitree) -> list[Call]:
    forward, turn = map(float, velocity)
    if settings.model == "g1":
        walk = {"velocity": [forward, 0.0, turn], "duration": settings.command_duration}
        return [Call(Api.SET_VELOCITY, json.dumps(walk))]
    move = Call(Api.MOVE, json.dumps({"x": forward, "y": 0.0, "z": turn}))
    return [move, Call(Api.STOP_MOVE)] if velocity == STILL and not was_still else [move]


def posture_fault(state: int, settings: Unitree, body_height: float | None = None) -> str:
    """`state` is the Go2's mode or the G1's FSM id."""
    if state not in settings.standing:
        return f"the robot is not standing: its state is {state}, not in {list(settings.standing)}"
    # Newer Go2 firmware is reported to keep its mode elsewhere, and this field at 0.
    if body_height is not None and not body_height >= settings.min_body_height:
        return f"the robot is not standing: its body is under {settings.min_body_height:g} m up"
    return ""


def is_in_use(sticks: tuple[float, ...], keys: int) -> bool:
    return bool(keys) or not all(abs(stick) <= STICK_NOISE for stick in sticks)


class Speedometer:
    """Velocity from poses, because the frame of the robot's own figure is not documented."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Pose]] = deque()

    def add(self, pose: Pose, now: float) -> Velocity:
        self._recent.append((now, pose))
        while not 0 <= now - self._recent[0][0] <= VELOCITY_SPAN:
            self._recent.popleft()
        then, before = self._recent[0]
        if now - then < VELOCITY_SPAN / 4:
            return STILL
        turn = wrap(pose.yaw - before.yaw)
        heading = before.yaw + turn / 2
        ahead = (pose.x - before.x) * math.cos(heading) + (pose.y - before.y) * math.sin(heading)
        return Velocity(ahead / (now - then), turn / (now - then))
