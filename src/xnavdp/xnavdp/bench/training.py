"""How fast the default recipe plays and learns, through the commands that users run."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from xnavdp.bench.measures import Row, Table, time_command
from xnavdp.files import write_json
from xnavdp.ros.processes import has_ros

ROBOTS = (1, 51, 512)

_IN_PROCESS = ("train", "--out=run", "--settings=settings.json")
_IN_GRAPH = ("up", "train", "out:=run", "settings:=settings.json")


def measure() -> Table:
    table = {f"training_{robots}_robots": _train(_IN_PROCESS, robots) for robots in ROBOTS}
    return table | ({"training_in_graph": _train(_IN_GRAPH, ROBOTS[-1])} if has_ros() else {})


def _train(arguments: tuple[str, ...], robots: int) -> Row:
    """With no warm-up, so that the few rounds timed are like those of a long run."""
    settings = {
        "rounds": 5,
        "collection": {"robots": robots, "warm_up": 2},
        "learning": {"critic_warm_up": 0},
        "validation": {"episodes": 1},
    }
    with TemporaryDirectory() as folder:
        write_json(Path(folder, "settings.json"), settings)
        whole = time_command(*arguments, folder=folder)
        curves = EventAccumulator(f"{folder}/run/curves").Reload()
        return whole | {
            name: median(event.value for event in curves.Scalars(f"speed/{name}"))
            for name in ("transitions_per_second", "updates_per_second")
        }
