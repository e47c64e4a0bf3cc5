"""Follows a bag's odometry, tf and goals, for whatever goes through it."""

import math
from dataclasses import replace
from typing import Any

from xnavdp.evaluation.scoring import ARRIVAL_DISTANCE, ARRIVAL_SPEED
from xnavdp.perception.frames import FrameTree
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.goal_frames import GoalFrames, Place
from xnavdp.planning.goals import NOWHERE, GoalStatus, Outcome
from xnavdp.planning.planner import REPLACED
from xnavdp.ros import readers


class Timeline:
    """Where the bag has no `navigation_status`, goals are judged by odometry."""

    def __init__(self, has_statuses: bool) -> None:
        self.tree, self._has_statuses = FrameTree(), has_statuses
        self.frames = GoalFrames(self.tree)
        self.odometry: Odometry | None = None
        self.odom_frame, self.base_frame = "odom", "base_link"
        self._count = 0
        self._unplaced: Place | None = None
        self._goal: GoalStatus | None = None

    def add(self, role: str, time: float, message: Any) -> list[GoalStatus]:
        """The goals that begin or end with this message."""
        if role in ("tf", "tf_static"):
            readers.read_tf(message, self.tree)
        elif role == "navigation_status":
            try:
                return [readers.read_status(message)]
            except (KeyError, ValueError):
                return []
        elif role == "goal_pose" and not self._has_statuses:
            ended = self.abandon(REPLACED)
            self._count, self._unplaced = self._count + 1, readers.read_place(message)
            return ended
        elif role == "odom" and (reading := readers.read_odometry(message)):
            self.odometry = reading._replace(stamp=reading.stamp or time)
            self.odom_frame = message.header.frame_id or self.odom_frame
            self.base_frame = message.child_frame_id or self.base_frame
            self.frames.follow(self.odom_frame, self.base_frame, reading.base_transform(0.0))
            return self._judge(reading)
        return []

    def abandon(self, reason: str) -> list[GoalStatus]:
        ended = (
            [replace(self._goal, outcome=Outcome.CANCELLED, reason=reason)] if self._goal else []
        )
        if self._unplaced:
            unknown = self.frames.why_unknown(self._unplaced.frame)
            ended.append(GoalStatus(self._count, NOWHERE, Outcome.REFUSED, unknown))
        self._goal = self._unplaced = None
        return ended

    def _judge(self, odometry: Odometry) -> list[GoalStatus]:
        if self._unplaced and (place := self.frames.in_odometry(self._unplaced)):
            self._given = place if self.frames.is_on_robot(self._unplaced.frame) else self._unplaced
            self._unplaced, self._goal = None, GoalStatus(self._count, place.position)
            return [self._goal]
        if self._goal is None or (place := self.frames.in_odometry(self._given)) is None:
            return []
        distance = math.dist(odometry.pose[:2], place.position)
        if not (distance <= ARRIVAL_DISTANCE and abs(odometry.velocity.forward) < ARRIVAL_SPEED):
            return []
        goal, self._goal = self._goal, None
        return [
            replace(goal, outcome=Outcome.ARRIVED, reason=f"slowed {distance:.2f} m from the goal")
        ]
