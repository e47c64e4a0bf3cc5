"""What the benchmark's rows are made of."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import psutil

Row = dict[str, Any]
Table = dict[str, Row]

CAMERAS = ((424, 240), (640, 480), (1280, 720))
XNAVDP = (sys.executable, "-m", "xnavdp")


def spread(seconds: Sequence[float]) -> Row:
    median, worst = np.percentile(seconds, [50, 99]) * 1000
    return {"median_ms": float(median), "p99_ms": float(worst), "samples": len(seconds)}


def time_command(*arguments: str | Path, folder: str | None = None) -> Row:
    """`xnavdp ARGUMENTS`, and the peak memory of the largest of its processes."""
    started, peak = time.perf_counter(), 0
    quiet = os.environ | {"TQDM_DISABLE": "1"}
    command = [*XNAVDP, *arguments]
    with psutil.Popen(command, cwd=folder, env=quiet, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _largest(process))
            time.sleep(min(max((time.perf_counter() - started) / 100, 0.002), 0.05))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {"seconds": time.perf_counter() - started, "memory_mb": peak / 1e6}


def _largest(process: psutil.Process) -> int:
    """Sampled, since the kernel's own peak would include this process's, from before the exec."""
    try:
        return max(one.memory_info().rss for one in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0
