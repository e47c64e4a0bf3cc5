"""Small files that claim to be huge are refused, by a process that could not hold them."""

import io
import struct
import subprocess
import sys
import zlib
from contextlib import ExitStack, suppress

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from mcap.data_stream import RecordBuilder
from mcap.records import Chunk, Header
from mcap.writer import MCAP0_MAGIC, CompressionType, Writer

from xnavdp.bags.reading import Bag
from xnavdp.errors import Refusal
from xnavdp.evaluation.pairs import read_pairs

SPARE_MEMORY = 768 * 2**20
CAPPED = f"""
import resource, sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
import psutil
from xnavdp.errors import Refusal
from xnavdp.{{module}} import *
cap = psutil.Process().memory_info().vms + {SPARE_MEMORY}
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
path = Path(sys.argv[1])
try:
    {{call}}
except Refusal as refusal:
    print(refusal)
"""


def png_header(side):
    def part(kind, data=b""):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    size = struct.pack(">IIBBBBB", side, side, 16, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + part(b"IHDR", size) + part(b"IDAT") + part(b"IEND")


def bag_of_zeros():
    """2 GiB in one chunk, which claims to be small."""
    packer, builder = zstandard.ZstdCompressor(1).compressobj(2**31), RecordBuilder()
    data = b"".join(packer.compress(bytes(2**24)) for _ in range(128)) + packer.flush()
    Header("ros2", "").write(builder)
    Chunk("zstd", data, 0, 0, 0, 100).write(builder)
    return MCAP0_MAGIC + builder.end()


def npy_header():
    text = b"{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000, 5), }\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text


MAP = """{image: huge, resolution: 0.05, origin: [0, 0, 0], negate: 0,
    occupied_thresh: 1, free_thresh: 0}"""
CASES = {
    "image": (
        "huge",
        lambda: bytes(12) + struct.pack("<II", 60_000, 60_000),
        "perception.compressed",
        "as_raw(SimpleNamespace(format='16UC1; compressedDepth rvl', data=path.read_bytes())).data",
        "4096",
    ),
    "map": (
        "huge",
        lambda: png_header(9000),
        "sim.maps",
        "load_map(path.with_name('map.yaml'))",
        "25,000,000",
    ),
    "request": (
        "huge",
        lambda: png_header(9000),
        "serving.protocol",
        "read_steps('nogoal_step', {'image': path.open('rb'), 'depth': path.open('rb')}, {}, 1)",
        "32,000,000",
    ),
    "bag": ("huge.mcap", bag_of_zeros, "bags.reading", "Bag(path, ExitStack())", "256 MiB"),
    "pairs": ("huge.npy", npy_header, "evaluation.pairs", "read_pairs(path)", "file size"),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_over_a_limit_is_refused_under_a_memory_cap(tmp_path, case):
    name, content, module, call, cause = CASES[case]
    (tmp_path / "map.yaml").write_text(MAP)
    (tmp_path / name).write_bytes(content())
    script = CAPPED.format(module=module, call=call)
    assert cause in subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / name], text=True
    )


@given(st.sampled_from(CompressionType), st.integers(8, 400), st.binary(min_size=1, max_size=8))
def test_a_damaged_bag_is_read_in_part_or_refused(tmp_path_factory, compression, at, damage):
    writer = Writer(content := io.BytesIO(), chunk_size=64, compression=compression)
    writer.start()
    channel = writer.register_channel("/a", "cdr", 0)
    for time in range(5):
        writer.add_message(channel, time, bytes(20), time)
    writer.finish()
    path, whole = tmp_path_factory.mktemp("bag") / "a.mcap", content.getvalue()
    path.write_bytes(whole)
    assert Bag(path, ExitStack()).topics["/a"].count == 5
    path.write_bytes(whole[:at] + damage + whole[at + len(damage) :])
    with suppress(Refusal):
        assert sum(count for _, count in Bag(path, ExitStack()).topics.values()) <= 5


@given(st.text('0123456789.,;-e "\t\n#_xystargolw', max_size=60))
def test_any_text_is_pairs_or_a_refusal(tmp_path_factory, text):
    (path := tmp_path_factory.mktemp("pairs") / "pairs.csv").write_text(text)
    with suppress(Refusal):
        assert read_pairs(path).shape[1] == 5
