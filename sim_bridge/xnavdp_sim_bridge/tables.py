"""The simulator interface's values as standard messages: tables are point clouds, frames images."""

import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header

from xnavdp.geometry import Array, Pose, Velocity
from xnavdp.perception.camera import Intrinsics
from xnavdp.perception.odometry import Odometry
from xnavdp.ros.messages import image_message
from xnavdp.sim.interface import Frame, State
from xnavdp.sim.scene import Scene, UsdModel, Walk

Parts = dict[str, Any]  # messages, by topic


def _doubles(*names: str) -> np.dtype:
    return np.dtype([(name, "<f8") for name in names])


_COMMAND = _doubles(*Velocity._fields)
_LENS = _doubles(*Intrinsics._fields)
_PERSON = _doubles("x", "y")
_STATE = _doubles(
    *("stamp", "odom_x", "odom_y", "odom_yaw", "odom_forward", "odom_turn", "roll", "pitch"),
    *("x", "y", "yaw", "forward", "turn", "touching", "fallen", "people"),
)
_CELL = np.dtype([("bottom", "<f4"), ("top", "<f4"), ("floor", "<f4"), ("material", "u1")])
_FIELD_TYPES = {"<f8": PointField.FLOAT64, "<f4": PointField.FLOAT32, "|u1": PointField.UINT8}


def _cloud(table: Array) -> PointCloud2:
    table, layout = np.atleast_2d(table), table.dtype
    fields = [
        PointField(name=name, offset=offset, datatype=_FIELD_TYPES[kind.str], count=1)
        for name, (kind, offset, *_) in dict(layout.fields or {}).items()
    ]
    height, width = table.shape
    sizes = {"point_step": layout.itemsize, "row_step": width * layout.itemsize}
    data = array.array("B", table.tobytes())
    return PointCloud2(height=height, width=width, fields=fields, data=data, **sizes)


def _rows_cloud(rows: Sequence[Any] | Array, layout: np.dtype) -> PointCloud2:
    return _cloud(np.array(rows, "<f8").reshape(-1).view(layout))


def _rows(cloud: PointCloud2, layout: np.dtype) -> list[tuple[float, ...]]:
    return np.frombuffer(cloud.data, layout).tolist()


def pack_commands(commands: Sequence[Velocity]) -> Parts:
    return {"commands": _rows_cloud(commands, _COMMAND)}


def unpack_commands(parts: Parts) -> list[Velocity]:
    return [Velocity(*row) for row in _rows(parts["commands"], _COMMAND)]


def pack_states(states: Sequence[State]) -> Parts:
    rows = []
    for (stamp, believed, sensed, roll, pitch), pose, velocity, touching, people, fallen in states:
        truth = (*pose, *velocity, touching, fallen, len(people))
        rows.append((stamp, *believed, *sensed, roll, pitch, *truth))
    everyone = np.concatenate([state.people for state in states])
    return {"states": _rows_cloud(rows, _STATE), "people": _rows_cloud(everyone, _PERSON)}


def unpack_states(parts: Parts) -> list[State]:
    everyone, states = np.frombuffer(parts["people"].data, "<f8").reshape(-1, 2), []
    for row in _rows(parts["states"], _STATE):
        odometry = Odometry(row[0], Pose(*row[1:4]), Velocity(*row[4:6]), row[6], row[7])
        touching, fallen, count = bool(row[13]), bool(row[14]), int(row[15])
        people, everyone = everyone[:count], everyone[count:]
        states.append(
            State(odometry, Pose(*row[8:11]), Velocity(*row[11:13]), touching, people, fallen)
        )
    return states


def pack_frames(frames: Sequence[Frame]) -> Parts:
    """Stacked from top to bottom."""
    depth = np.concatenate([frame.depth for frame in frames], dtype="<f4")
    parts = {
        "lenses": _rows_cloud([frame.intrinsics for frame in frames], _LENS),
        "depth": image_message(Header(), depth, "32FC1"),
    }
    if colors := [frame.color for frame in frames if frame.color is not None]:
        parts["color"] = image_message(Header(), np.concatenate(colors), "rgb8")
    return parts


def unpack_frames(parts: Parts) -> list[Frame]:
    lenses = [Intrinsics(int(w), int(h), *rest) for w, h, *rest in _rows(parts["lenses"], _LENS)]
    cuts = np.cumsum([lens.height for lens in lenses])[:-1]

    def split(image: Image, kind: str, *channels: int) -> list[Any]:
        pixels = np.frombuffer(image.data, kind).reshape(image.height, image.width, *channels)
        return np.split(pixels, cuts)

    colors = split(parts["color"], "u1", 3) if "color" in parts else [None] * len(lenses)
    return [
        Frame(*fields) for fields in zip(split(parts["depth"], "<f4"), colors, lenses, strict=True)
    ]


def pack_scene(scene: Scene) -> tuple[dict[str, Any], Parts]:
    """What is no grid goes beside the cloud, as JSON."""
    cells = np.rec.fromarrays([scene.bottom, scene.top, scene.floor, scene.material], _CELL)
    walks = [(walk.start.tolist(), walk.end.tolist(), walk.speed) for walk in scene.walks]
    about = {"name": scene.name, "cell": scene.cell, "walks": walks, "origin": scene.origin}
    about["model"] = scene.model
    return about, {"scene": _cloud(cells)}


def unpack_scene(about: dict[str, Any], parts: Parts) -> Scene:
    cloud = parts["scene"]
    cells = np.frombuffer(cloud.data, _CELL).reshape(cloud.height, cloud.width)
    bottom, top, floor, material = (cells[name].copy() for name in _CELL.names or ())
    walks = [Walk(np.array(start), np.array(end), speed) for start, end, speed in about["walks"]]
    origin = Pose(*about["origin"])
    model = UsdModel(*about["model"]) if about.get("model") else None
    return Scene(about["name"], about["cell"], bottom, top, floor, material, walks, origin, model)
