"""How fast the default recipe plays and learns, through the commands that users run."""

import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from xnavdp.files import write_json

# No warm-up, so that the few rounds timed are like those of a long run.
_SETTINGS = {
    "rounds": 5,
    "collection": {"warm_up": 2},
    "learning": {"critic_warm_up": 0},
    "validation": {"episodes": 1},
}
_IN_PROCESS = ("train", "--out=run", "--settings=settings.json")
_IN_GRAPH = ("up", "train", "out:=run", "settings:=settings.json")


def time_training(in_graph: bool) -> dict[str, float]:
    command = [sys.executable, "-m", "xnavdp", *(_IN_GRAPH if in_graph else _IN_PROCESS)]
    with TemporaryDirectory() as folder:
        write_json(Path(folder, "settings.json"), _SETTINGS)
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        curves = EventAccumulator(f"{folder}/run/curves").Reload()
        return {
            name: median(event.value for event in curves.Scalars(f"speed/{name}"))
            for name in ("transitions_per_second", "updates_per_second")
        }
