"""Shows the graph's topics in a browser, and publishes the goals and stops clicked there."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from sensor_msgs.msg import Image
from std_msgs.msg import Bool
from visualization_msgs.msg import Marker, MarkerArray

from xnavdp.geometry import flattened
from xnavdp.perception.grid import Grid
from xnavdp.perception.images import decode_color
from xnavdp.ros import messages, readers
from xnavdp.ros.node import LATCHED, NEWEST, OK, Health, run
from xnavdp.ros.protocol import MAP
from xnavdp.ros.stack_node import StackNode
from xnavdp.settings import ViewerSettings
from xnavdp.view.colours import Colour
from xnavdp.view.page import Page
from xnavdp.view.server import LOOPBACK, start_server

REDRAW_PERIOD = 0.2


class ViewerNode(StackNode):
    def __init__(self) -> None:
        super().__init__("viewer")
        self._goals = self.create_publisher(PoseStamped, "goal_pose", 5)
        self._stops = self.create_publisher(Bool, "stop", 5)
        self._server = start_server(self.declare(ViewerSettings).port)
        self._page = page = Page(self._server, self.robot, self._send_goal, self._send_stop)
        self._address = f"http://{LOOPBACK}:{self._server.get_port()}"
        self._undrawn: dict[str, Callable[[], None]] = {}
        self._problems: dict[str, str] = {}

        self._frames = self.follow_tf()
        self.follow_odometry(lambda reading: self._defer("odom", page.show_robot, reading.pose))
        for kind, topic, draw, qos in (
            (OccupancyGrid, "memory", partial(_draw_grid, page.show_memory), NEWEST),
            (OccupancyGrid, "route_memory", partial(_draw_grid, page.show_route_memory), NEWEST),
            (Path, "route", self._draw_route, NEWEST),
            (Image, "camera_preview", lambda new: page.show_camera(decode_color(new)), NEWEST),
            (Path, "plan", self._draw_plan, NEWEST),
            (MarkerArray, "candidates", self._draw_candidates, NEWEST),
            (MarkerArray, "truth/scene", self._draw_cubes, LATCHED),
            (MarkerArray, "truth/people", self._draw_cubes, NEWEST),
            (DiagnosticStatus, "navigation_status", self._draw_status, LATCHED),
        ):
            self.create_subscription(kind, topic, partial(self._defer, topic, draw), qos)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self.create_timer(REDRAW_PERIOD, self._redraw, clock=self.steady_clock)
        self.get_logger().info(f"open {self._address} and click the floor to set a goal")

    def health(self) -> Health:
        return OK, f"serving {self._address}"

    def shut_down(self) -> None:
        self._server.stop()

    def _send_goal(self, x: float, y: float) -> None:
        self._goals.publish(messages.goal_message(self.header(self.odom_frame), x, y))

    def _send_stop(self) -> None:
        self._stops.publish(Bool(data=True))

    def _defer(self, topic: str, draw: Callable[[Any], None], message: Any) -> None:
        """Only each topic's newest message is drawn, and only while someone looks."""
        self._undrawn[topic] = partial(draw, message)

    def _redraw(self) -> None:
        if not self._server.get_clients():
            self._undrawn.get("odom", lambda: None)()  # the trail has no gaps, watched or not
            return
        if (world := self._frames.lookup(self.odom_frame, MAP)) is not None:
            self._page.place_world(flattened(world))
        while self._undrawn:
            self._undrawn.popitem()[1]()

    def _draw_plan(self, path: Path) -> None:
        plan = readers.read_plan(path)
        self._page.show_plan(plan.points if plan and plan.heading is None else None)

    def _draw_route(self, path: Path) -> None:
        self._page.show_route(np.array([readers.read_pose(one.pose)[:2] for one in path.poses]))

    def _draw_candidates(self, array: MarkerArray) -> None:
        drawn = [marker for marker in array.markers if marker.points]
        lines = [np.array([(at.x, at.y) for at in marker.points]) for marker in drawn]
        self._page.show_lines("candidates", lines, [_rgb(marker) for marker in drawn], 0.015, 0.03)

    def _draw_cubes(self, array: MarkerArray) -> None:
        cubes = [(marker, at) for marker in array.markers for at in marker.points]
        self._page.show_boxes(
            array.markers[0].ns,
            readers.read_pose(array.markers[0].pose),
            np.array([(at.x, at.y, at.z) for _, at in cubes]),
            np.array([(marker.scale.x, marker.scale.y, marker.scale.z) for marker, _ in cubes]),
            np.array([_rgb(marker) for marker, _ in cubes], np.uint8),
        )

    def _draw_status(self, status: DiagnosticStatus) -> None:
        self._page.show_status(status.message, readers.read_status(status).position)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        for status in report.status:
            namespace, slash, name = status.name.rpartition("/")
            if slash and namespace == self.get_namespace().rstrip("/"):
                self._problems[name] = "" if status.level == OK else f"{name}: {status.message}"
        text = "\n".join(filter(None, self._problems.values())) or "all is well"
        self._defer("diagnostics", self._page.show_health, text)


def _draw_grid(show: Callable[[Grid], None], message: OccupancyGrid) -> None:
    show(readers.read_grid(message))


def _rgb(marker: Marker) -> Colour:
    color = marker.color
    return round(255 * color.r), round(255 * color.g), round(255 * color.b)


def main() -> int:
    return run(ViewerNode)


if __name__ == "__main__":
    sys.exit(main())
