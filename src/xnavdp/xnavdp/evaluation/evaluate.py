"""`xnavdp eval`: many lock-step episodes, on every core, as one report."""

from dataclasses import asdict, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from pydantic import Field
from tqdm import tqdm

from xnavdp.errors import Refusal
from xnavdp.evaluation import lockstep, scoring
from xnavdp.evaluation.baseline import BASELINE, RouteFollower
from xnavdp.evaluation.episodes import Episode, NoEpisode
from xnavdp.evaluation.pairs import read_pairs
from xnavdp.evaluation.picture import draw_run, save_picture
from xnavdp.evaluation.suite import GENERATED, episode_of, listed_episode
from xnavdp.parallel import map_on_cores
from xnavdp.policy.interface import Policy
from xnavdp.policy.loading import load_policy
from xnavdp.robots.description import Robot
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
from xnavdp.sim.scene import Scene

REPORT_VERSION = 1


class Evaluation(BackendSettings):
    robot: str = "dingo"
    scene: str | tuple[str, ...] = GENERATED  # several share the episodes equally
    episodes: int = Field(300, ge=1, le=100_000)
    pairs: Path | None = None  # a start-goal file, whose rows are then the episodes
    seed: int = Field(0, ge=0)
    split: Split = Split.REPORT
    planner: PlannerSettings = PlannerSettings()
    tracker: TrackerSettings = TrackerSettings()
    pictures: Path | None = None  # the folder in which each unclean episode is drawn

    @property
    def scenes(self) -> tuple[str, ...]:
        return (self.scene,) if isinstance(self.scene, str) else self.scene

    def episode(self, robot: Robot, index: int) -> tuple[Scene, Episode]:
        source = self.scenes[index * len(self.scenes) // self.episodes]
        if self.pairs is None:
            return episode_of(source, robot, self.split, self.seed, index)
        try:
            return listed_episode(source, robot, _pairs(self.pairs)[index].tolist())
        except NoEpisode as cause:
            raise Refusal(f"{self.pairs}: pair {index + 1}: {cause}") from cause


_pairs = lru_cache(maxsize=1)(read_pairs)


@lru_cache(maxsize=1)
def policy_for(settings: PlannerSettings) -> Policy:
    if settings.policy == BASELINE:
        return RouteFollower()
    return load_policy(settings.policy, settings, threads=None)


def _simulator(settings: BackendSettings) -> Simulator:
    return make_simulator(settings.backend, settings.locomotion)


def evaluate(evaluation: Evaluation) -> dict[str, Any]:
    evaluation = _checked(evaluation)
    run, jobs = partial(run_numbered, evaluation), range(evaluation.episodes)
    if policy_for(evaluation.planner).sees_pictures:
        # The full network fills all cores by itself, and a copy on each would not fit in memory.
        return report(evaluation, list(map(run, tqdm(jobs, unit="episode"))))
    return report(evaluation, list(map_on_cores(run, jobs, "episode")))


def _checked(evaluation: Evaluation) -> Evaluation:
    """Anything wrong is refused here, before the workers start."""
    robot, scenes = RobotSettings(robot=evaluation.robot).load(), evaluation.scenes
    lockstep.Stack(robot, policy_for(evaluation.planner), evaluation.planner)
    firsts = [-(-index * evaluation.episodes // len(scenes)) for index in range(len(scenes))]
    if evaluation.pairs:
        if len(scenes) > 1 or GENERATED in scenes:
            raise Refusal("episodes: a start-goal file needs one map as its --scene")
        _pairs.cache_clear()
        firsts = list(range(len(_pairs(evaluation.pairs))))
        evaluation = evaluation.model_copy(update={"episodes": len(firsts)})
    elif evaluation.episodes < len(scenes):
        raise Refusal(f"episodes: {evaluation.episodes} are too few for {len(scenes)} scenes")
    for index in firsts:
        scene, episode = evaluation.episode(robot, index)
    _simulator(evaluation).reset(0, Spawn(robot, scene, episode.start, 0))
    return evaluation


def run_numbered(evaluation: Evaluation, index: int) -> scoring.Result:
    robot = RobotSettings(robot=evaluation.robot).load()
    scene, episode = evaluation.episode(robot, index)
    policy = policy_for(evaluation.planner)
    seed = evaluation.seed * 1_000_000 + index
    stack = lockstep.Stack(robot, policy, evaluation.planner, evaluation.tracker, seed)
    result, trail = lockstep.run_episode(_simulator(evaluation), stack, scene, episode)
    if evaluation.pictures is None or (result.success and not result.contact):
        return result
    caption = f"episode {index}: {result.reason}{', after contact' * result.contact}"
    path = evaluation.pictures / f"{index:05}.png"
    save_picture(draw_run(scene, robot.footprint, trail, episode.goal, caption), path)
    return replace(result, picture=str(path))


def report(evaluation: Evaluation, results: list[scoring.Result]) -> dict[str, Any]:
    scenes = sorted({result.scene for result in results})
    policy = policy_for(evaluation.planner)
    return {
        "version": REPORT_VERSION,
        **scoring.summarise(results),
        "settings": {
            **evaluation.model_dump(mode="json", exclude={"pictures"}),
            "split": evaluation.split.name.lower(),
            "suite_version": SUITE_VERSION,
            "policy": evaluation.planner.policy,
            "guard": evaluation.tracker.guard,
            "route": evaluation.planner.route,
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
