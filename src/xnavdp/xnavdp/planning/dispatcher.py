"""Feeds a mission's goals to the planner, one by one, for as long as the driver consents."""

import math
from itertools import pairwise
from typing import NamedTuple

from xnavdp.latest import Latest
from xnavdp.perception.odometry import Odometry, jumped
from xnavdp.planning.goal_frames import GoalFrames
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.planning.missions import Mission
from xnavdp.planning.planner import JUMPED, REPLACED, Planner
from xnavdp.robots.interlock import DRIVER_SILENT, OPERATOR_STOPS, PAUSED

DRIVER_PATIENCE = 1.0  # the tracker has stopped the robot long before
GOAL_PATIENCE = 2.0  # tf and odometry may be a moment behind a goal sent at start-up


class Objection(NamedTuple):
    reason: str = ""
    is_final: bool = False  # if not, the driver is still finding out


class Dispatcher:
    def __init__(self, planner: Planner, frames: GoalFrames) -> None:
        self._planner, self.frames = planner, frames
        self._objection: Latest[Objection] = Latest(DRIVER_PATIENCE)
        self._mission: Mission | None = None
        self._waiting_since: float | None = None
        self.is_paused = False

    @property
    def mission(self) -> Mission | None:
        mission = self._mission
        return mission if mission and mission.outcome is Outcome.ACTIVE else None

    def objection(self, now: float) -> Objection:
        if self.is_paused:
            return Objection(PAUSED, is_final=True)
        return self._objection.get(now) or Objection(DRIVER_SILENT, is_final=True)

    def hear_driver(self, objection: Objection, now: float) -> None:
        self._objection.set(objection, now)
        self._heed_driver(now)

    def add_odometry(self, odometry: Odometry, now: float) -> None:
        if jumped(self._planner.last_odometry, odometry):
            self.frames.unpin()
            self.end(Outcome.FAILED, JUMPED)
        self._planner.add_odometry(odometry, now)

    def start(self, mission: Mission, now: float) -> None:
        self.end(Outcome.CANCELLED, REPLACED)
        self._mission, self._waiting_since = mission, now
        self._admit(mission, now, overdue=False)

    def end(self, outcome: Outcome, reason: str) -> None:
        if mission := self.mission:
            mission.end(outcome, reason)
        self._planner.end_goal(outcome, reason)

    def note(self, status: GoalStatus) -> None:
        """Call with each of the planner's announcements."""
        if self.mission and status.outcome is not Outcome.ACTIVE:
            self.mission.note(status)

    def tick(self, now: float) -> None:
        """Call at 10 Hz or more."""
        self._heed_driver(now)
        self._planner.check_goal(now)
        if (mission := self.mission) is None:
            return
        if self._waiting_since is not None:
            self._admit(mission, now, abs(now - self._waiting_since) > GOAL_PATIENCE)
        elif self._planner.goal is None:
            self._send(mission, now)
        elif mission.places and (place := self.frames.in_odometry(mission.places[mission.index])):
            self._planner.move_goal(place.position, place.heading, now)

    def distance_left(self, mission: Mission) -> float:
        """As the crow flies, by way of the places to come."""
        places = filter(None, map(self.frames.in_odometry, mission.places[mission.index :]))
        here = self._planner.last_odometry
        points = ([here.pose[:2]] if here else []) + [place.position for place in places]
        return sum(math.dist(*leg) for leg in pairwise(points))

    def _heed_driver(self, now: float) -> None:
        reason, is_final = self.objection(now)
        if is_final and self._waiting_since is None:
            self.end(Outcome.CANCELLED if reason in OPERATOR_STOPS else Outcome.FAILED, reason)

    def _admit(self, mission: Mission, now: float, overdue: bool) -> None:
        """Every place is checked before the robot moves."""
        reason, is_final = self.objection(now)
        # A goal must not lie in wait for an e-stop to be released.
        if fault := mission.fault() or (reason if is_final and reason != DRIVER_SILENT else ""):
            return self._planner.refuse_goal(fault)
        if reason := reason or self._why_unplaced(mission, now):
            return self._planner.refuse_goal(reason) if overdue else None
        for index, given in enumerate(mission.places):
            place = self.frames.in_odometry(given) or given
            if fault := self._planner.goal_fault(place.position, place.heading, now):
                several = len(mission.places) > 1
                return self._planner.refuse_goal(f"pose {index}: {fault}" if several else fault)
            if self.frames.is_on_robot(given.frame):
                mission.places[index] = place
        self._waiting_since = None
        self._send(mission, now)

    def _why_unplaced(self, mission: Mission, now: float) -> str:
        if not self._planner.has_odometry(now):
            return "no odometry"
        unknown = (one.frame for one in mission.places if not self.frames.in_odometry(one))
        return next(map(self.frames.why_unknown, unknown), "")

    def _send(self, mission: Mission, now: float) -> None:
        if mission.explores:
            return self._planner.explore(now)
        given = mission.places[mission.index]
        if (place := self.frames.in_odometry(given)) is None:
            return self._planner.refuse_goal(self.frames.why_unknown(given.frame))
        heading = None if mission.is_passing else place.heading
        self._planner.set_goal(place.position, now, heading, mission.is_passing)
