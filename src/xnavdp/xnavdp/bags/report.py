"""`xnavdp report`: each goal in a bag, scored."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from xnavdp.bags.reading import Bag
from xnavdp.bags.roles import Choices, find_roles, robot_of
from xnavdp.bags.timeline import Timeline
from xnavdp.bags.trips import Trip
from xnavdp.evaluation.episodes import EpisodeSampler, NoEpisode
from xnavdp.evaluation.scoring import wilson_interval
from xnavdp.geometry import Pose
from xnavdp.perception.odometry import Odometry
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.robots.description import Robot
from xnavdp.ros import readers
from xnavdp.sim.scene import Scene

REPORT_VERSION = 1
BAG_ENDED = "the recording ends"
NEEDED = {
    "goals": "goals, on navigation_status or goal_pose",
    "poses": "poses, as nav_msgs/Odometry",
}


class Report(NamedTuple):
    figures: dict[str, Any]
    trips: dict[int, Trip]  # by row of `figures["goals"]`


def report(path: Path, choices: Choices) -> Report:
    with ExitStack() as held:
        bag = Bag(path, held)
        namespace, topics = find_roles(bag, choices)
        has = {"goals": {"navigation_status", "goal_pose"} & set(topics), "poses": "odom" in topics}
        if missing := [text for name, text in NEEDED.items() if not has[name]]:
            raise bag.lacks(" and ".join(missing))
        scorer = _Scorer(robot_of(bag, choices), set(topics))
        roles = {topic: role for role, topic in topics.items()}
        for topic, time, message in bag.messages(roles):
            scorer.add(roles[topic], time, message)
        scorer.finish()
    if not scorer.trips:
        causes = "".join(f" (goal {row['goal']}: {row['reason']})" for row in scorer.rows[:1])
        raise bag.lacks(f"a goal that was driven to while odometry was recorded{causes}")
    settings = {"bag": str(path), "namespace": namespace or "/", "robot": scorer.robot.name}
    figures = {"version": REPORT_VERSION, **_summary(scorer.rows), "settings": settings | topics}
    return Report(figures | {"warnings": sorted(bag.damage), "goals": scorer.rows}, scorer.trips)


def _summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """A figure that nothing supports is null, never zero."""
    scored = [row for row in rows if row.get("success") is not None]
    true = [row for row in scored if row["contacts"] is not None]
    samples = {
        "success_rate": [row["success"] for row in scored],
        "clean_success_rate": [row["success"] and not row["contacts"] for row in true],
        "contact_rate": [row["contacts"] > 0 for row in true],
    }
    return {
        "episodes": len(scored),
        **{name: float(np.mean(found)) if found else None for name, found in samples.items()},
        "spl": float(np.mean([row["spl"] for row in scored])) if scored else None,
        "intervals_95": {
            name: wilson_interval(sum(found), len(found))
            for name, found in samples.items()
            if found
        },
    }


class _Scorer:
    def __init__(self, robot: Robot, roles: set[str]) -> None:
        self.robot, self._has_truth = robot, "truth/pose" in roles
        self._timeline = Timeline("navigation_status" in roles)
        self.rows: list[dict[str, Any]] = []
        self.trips: dict[int, Trip] = {}
        self._goal: GoalStatus | None = None
        self._trip: Trip | None = None
        self._truth: Pose | None = None
        self._map: tuple[str, EpisodeSampler] | None = None
        self._contacts, self._time, self._odometry_heard_at = 0, 0.0, 0.0

    def add(self, role: str, time: float, message: Any) -> None:
        statuses, odometry = self._timeline.add(role, time, message), self._timeline.odometry
        if role == "truth/contacts":
            self._contacts = message.data
        elif role == "truth/pose":
            self._truth = readers.read_pose(message.pose)
        elif role in ("map", "truth/map") and message.data.size:
            self._on_map(message)
        elif role == "odom" and odometry:
            # Odometry's stamps are the run's time, even in a bag recorded on the wall clock.
            self._time, self._odometry_heard_at = odometry.stamp, time
        if self._trip and odometry:
            self._extend(self._trip, odometry, role, time, message)
        for status in statuses:
            self._on_status(status)
        self._begin()

    def _extend(self, trip: Trip, odometry: Odometry, role: str, time: float, message: Any) -> None:
        if role == ("truth/pose" if self._has_truth else "odom"):
            trip.add_pose(self._truth or odometry.pose)
        if role == "odom":
            trip.add_velocity(odometry.velocity, self._time)
        if role == "plan" and message.poses and (stamp := readers.seconds(message.header.stamp)):
            trip.add_latency(self._time + time - self._odometry_heard_at - stamp)

    def finish(self) -> None:
        for status in self._timeline.abandon(BAG_ENDED):
            self._on_status(status)
        if self._goal:
            self._on_status(
                GoalStatus(self._goal.number, self._goal.position, reason=BAG_ENDED), True
            )

    def _on_map(self, message: Any) -> None:
        grid = readers.read_grid(message)
        scene = Scene.from_walls("map", grid.cell, (grid.cells < 0) | (grid.cells > 25))
        scene.origin = readers.read_pose(message.info.origin)
        self._map = message.header.frame_id, EpisodeSampler(scene, self.robot)

    def _on_status(self, status: GoalStatus, is_last: bool = False) -> None:
        if status.outcome is Outcome.ACTIVE and not is_last:
            self._goal, self._trip = status, None
            return
        outcome = "unfinished" if status.reason == BAG_ENDED else status.outcome.value
        row = {"goal": status.number, "outcome": outcome, "reason": status.reason}
        odometry = self._timeline.odometry
        if self._trip and odometry and self._trip.number == status.number:
            contacts = self._contacts if self._has_truth else None
            row |= self._trip.score(status, odometry.pose, self._time, contacts)
            self.trips[len(self.rows)] = self._trip
        self.rows.append(row)
        self._goal = self._trip = None

    def _begin(self) -> None:
        """Exploring has no goal to score."""
        odometry, goal = self._timeline.odometry, self._goal
        if self._trip or not (goal and odometry and np.isfinite(goal.position).all()):
            return
        if start := self._truth if self._has_truth else odometry.pose:
            ahead = odometry.pose.to_local(np.array(goal.position))
            self._trip = Trip(goal.number, start, start.to_world(ahead), self._time, self._contacts)
            if self._map and (
                on_map := self._truth or self._timeline.frames.robot_in(self._map[0])
            ):
                with suppress(NoEpisode):
                    sampler = self._map[1]
                    place = sampler.scene.from_user_frame(on_map)
                    way = sampler.between(place, place.to_world(ahead))
                    self._trip.shortest = way.shortest, "the way through the map"
