"""One end of the bridge's protocol, which docs/bridge.md specifies.

A letter is a JSON message and the array messages that it lists, which carry its address in their
headers. Each end also sends heartbeats from a thread, so that being busy never looks like death.
"""

import json
import threading
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import String

from xnavdp_sim_bridge.tables import Parts

VERSION = 1
HEARTBEAT, SILENCE = 0.5, 10.0


class Side(NamedTuple):
    """The topics that one end publishes."""

    letters: str
    heartbeat: str
    parts: dict[str, type]


CLIENT = Side("call", "client_heartbeat", {"commands": PointCloud2, "scene": PointCloud2})
BRIDGE = Side(
    "answer",
    "bridge_heartbeat",
    {
        "states": PointCloud2,
        "people": PointCloud2,
        "lenses": PointCloud2,
        "depth": Image,
        "color": Image,
    },
)

# Kept for late joiners, since topics are discovered one by one.
_SENT = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_RECEIVED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Letter(NamedTuple):
    sender: str
    id: int
    body: dict[str, Any]
    parts: Parts


class Link:
    def __init__(
        self, node: Node, own: Side, other: Side, deliver: Callable[[Letter], None]
    ) -> None:
        self.name, self.partner = uuid.uuid4().hex, ""
        self.unpaired: dict[str, Any] = {}  # the last heartbeat of an end that has no partner
        self._deliver, self._heard_at = deliver, time.monotonic()
        self._waiting: dict[str, Any] | None = None
        self._parts: Parts = {}
        self._letters = node.create_publisher(String, own.letters, _SENT)
        self._heartbeat = node.create_publisher(String, own.heartbeat, 1)
        self._arrays = {
            name: node.create_publisher(kind, name, _SENT) for name, kind in own.parts.items()
        }
        node.create_subscription(String, other.letters, self._on_letter, _RECEIVED)
        node.create_subscription(String, other.heartbeat, self._on_heartbeat, 10)
        for name, kind in other.parts.items():
            node.create_subscription(kind, name, partial(self._on_part, name), _RECEIVED)
        self._closed = threading.Event()
        self._beating = threading.Thread(target=self._beat, daemon=True)
        self._beating.start()

    @property
    def partner_is_silent(self) -> bool:
        return bool(self.partner) and time.monotonic() - self._heard_at > SILENCE

    def pair(self, partner: str) -> None:
        self.partner = partner
        self.note_life()

    def note_life(self) -> None:
        self._heard_at = time.monotonic()

    def send(self, to: str, number: int, body: dict[str, Any], parts: Parts) -> None:
        for name, message in parts.items():
            message.header.frame_id = f"{to}/{number}"
            self._arrays[name].publish(message)
        letter = {"from": self.name, "to": to, "id": number, "parts": [*parts], "body": body}
        self._letters.publish(String(data=json.dumps({"version": VERSION, **letter})))

    def close(self) -> None:
        self._closed.set()
        self._beating.join()

    def _beat(self) -> None:
        while not self._closed.wait(HEARTBEAT):
            beat = {"version": VERSION, "from": self.name, "to": self.partner}
            self._heartbeat.publish(String(data=json.dumps(beat)))

    def _on_heartbeat(self, message: String) -> None:
        beat = _fields(message)
        if beat.get("from") == self.partner:
            self.note_life()
        elif beat.get("to") == "":
            self.unpaired = beat

    def _on_letter(self, message: String) -> None:
        letter = _fields(message)
        if (letter.get("version"), letter.get("to")) == (VERSION, self.name):
            self._waiting = letter
            self._deliver_if_whole()

    def _on_part(self, name: str, message: Image | PointCloud2) -> None:
        if message.header.frame_id.startswith(self.name):
            self._parts[name] = message
            self._deliver_if_whole()

    def _deliver_if_whole(self) -> None:
        if (letter := self._waiting) is None:
            return
        address = f"{self.name}/{letter['id']}"
        parts = {
            name: part for name, part in self._parts.items() if part.header.frame_id == address
        }
        if parts.keys() >= set(letter["parts"]):
            self._waiting, self._parts = None, {}
            self._deliver(Letter(letter["from"], letter["id"], letter["body"], parts))


def _fields(message: String) -> dict[str, Any]:
    """Empty for anything that is no JSON object: a stray publisher must not end a run."""
    try:
        return dict(json.loads(message.data))
    except (ValueError, TypeError, RecursionError):
        return {}
