"""`xnavdp replay`: the deployed perception and planner over a bag's frames, open loop."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm import tqdm

from xnavdp.bags import film
from xnavdp.bags.reading import Bag
from xnavdp.bags.roles import Choices, choose, find_roles, robot_of
from xnavdp.bags.timeline import Timeline
from xnavdp.errors import Refusal
from xnavdp.files import check_writable
from xnavdp.geometry import Array
from xnavdp.perception.compressed import as_raw
from xnavdp.perception.grid import Grid
from xnavdp.perception.images import decode_color, decode_depth
from xnavdp.perception.pipeline import DepthFrame, Perception
from xnavdp.planning.goals import GoalStatus, Outcome
from xnavdp.planning.planner import Planner
from xnavdp.planning.sight import View, no_camera
from xnavdp.policy.loading import load_policy
from xnavdp.robots.description import Robot
from xnavdp.ros import readers
from xnavdp.settings import PlannerSettings


class Replay(Choices):
    out: Path
    policy: str = "compact"
    any_mount: bool = False
    depth: str | None = None
    color: str | None = None


def replay(path: Path, asked: Replay) -> int:
    """Returns the number of frames."""
    check_writable(asked.out)
    if asked.out.exists():
        raise Refusal(f"{asked.out}: exists already; name a new file")
    with ExitStack() as held:
        bag = Bag(path, held)
        topics = _topics(bag, asked)
        settings = PlannerSettings(policy=asked.policy, any_mount=asked.any_mount)
        player = _Player(robot_of(bag, asked), settings, "navigation_status" in topics)
        roles = {topic: role for role, topic in topics.items()}

        def pictures() -> Iterator[Image.Image]:
            total = sum(bag.topics[topic].count for topic in roles)
            for topic, time, message in tqdm(bag.messages(roles), total=total, unit="message"):
                if picture := player.add(roles[topic], time, message):
                    yield picture
            if player.shown_at == -math.inf:
                raise Refusal(f"{path}: no frame could be used: {player.perception.fault}")

        return film.write_video(asked.out, pictures(), settings.rate)


def _topics(bag: Bag, asked: Replay) -> dict[str, str]:
    space, topics = find_roles(bag, asked)
    images = bag.named("Image", "CompressedImage")
    depths = [topic for topic in images if "depth" in topic.lower()]
    colors = [topic for topic in images if topic not in depths and "preview" not in topic]
    named = bag.note.get("topics", {})
    depth = asked.depth or (named["depth"] if named.get("depth") in images else None)
    depth = choose(bag, space, "depth", depth, images if depth else depths, "rect")
    if not (depth and "odom" in topics and bag.named("CameraInfo")):
        raise bag.lacks("depth images, their CameraInfo, and poses as nav_msgs/Odometry")
    info = max(bag.named("CameraInfo"), key=lambda topic: _shared_parts(topic, depth))
    color = choose(bag, space, "color", asked.color, images if asked.color else colors, "color")
    kept = {
        role: topic
        for role, topic in topics.items()
        if not role.startswith(("truth", "map", "plan"))
    }
    return kept | {"depth": depth, "camera_info": info} | ({"color": color} if color else {})


def _shared_parts(one: str, other: str) -> int:
    return len(set(one.split("/")) & set(other.split("/")))


class _Player:
    """While the bag has no goal, the policy explores."""

    def __init__(self, robot: Robot, settings: PlannerSettings, has_statuses: bool) -> None:
        self._robot, self._period = robot, 1 / settings.rate
        self._timeline, self.perception = Timeline(has_statuses), Perception(robot)
        self._policy = load_policy(settings.policy, settings, threads=None)
        self._planner = Planner(self._policy, robot, settings, self._note, camera=self._view)
        self._goal: GoalStatus | None = None
        self._newest: dict[str, Any] = {}
        self._frame: DepthFrame | None = None
        self._trouble = ""
        self.shown_at = self._used_at = -math.inf

    def add(self, role: str, time: float, message: Any) -> Image.Image | None:
        self._newest[role] = message
        for status in self._timeline.add(role, time, message):
            self._goal = status if status.outcome is Outcome.ACTIVE else None
            self._planner.end_goal(Outcome.CANCELLED, "")
        grid, odometry = None, self._timeline.odometry
        if role == "odom" and odometry:
            self._planner.add_odometry(odometry, odometry.stamp)
            grid = self.perception.add_odometry(odometry)
        elif role == "depth" and "camera_info" in self._newest:
            grid = self._see(message, readers.seconds(message.header.stamp) or time)
        return self._plan(grid) if grid else None

    def _see(self, image: Any, stamp: float) -> Grid | None:
        if 0 <= stamp - self._used_at < 0.8 * self._period:
            return None
        self._used_at, raw = stamp, as_raw(image)
        mount = self._timeline.tree.lookup(self._timeline.base_frame, image.header.frame_id)
        lens = readers.read_intrinsics(self._newest["camera_info"], raw)
        mount = self._robot.camera.mount if mount is None else mount
        self._frame = DepthFrame(stamp, decode_depth(raw), lens, mount)
        return self.perception.add_depth(self._frame)

    def _plan(self, grid: Grid) -> Image.Image | None:
        odometry, planner = self._timeline.odometry, self._planner
        if odometry is None or self._frame is None:
            return None
        if planner.goal is None and self._goal and math.isfinite(self._goal.position[0]):
            planner.set_goal(self._goal.position, odometry.stamp)
        elif planner.goal is None:
            planner.explore(odometry.stamp)
        decision = planner.add_grid(grid, odometry.stamp)
        if planner.goal is None and self._policy.sees_pictures and "color" in self._newest:
            raise Refusal(self._trouble)
        self.shown_at = odometry.stamp
        goal = planner.goal.position if planner.goal else None
        caption = f"goal {self._goal.number}" if self._goal else "no goal: exploring"
        scene = film.Moment(grid, odometry.pose, decision, goal, self._frame.depth, self._color())
        return film.draw(scene, self._robot.footprint, caption if goal else self._trouble)

    def _note(self, status: GoalStatus) -> None:
        self._trouble = status.reason

    def _color(self) -> Array | None:
        return decode_color(as_raw(self._newest["color"])) if "color" in self._newest else None

    def _view(self) -> View:
        frame, color = self._frame, self._color()
        if frame is None or color is None:
            return no_camera()
        return View(frame.stamp, frame.mount, lambda: (color, frame.depth))
