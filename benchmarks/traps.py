"""Hand-built traps, before and after post-training, with no guard. Draws the first try of each."""

import argparse
import json
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from PIL import Image

from xnavdp.evaluation.episodes import EpisodeSampler
from xnavdp.evaluation.lockstep import Stack, run_episode
from xnavdp.evaluation.picture import draw_paths
from xnavdp.evaluation.scoring import Result, summarise
from xnavdp.geometry import Pose
from xnavdp.parallel import map_on_cores
from xnavdp.policy.loading import load_policy
from xnavdp.settings import PlannerSettings, RobotSettings, TrackerSettings
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.scene import Material, Scene

ROBOTS = {"dingo": (24, 96, 200), "go2": (215, 95, 10), "g1": (140, 50, 170)}
GOAL = np.array([11.0, 6.0])

Point = tuple[float, float]


def walls(scene: Scene, *corners: Point) -> None:
    for (x0, y0), (x1, y1) in pairwise(corners):
        scene.add_slab(Pose((x0 + x1) / 2, (y0 + y1) / 2), abs(x1 - x0) + 0.1, abs(y1 - y0) + 0.1)


def dead_end(scene: Scene) -> Point:
    """Nose against the end of a corridor 1.3 m wide."""
    walls(scene, (4, 6.7), (8, 6.7), (8, 5.3), (4, 5.3))
    return 7.2, 6


def inside_a_u(scene: Scene) -> Point:
    walls(scene, (4, 8), (8, 8), (8, 4), (4, 4))
    return 6.5, 6


def before_a_deep_u(scene: Scene) -> Point:
    """Its end is out of the camera's range."""
    walls(scene, (3, 7.5), (9.5, 7.5), (9.5, 4.5), (3, 4.5))
    return 1.5, 6


def long_wall(scene: Scene) -> Point:
    walls(scene, (7, 0), (7, 10.5))
    return 4, 5


def narrow_gap(scene: Scene) -> Point:
    """0.6 m, which leaves only the Go2 its 8 cm on each side."""
    walls(scene, (7, 0), (7, 5.65))
    walls(scene, (7, 6.35), (7, 9.5))
    return 4, 6


def low_table(scene: Scene) -> Point:
    """0.8 m of headroom, which the G1 lacks."""
    walls(scene, (7, 0), (7, 5.2))
    walls(scene, (7, 6.8), (7, 9.5))
    scene.add_slab(Pose(7, 6), 0.9, 1.5, 0.86, 0.8, Material.FURNITURE)
    return 4, 6


TRAPS = [dead_end, inside_a_u, before_a_deep_u, long_wall, narrow_gap, low_table]
Trap = Callable[[Scene], Point]
_policy = lru_cache(load_policy)


def built(trap: Trap) -> tuple[Scene, Point]:
    scene = Scene.room(trap.__name__.replace("_", " "), 13.0, 12.0)
    return scene, trap(scene)


def attempt(job: tuple[str, Trap, str, int]) -> tuple[Result, list[Pose]]:
    policy, trap, name, seed = job
    robot, (scene, place) = RobotSettings(robot=name).load(), built(trap)
    start = Pose(*np.random.default_rng(seed).uniform(-1, 1, 3) * (0.05, 0.1, 0.3) + (*place, 0))
    stack = Stack(
        robot, _policy(policy), PlannerSettings(route=False), TrackerSettings(guard=False), seed
    )
    episode = EpisodeSampler(scene, robot).between(start, GOAL)
    return run_episode(BuiltinSimulator(), stack, scene, episode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policies", nargs="+", default=["compact-imitation", "compact"])
    parser.add_argument("--tries", type=int, default=3, help="per robot and trap")
    parser.add_argument("--picture", type=Path, default=Path("traps.png"))
    options = parser.parse_args()
    jobs = list(product(options.policies, TRAPS, ROBOTS, range(options.tries)))
    runs = dict(zip(jobs, map_on_cores(attempt, jobs, "episode"), strict=True))

    tiles = []
    for trap, policy in product(TRAPS, options.policies):
        results = [result for job, (result, _) in runs.items() if job[:2] == (policy, trap)]
        print(json.dumps({"trap": trap.__name__, "policy": policy, **summarise(results)}))
        trails = {colour: runs[policy, trap, name, 0][1] for name, colour in ROBOTS.items()}
        scene, _ = built(trap)
        tiles.append(np.asarray(draw_paths(scene, trails, GOAL, f"{scene.name}: {policy}")))
    rows = np.array_split(np.stack(tiles), len(TRAPS) // 2)
    Image.fromarray(np.vstack([np.hstack(list(row)) for row in rows])).save(options.picture)


if __name__ == "__main__":
    main()
