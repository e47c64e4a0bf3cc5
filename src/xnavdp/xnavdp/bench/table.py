"""The benchmark's parts. Each is loaded only when it runs, as some need an extra or ROS."""

import os
import platform
from collections.abc import Sequence
from importlib import import_module

from xnavdp.bench.measures import Table


def bench(parts: Sequence[str]) -> Table:
    modules = [import_module(f"xnavdp.bench.{part}") for part in parts]
    table: Table = {"machine": {"cpu": platform.machine(), "cores": len(os.sched_getaffinity(0))}}
    for module in modules:
        table |= module.measure()
    if {"stack", "full"} <= set(parts):
        compact = table["depth_to_plan_640x480"]["median_ms"] / 1000
        ratio = table["full_plan_plain"]["median_s"] / compact
        table["compact_against_plain"] = {"times_faster": ratio}
    return table
