"""The demo through the real graph, with the camera at 30 Hz."""

from pathlib import Path
from tempfile import TemporaryDirectory

from xnavdp.bench.measures import CAMERAS, Row, Table, spread
from xnavdp.files import write_json
from xnavdp.robots.description import load_robot
from xnavdp.ros.processes import has_ros

CAMERA_RATE = 30.0


def measure() -> Table:
    return {f"graph_{w}x{h}": _drive(w, h) for w, h in CAMERAS} if has_ros() else {}


def _drive(width: int, height: int) -> Row:
    """The spread is that of a frame's age, when the plan made from it is received."""
    from xnavdp.ros.demo import drive

    robot = load_robot("dingo").model_dump(mode="json")
    robot["camera"]["aspect"] = width / height
    with TemporaryDirectory() as folder:
        write_json(path := Path(folder, "robot.yaml"), robot)
        run = drive(str(path), image_width=width, camera_rate=CAMERA_RATE)
    return spread(run.frame_ages) | {
        "arrived_cleanly": not run.fault,
        "real_time_factor": run.real_time_factor,
        "cores": run.cores,
        "memory_mb": run.memory_mb,
        "ready_seconds": run.ready_seconds,
    }
