"""Whole commands, on small and large inputs."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image
from rosbags.interfaces import Nodetype

from xnavdp.bags.reading import typestore
from xnavdp.bags.writing import BagWriter
from xnavdp.bench.measures import Table, time_command
from xnavdp.files import write_json

MAP_SIDES, BAG_MINUTES = (10, 32, 100), (1, 6, 60)
EPISODES = 8

_CELL, _ROOM, _DOOR = 0.05, 100, 24  # the last two in cells
_ODOMETRY_RATE, _SPEED, _RADIUS, _GOAL_PERIOD = 50, 0.5, 5.0, 30


def measure() -> Table:
    table = {"help": min((time_command("--help") for _ in range(5)), key=lambda r: r["seconds"])}
    with TemporaryDirectory() as folder:
        for side in MAP_SIDES:
            scene = _write_rooms(Path(folder, f"{side}.yaml"), side)
            table[f"eval_{side}_m_map"] = time_command(
                "eval", "--scene", scene, "--episodes", str(EPISODES)
            )
        for minutes in BAG_MINUTES:
            bag = _write_laps(Path(folder, f"bag_{minutes}"), 60 * minutes)
            table[f"report_{minutes}_min_bag"] = time_command("report", bag, "--html", bag / "page")
    return table


def _write_rooms(path: Path, side: float) -> Path:
    """A map of square rooms, with a door in each wall."""
    across = np.arange(round(side / _CELL)) % _ROOM
    is_wall, is_solid = across < 2, abs(across - _ROOM // 3) > _DOOR / 2
    walls = np.outer(is_wall, is_solid) | np.outer(is_solid, is_wall)
    Image.fromarray(np.where(walls, 0, 254).astype(np.uint8)).save(
        image := path.with_suffix(".pgm")
    )
    thresholds = {"negate": False, "occupied_thresh": 0.65, "free_thresh": 0.2}
    write_json(path, {"image": image.name, "resolution": _CELL, "origin": [0, 0, 0]} | thresholds)
    return path


def _write_laps(folder: Path, seconds: int) -> Path:
    """A robot that drives in circles, from goal to goal."""
    writer, store = BagWriter(folder), typestore()
    odometry, goal = map(_blank, ("nav_msgs/msg/Odometry", "geometry_msgs/msg/PoseStamped"))

    def write(topic: str, message: Any, pose: Any, now: float, ahead: float) -> None:
        angle, stamp = _SPEED * (now + ahead) / _RADIUS, message.header.stamp
        pose.position.x, pose.position.y = _RADIUS * math.cos(angle), _RADIUS * math.sin(angle)
        pose.orientation.w, message.header.frame_id = 1.0, "odom"
        stamp.sec, stamp.nanosec = divmod(time := round((now + 1) * 1e9), 10**9)
        data = store.serialize_cdr(message, message.__msgtype__)
        writer.write(topic, message.__msgtype__, time, bytes(data))

    odometry.twist.twist.linear.x = _SPEED
    for tick in range(seconds * _ODOMETRY_RATE):
        write("/odom", odometry, odometry.pose.pose, tick / _ODOMETRY_RATE, 0)
        if tick % (_GOAL_PERIOD * _ODOMETRY_RATE) == 0:
            write("/goal_pose", goal, goal.pose, tick / _ODOMETRY_RATE, _GOAL_PERIOD - 1)
    writer.close()
    return folder


def _blank(kind: str) -> Any:
    """A message of zeros: `rosbags` gives its fields no defaults."""
    store, values = typestore(), {}
    fields: list[Any] = store.fielddefs[kind][1]
    for name, (node, detail) in fields:
        if node is Nodetype.NAME:
            values[name] = _blank(detail)
        elif node is Nodetype.ARRAY:
            values[name] = np.zeros(detail[1])
        else:
            values[name] = "" if detail[0] == "string" else 0
    return store.types[kind](**values)
