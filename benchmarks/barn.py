"""The BARN challenge's worlds, scored by its own rule, in the built-in simulator."""

import argparse
import math
import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from xnavdp.errors import REFUSED, Refusal
from xnavdp.evaluation.episodes import Episode
from xnavdp.evaluation.evaluate import policy_for
from xnavdp.evaluation.lockstep import Stack, drive
from xnavdp.evaluation.scoring import wilson_interval
from xnavdp.files import check_writable, write_json
from xnavdp.geometry import Array, Pose
from xnavdp.parallel import map_on_cores
from xnavdp.settings import PlannerSettings, RobotSettings
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.scene import Material, Scene

JACKAL = RobotSettings(robot=str(Path(__file__).with_name("jackal.yaml")), max_speed=2.0)
GOAL_RADIUS, TIME_LIMIT, STARTED = 1.0, 100.0, 0.1
CYLINDER_HEIGHT, CELL, SURROUND = 0.5, 0.025, 6.0


class World(NamedTuple):
    number: int
    cylinders: Array
    radius: float
    start: Pose
    goal: Array
    optimal_length: float


def read_worlds(path: Path) -> list[World]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            fields = np.split(arrays["cylinder_xy"], arrays["cylinder_offsets"][1:-1])
            shared = (
                float(arrays["cylinder_radius"]),
                Pose(*arrays["start_pose"]),
                arrays["goal_xy"],
            )
            rows = zip(arrays["world_id"], fields, arrays["optimal_path_length"], strict=True)
            return [World(int(number), field, *shared, length) for number, field, length in rows]
    except (BadZipFile, EOFError, KeyError, OSError, TypeError, ValueError) as error:
        raise Refusal(f"{path}: is not a file of BARN's worlds: {error}") from error


def scene_of(world: World) -> tuple[Scene, Episode]:
    """The room's own walls lie beyond the camera's range."""
    points = np.vstack([world.cylinders, world.goal])
    corner = points.min(axis=0) - SURROUND
    length, width = points.max(axis=0) + SURROUND - corner
    scene = Scene.room(f"world {world.number}", length, width, CELL)
    for x, y in world.cylinders - corner:
        rows, columns = scene.cells_in(Pose(x, y), 2 * world.radius, 2 * world.radius)
        inside = np.linalg.norm(scene.centres(rows, columns) - (x, y), axis=-1) <= world.radius
        cells = rows[inside], columns[inside]
        scene.bottom[cells], scene.top[cells], scene.material[cells] = (
            0,
            CYLINDER_HEIGHT,
            Material.BOX,
        )
    x, y = world.start.xy - corner
    return scene, Episode(Pose(x, y, world.start.yaw), world.goal - corner, world.optimal_length)


def score(seconds: float, optimal_length: float) -> float:
    """Of a success; at most 0.5."""
    optimal = optimal_length / 2
    return optimal / min(max(seconds, 2 * optimal), 8 * optimal)


def run(settings: PlannerSettings, world: World) -> dict[str, Any]:
    scene, episode = scene_of(world)
    stack = Stack(JACKAL.load(), policy_for(settings), settings, seed=world.number)
    outcome, started_at, seconds = "", None, 0.0
    for state in drive(BuiltinSimulator(), stack, scene, episode):
        if started_at is None and math.dist(state.pose.xy, episode.start.xy) > STARTED:
            started_at = state.odometry.stamp
        seconds = 0.0 if started_at is None else state.odometry.stamp - started_at
        if state.touching:
            outcome = "collision"
        elif seconds >= TIME_LIMIT:
            outcome = "out of time"
        elif math.dist(state.pose.xy, episode.goal) <= GOAL_RADIUS:
            outcome = "success"
        if outcome:
            break
    points = score(seconds, world.optimal_length) * (outcome == "success")
    outcome = outcome or stack.statuses[-1].reason
    return {"world": world.number, "outcome": outcome, "seconds": seconds, "score": points}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", type=Path)
    parser.add_argument("--json", type=Path, required=True)
    parser.add_argument("--policy", default="compact")
    parser.add_argument("--every", type=int, default=1, help="run only every nth world")
    options = parser.parse_args()
    check_writable(options.json)
    worlds = read_worlds(options.worlds)[:: options.every]
    settings = PlannerSettings(policy=options.policy)
    policy_for(settings)
    results = list(map_on_cores(partial(run, settings), worlds, "world"))
    outcomes, scores = [one["outcome"] for one in results], [one["score"] for one in results]
    report = {
        "episodes": len(results),
        "success_rate": outcomes.count("success") / len(results),
        "collision_rate": outcomes.count("collision") / len(results),
        "score": float(np.mean(scores)),
        "success_interval_95": wilson_interval(outcomes.count("success"), len(results)),
        "score_margin_95": float(1.96 * np.std(scores) / math.sqrt(len(results))),
    }
    write_json(options.json, report | {"policy": options.policy, "results": results})
    print(report)


if __name__ == "__main__":
    try:
        main()
    except Refusal as refusal:
        print(f"barn: {refusal}", file=sys.stderr)
        sys.exit(REFUSED)
