"""Writes a rosbag2 in MCAP that is readable up to its last `flush`, whatever happens after."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import Writer

from xnavdp.bags.reading import NOTE, VERSION, typestore
from xnavdp.errors import Refusal
from xnavdp.files import check_new_folder, write_atomically

_NO_LIMIT = {"sec": 9223372036, "nsec": 854775807}


@dataclass
class _Channel:
    id: int
    type: str
    qos: str
    count: int = 0


class BagWriter:
    """Its methods raise `OSError` or `Refusal` when the disk is full."""

    def __init__(self, folder: Path, **note: Any) -> None:
        check_new_folder(folder)
        self._folder, self._name = folder, f"{folder.absolute().name}_0.mcap"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._stream = (folder / self._name).open("xb")
        except OSError as error:
            raise Refusal(f"{folder}: cannot be written: {error.strerror}") from error
        self._channels: dict[str, _Channel] = {}
        self._first = self._last = 0
        self._writer = Writer(self._stream)
        self._writer.start(profile="ros2")
        texts = {key: json.dumps(value) for key, value in (note | {"version": VERSION}).items()}
        self._writer.add_metadata(NOTE, texts)
        self.flush()

    def write(self, topic: str, kind: str, time: int, data: bytes, latched: bool = False) -> None:
        """`time` is in nanoseconds, and `data` is the serialised message."""
        if topic not in self._channels:
            definition, _ = typestore().generate_msgdef(kind, ros_version=2)
            schema = self._writer.register_schema(kind, "ros2msg", definition.encode())
            qos = _qos(latched)
            number = self._writer.register_channel(
                topic, "cdr", schema, {"offered_qos_profiles": qos}
            )
            self._channels[topic] = _Channel(number, kind, qos)
        self._first, self._last = min(self._first or time, time), max(self._last, time)
        self._writer.add_message(self._channels[topic].id, time, data, time)
        self._channels[topic].count += 1

    def flush(self) -> None:
        self._writer.flush()
        os.fsync(self._stream.fileno())
        write_atomically(self._folder / "metadata.yaml", yaml.safe_dump(self._metadata()).encode())

    def close(self) -> None:
        with self._stream:
            self.flush()
            self._writer.finish()

    def _metadata(self) -> dict[str, Any]:
        """Version 5, which Humble reads too."""
        span = {
            "starting_time": {"nanoseconds_since_epoch": self._first},
            "duration": {"nanoseconds": self._last - self._first},
            "message_count": sum(one.count for one in self._channels.values()),
        }
        topics = [
            {
                "topic_metadata": {
                    "name": topic,
                    "type": one.type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": one.qos,
                },
                "message_count": one.count,
            }
            for topic, one in self._channels.items()
        ]
        information = {
            "version": 5,
            "storage_identifier": "mcap",
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._name],
            "files": [{"path": self._name, **json.loads(json.dumps(span))}],  # no YAML aliases
            "topics_with_message_count": topics,
        }
        return {"rosbag2_bagfile_information": information | span}


def _qos(latched: bool) -> str:
    profile = {"history": 1, "depth": 100, "reliability": 1, "durability": 1 if latched else 2}
    limits = {name: {**_NO_LIMIT} for name in ("deadline", "lifespan", "liveliness_lease_duration")}
    liveliness = {"liveliness": 1, "avoid_ros_namespace_conventions": False}
    return yaml.safe_dump([profile | limits | liveliness])
