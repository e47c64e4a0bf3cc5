"""What the browser shows, in the odometry frame."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np
import trimesh
import viser

from xnavdp.geometry import Array, Pose
from xnavdp.perception import grid
from xnavdp.robots.description import Robot
from xnavdp.view.colours import CELL_COLOURS, GOAL, PLAN, REMEMBERED, ROUTE, Colour

MAX_CLICK_RANGE = 60.0  # a click near the horizon is a slip, not a goal

_TRAIL_SPACING, _TRAIL_POINTS = 0.05, 4000
_CUBE = trimesh.creation.box()
_QUAD = np.array([(0, 1, 2), (0, 2, 3)])


class Page:
    def __init__(
        self,
        server: viser.ViserServer,
        robot: Robot,
        on_goal: Callable[[float, float], None],
        on_stop: Callable[[], None],
    ) -> None:
        self._scene, self._on_goal = server.scene, on_goal
        self._trail: deque[tuple[float, float]] = deque(maxlen=_TRAIL_POINTS)
        server.initial_camera.position, server.initial_camera.look_at = (3.5, -4, 8), (3.5, 0, 0)
        self._scene.on_click()(self._clicked)

        server.gui.add_markdown("Click the floor to send the robot there.")
        server.gui.add_button("Stop", color="red").on_click(lambda _: on_stop())
        self._status = server.gui.add_text("Goal", "none yet", multiline=True, disabled=True)
        self._health = server.gui.add_text("Stack", "starting", multiline=True, disabled=True)
        self._camera = server.gui.add_image(
            np.zeros((9, 16, 3), np.uint8), label="Colour and depth"
        )

        self._world = self._scene.add_frame("/world", show_axes=False)
        self._robot = self._scene.add_frame("/robot", show_axes=False)
        size = (robot.footprint.length, robot.footprint.width, min(robot.height, 0.25))
        self._scene.add_box("/robot/body", (250, 200, 30), size, position=(0, 0, size[2] / 2))
        x, y, z = robot.camera.position
        lens = (x, y, z + robot.base_height)
        self._scene.add_box("/robot/camera", (40, 40, 40), (0.05, 0.16, 0.05), position=lens)
        self._goal = self._scene.add_icosphere("/goal", 0.14, GOAL, visible=False)

    def show_status(self, text: str, goal: tuple[float, float]) -> None:
        self._status.value = text  # type: ignore[misc]
        self._goal.visible = all(map(math.isfinite, goal))
        if self._goal.visible:
            self._goal.position = (*goal, 0.14)

    def show_health(self, text: str) -> None:
        self._health.value = text  # type: ignore[misc]

    def show_camera(self, image: Array) -> None:
        self._camera.image = image

    def show_memory(self, memory: grid.Grid) -> None:
        """As geometry, because a slow browser decodes a picture late and shows it out of place."""
        for value, colour in CELL_COLOURS.items():
            self._show_cells(f"/memory/{value}", strips(memory, value), colour, 0.0)

    def show_route_memory(self, memory: grid.Grid) -> None:
        self._show_cells("/route_memory", strips(memory, grid.OBSTACLE), REMEMBERED, -0.01)

    def show_route(self, points: Array) -> None:
        self.show_lines("route", [points] if len(points) else [], [ROUTE], 0.03, 0.04)

    def _show_cells(self, name: str, quads: Array, colour: Colour, z: float) -> None:
        corners = quads.reshape(-1, 2)
        vertices = np.column_stack([corners, np.full(len(corners), z)])
        faces = (np.arange(0, len(corners), 4)[:, None, None] + _QUAD).reshape(-1, 3)
        self._scene.add_mesh_simple(name, vertices, faces, color=colour, cast_shadow=False)

    def show_robot(self, pose: Pose) -> None:
        self._robot.position, self._robot.wxyz = (pose.x, pose.y, 0.0), _turned(pose.yaw)
        if not self._trail or math.dist(self._trail[-1], pose[:2]) > _TRAIL_SPACING:
            self._trail.append((pose.x, pose.y))
            self.show_lines("trail", [np.array(self._trail)], [(90, 90, 90)], 0.025, 0.02)

    def show_plan(self, points: Array | None) -> None:
        self.show_lines("plan", [] if points is None else [points], [PLAN], 0.06, 0.06)

    def show_lines(
        self, name: str, lines: list[Array], colours: list[Colour], width: float, z: float
    ) -> None:
        segments, tints = [np.empty((0, 2, 3))], [np.empty((0, 2, 3), np.uint8)]
        for line, colour in zip(lines, colours, strict=False):
            raised = np.column_stack([line, np.full(len(line), z)])
            segments.append(np.stack([raised[:-1], raised[1:]], axis=1))
            tints.append(np.full(segments[-1].shape, colour, np.uint8))
        points, tinted = np.concatenate(segments), _linear(np.concatenate(tints))
        self._scene.add_line_segments(f"/{name}", points, tinted, thickness=width)

    def place_world(self, pose: Pose) -> None:
        self._world.position, self._world.wxyz = (pose.x, pose.y, 0.0), _turned(pose.yaw)

    def show_boxes(
        self, name: str, frame: Pose, centres: Array, sizes: Array, colours: Array
    ) -> None:
        """Boxes [n] of the simulated world, given in `frame`."""
        self._scene.add_batched_meshes_simple(
            f"/world/{name}",
            _CUBE.vertices,
            _CUBE.faces,
            np.tile(_turned(0.0), (len(centres), 1)),
            centres,
            batched_scales=sizes,
            batched_colors=_linear(colours),
            lod="off",
            flat_shading=True,
            cast_shadow=False,
            receive_shadow=False,
            position=(frame.x, frame.y, 0.0),
            wxyz=_turned(frame.yaw),
        )

    def _clicked(self, event: viser.SceneClickEvent) -> None:
        (x, y, z), (dx, dy, dz) = event.ray_origin, event.ray_direction
        if dz < 0 < z and -z / dz < MAX_CLICK_RANGE + z:
            self._on_goal(x - z * dx / dz, y - z * dy / dz)


def strips(memory: grid.Grid, value: int) -> Array:
    """The corners [n, 4, 2] of each row's unbroken runs of `value`."""
    rows, columns = np.nonzero(np.diff(memory.cells == value, prepend=False, append=False))
    left, right, low = columns[::2], columns[1::2], rows[::2]
    corners = np.array([(left, low), (right, low), (right, low + 1), (left, low + 1)])
    return corners.transpose(2, 0, 1) * memory.cell + memory.origin


def _linear(colours: Array) -> Array:
    """viser takes per-vertex colours as linear light."""
    return (255 * (colours / 255) ** 2.2).astype(np.uint8)


def _turned(yaw: float) -> tuple[float, float, float, float]:
    return (math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2))
