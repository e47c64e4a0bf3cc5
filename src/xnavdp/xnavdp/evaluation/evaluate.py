"""`xnavdp eval`: many lock-step episodes, on every core, as one report."""

from dataclasses import asdict
from functools import lru_cache, partial
from typing import Any

from pydantic import Field
from tqdm import tqdm

from xnavdp.evaluation import lockstep, scoring
from xnavdp.evaluation.suite import GENERATED, episode_of
from xnavdp.parallel import map_on_cores
from xnavdp.policy.interface import Policy
from xnavdp.policy.loading import load_policy
from xnavdp.settings import (
    DEFAULT_MAX_SPEED,
    BackendSettings,
    PlannerSettings,
    RobotSettings,
    TrackerSettings,
)
from xnavdp.sim.backends import make_simulator
from xnavdp.sim.generator import SUITE_VERSION, Split
from xnavdp.sim.interface import Simulator, Spawn

REPORT_VERSION = 1


class Evaluation(BackendSettings):
    robot: str = "dingo"
    scene: str = GENERATED
    episodes: int = Field(300, ge=1, le=100_000)
    seed: int = Field(0, ge=0)
    split: Split = Split.REPORT
    planner: PlannerSettings = PlannerSettings()
    tracker: TrackerSettings = TrackerSettings()


@lru_cache(maxsize=1)
def _policy(settings: PlannerSettings) -> Policy:
    return load_policy(settings.policy, settings, threads=None)


def _simulator(settings: BackendSettings) -> Simulator:
    return make_simulator(settings.backend, settings.locomotion)


def evaluate(evaluation: Evaluation) -> dict[str, Any]:
    # Anything wrong is refused here, before the workers start.
    robot = RobotSettings(robot=evaluation.robot).load()
    policy = _policy(evaluation.planner)
    lockstep.Stack(robot, policy, evaluation.planner)
    scene, episode = episode_of(evaluation.scene, robot, evaluation.split, evaluation.seed, 0)
    _simulator(evaluation).reset(0, Spawn(robot, scene, episode.start, 0))

    run, jobs = partial(run_numbered, evaluation), range(evaluation.episodes)
    if policy.sees_pictures:
        # The full network fills all cores by itself, and a copy on each would not fit in memory.
        return report(evaluation, list(map(run, tqdm(jobs, unit="episode"))))
    return report(evaluation, list(map_on_cores(run, jobs, "episode")))


def run_numbered(
    evaluation: Evaluation, index: int, policy: Policy | None = None
) -> scoring.Result:
    """One episode. `policy` stands in for the one that the settings name."""
    robot = RobotSettings(robot=evaluation.robot).load()
    scene, episode = episode_of(evaluation.scene, robot, evaluation.split, evaluation.seed, index)
    policy = policy or _policy(evaluation.planner)
    seed = evaluation.seed * 1_000_000 + index
    stack = lockstep.Stack(robot, policy, evaluation.planner, evaluation.tracker, seed)
    return lockstep.run_episode(_simulator(evaluation), stack, scene, episode)[0]


def report(evaluation: Evaluation, results: list[scoring.Result]) -> dict[str, Any]:
    scenes = sorted({result.scene for result in results})
    policy = _policy(evaluation.planner)
    return {
        "version": REPORT_VERSION,
        **scoring.summarise(results),
        "settings": {
            **evaluation.model_dump(mode="json"),
            "split": evaluation.split.name.lower(),
            "suite_version": SUITE_VERSION,
            "policy": evaluation.planner.policy,
            "guard": evaluation.tracker.guard,
            "route": False,
            "max_speed": DEFAULT_MAX_SPEED,
            "camera_rate": lockstep.CAMERA_RATE,
            "image_width": lockstep.image_width(policy),
            "planning_delay": policy.planning_delay,
            "time_limit": scoring.TIME_LIMIT,
        },
        "by_scene": {
            scene: scoring.summarise([result for result in results if result.scene == scene])
            for scene in scenes
        },
        "results": [asdict(result) for result in results],
    }
