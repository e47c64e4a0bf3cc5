"""`xnavdp serve`, from a client's request to its reply."""

import io
import json
import subprocess
import time

import numpy as np
import requests
from PIL import Image

from xnavdp.bench.measures import CAMERAS, XNAVDP, Row, Table, spread
from xnavdp.evaluation.suite import GENERATED, stage
from xnavdp.robots.description import load_robot
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.interface import Spawn

REQUESTS = 60


def measure() -> Table:
    command = [*XNAVDP, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(iter(server.stdout or ())).split()[-1]
            return {f"http_step_{w}x{h}": _ask(address, w, h) for w, h in CAMERAS}
        finally:
            server.terminate()


def _ask(address: str, width: int, height: int) -> Row:
    robot, simulator = load_robot("dingo"), BuiltinSimulator()
    camera = robot.camera.model_copy(update={"aspect": width / height})
    robot = robot.model_copy(update={"camera": camera})
    simulator.reset(0, Spawn(robot, *stage(GENERATED, robot, 1000), 0))
    ((depth, color, lens),) = simulator.render(width, color=True)
    tenths = np.minimum(depth * 10_000, 65_535).astype(np.uint16)
    files = {"image": _encoded(color, "JPEG"), "depth": _encoded(tenths, "PNG")}
    goal = {"goal_data": json.dumps({"goal_x": [5.0], "goal_y": [1.0]})}
    matrix: list[list[float]] = [[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]]
    with requests.Session() as client:
        client.trust_env, times = False, []
        client.post(f"{address}/navigator_reset", json={"intrinsic": matrix, "batch_size": 1})
        for _ in range(REQUESTS):
            started = time.perf_counter()
            client.post(f"{address}/pointgoal_step", goal, files=files).raise_for_status()
            times.append(time.perf_counter() - started)
    return spread(times)


def _encoded(pixels: np.ndarray | None, kind: str) -> bytes:
    Image.fromarray(np.asarray(pixels)).save(content := io.BytesIO(), kind)
    return content.getvalue()
