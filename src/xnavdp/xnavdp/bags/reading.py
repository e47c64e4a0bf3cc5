"""Streams a rosbag2 from its storage files. `metadata.yaml` is not needed: a crash may lose it."""

import io
import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from struct import error as StructError
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

import lz4.frame
import zstandard
from mcap import records
from mcap.exceptions import InvalidMagic, McapError, RecordLengthLimitExceeded
from mcap.opcode import Opcode
from mcap.stream_reader import StreamReader, breakup_chunk
from rosbags import rosbag1
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from xnavdp.errors import Refusal

VERSION, NOTE = 1, "xnavdp"  # of the note that our recorder leaves in a bag
MAX_RECORD = 256 * 2**20

_STORAGE = re.compile(r".*\.(mcap|db3)(\.zstd)?")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # a CDR message begins with a zero
_OPENERS: dict[str, Any] = {"zstd": zstandard.open, "lz4": lz4.frame.open}
_DAMAGE = (McapError, StructError, ValueError, RuntimeError, sqlite3.Error, zstandard.ZstdError)


class Topic(NamedTuple):
    type: str
    count: int  # type: ignore[assignment]


class Entry(NamedTuple):
    topic: str
    type: str
    time: float
    data: bytes


@cache
def typestore() -> Typestore:
    """The standard messages that we use have the same layout in every distro."""
    return get_typestore(Stores.ROS2_JAZZY)


class Bag:
    def __init__(self, path: Path, held: ExitStack) -> None:
        """`held` keeps the decompressed copies of files that were compressed whole."""
        self.path, self.note = path, dict[str, Any]()
        self.damage: set[str] = set()  # what could not be read
        self._files = [_decompressed(file, held) for file in _storage_files(path)]
        self.topics: dict[str, Topic] = {}
        for topic, kind, _, _ in self._entries(None):
            self.topics[topic] = Topic(kind, self.topics.get(topic, Topic(kind, 0)).count + 1)
        if self.damage and not self.topics:
            raise Refusal(f"{path}: {'; '.join(sorted(self.damage))}")
        if self.note.get("version", VERSION) != VERSION:
            raise Refusal(f"{path}: was recorded by a newer xnavdp; upgrade to read it")

    def named(self, *kinds: str) -> list[str]:
        """The topics of these types, such as `Odometry`."""
        return [name for name, one in self.topics.items() if one.type.rpartition("/")[2] in kinds]

    def lacks(self, needed: str) -> Refusal:
        return Refusal(f"{self.path}: needs {needed}. It holds {_listed(self.topics)}")

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, Any]]:
        """Topic, time of recording, and message."""
        for topic, kind, time, data in self._entries(topics):
            try:
                if data[:4] == _ZSTD_MAGIC:
                    data = _unpacked(data, "zstd")
                yield topic, time, typestore().deserialize_cdr(data, kind)
            except (*_DAMAGE, SerdeError, AssertionError, IndexError, KeyError):
                self.damage.add(f"some messages on {topic} are no {kind}")

    def _entries(self, topics: Collection[str] | None) -> Iterator[Entry]:
        """With None, every message, perhaps without its data."""
        for file in self._files:
            try:
                entries = (
                    self._of_mcap(file) if file.suffix == ".mcap" else _of_sqlite(file, topics)
                )
                yield from (one for one in entries if topics is None or one.topic in topics)
            except OSError as error:
                raise Refusal(f"{file}: {error.strerror}") from error
            except InvalidMagic:
                self.damage.add(f"{file.name} is not a whole MCAP file")
            except RecordLengthLimitExceeded:
                limit = f"the limit of {MAX_RECORD // 2**20} MiB"
                self.damage.add(f"{file.name} was read up to a record that is over {limit}")
            # A damaged length inside a record asks for more memory than there is.
            except (*_DAMAGE, EOFError, KeyError, MemoryError, OverflowError):
                self.damage.add(f"{file.name} is cut short or damaged, and was read up to there")

    def _of_mcap(self, file: Path) -> Iterator[Entry]:
        schemas: dict[int, str] = {0: ""}
        channels: dict[int, tuple[str, str]] = {}
        with file.open("rb") as stream:
            for one in _mcap_records(stream):
                if isinstance(one, records.Message):
                    yield Entry(*channels[one.channel_id], one.log_time * 1e-9, one.data)
                elif isinstance(one, records.Channel):
                    channels[one.id] = _absolute(one.topic), schemas[one.schema_id]
                elif isinstance(one, records.Schema):
                    schemas[one.id] = one.name
                elif isinstance(one, records.Metadata) and one.name == NOTE:
                    self.note = {key: json.loads(text) for key, text in one.metadata.items()}


def _mcap_records(stream: IO[bytes]) -> Iterator[records.McapRecord]:
    """Chunks are unpacked here, as the library would trust whatever size they claim."""
    reader = StreamReader(stream, emit_chunks=True, record_size_limit=MAX_RECORD)
    for one in reader.records:
        if isinstance(one, records.Chunk):
            plain = replace(one, compression="", data=_unpacked(one.data, one.compression))
            yield from breakup_chunk(plain, validate_crc=True)
        else:
            yield one


def _unpacked(data: bytes, compression: str) -> bytes:
    if compression:
        with _OPENERS[compression](io.BytesIO(data)) as stream:
            data = b"".join(islice(iter(partial(stream.read, 2**20), b""), MAX_RECORD // 2**20 + 1))
    if len(data) > MAX_RECORD:
        raise RecordLengthLimitExceeded(Opcode.CHUNK, len(data), MAX_RECORD)
    return data


def _of_sqlite(file: Path, topics: Collection[str] | None) -> Iterator[Entry]:
    # A crashed recording's newest messages are in its write-ahead log, which immutable skips.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?{mode}", uri=True)) as database:
        rows = database.execute("SELECT id, name, type FROM topics")
        named = {number: (_absolute(name), kind) for number, name, kind in rows}
        wanted = [int(number) for number in named if topics is None or named[number][0] in topics]
        query = (
            f"SELECT topic_id, timestamp, {'NULL' if topics is None else 'data'} FROM messages "
            f"WHERE topic_id IN ({', '.join(map(str, wanted))}) ORDER BY timestamp"
        )
        for number, time, data in database.execute(query):
            yield Entry(*named[number], time * 1e-9, data)


def _storage_files(path: Path) -> list[Path]:
    if not path.exists():
        raise Refusal(f"{path}: no such file or folder")
    if path.suffix == ".bag" and path.is_file():
        raise _ros1_refusal(path)
    folder = path.parent if path.name == "metadata.yaml" else path
    found = folder.iterdir() if folder.is_dir() else [folder]
    files = [one for one in found if _STORAGE.fullmatch(one.name) and not one.name.startswith(".")]
    files = [one for one in files if one.suffix != ".zstd" or one.with_suffix("") not in files]
    if not files:
        raise Refusal(f"{path}: is no rosbag2: expected .mcap or .db3 files, or their folder")
    return sorted(files, key=lambda one: re.sub(r"\d+", lambda n: n[0].zfill(9), one.name))


def _ros1_refusal(path: Path) -> Refusal:
    try:
        with rosbag1.Reader(path) as reader:
            held = {
                name: Topic(str(one.msgtype), one.msgcount) for name, one in reader.topics.items()
            }
    except rosbag1.ReaderError as error:
        return Refusal(f"{path}: {error}")
    return Refusal(
        f"{path}: is a ROS 1 bag; what is needed is a rosbag2 with goals and odometry, as "
        f"`rosbags-convert` makes. It holds {_listed(held)}"
    )


def _decompressed(file: Path, held: ExitStack) -> Path:
    if file.suffix != ".zstd":
        return file
    copy = Path(held.enter_context(TemporaryDirectory()), file.stem)
    try:
        with file.open("rb") as source, copy.open("wb") as target:
            zstandard.ZstdDecompressor().copy_stream(source, target)
    except (OSError, zstandard.ZstdError) as error:
        raise Refusal(f"{file}: cannot be decompressed to {copy.parent}: {error}") from error
    return copy


def _absolute(topic: str) -> str:
    return f"/{topic.lstrip('/')}"


def _listed(topics: dict[str, Topic]) -> str:
    names = [f"{name} ({count} {kind})" for name, (kind, count) in sorted(topics.items())]
    more = f" and {len(names) - 30} more topics" if len(names) > 30 else ""
    return ", ".join(names[:30]) + more if names else "no messages"
