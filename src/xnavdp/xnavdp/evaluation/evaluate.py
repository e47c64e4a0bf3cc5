"""`xnavdp eval`: many lock-step episodes, on every core, as one report."""

from dataclasses import asdict, replace
from functools import lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from tqdm import tqdm

from xnavdp.errors import Refusal
from xnavdp.evaluation import lockstep, paper, scoring
from xnavdp.evaluation.baseline import BASELINE, RouteFollower
from xnavdp.evaluation.episodes import Episode, NoEpisode
from xnavdp.evaluation.pairs import MAX_ROWS, read_pairs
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
from xnavdp.sim.backends import ISAAC, make_simulator
from xnavdp.sim.generator import SUITE_VERSION, Split
from xnavdp.sim.interface import Spawn
from xnavdp.sim.scene import Scene
from xnavdp.sim.scene_root import is_modelled, pairs_file, scenes_in

REPORT_VERSION = 1


class Evaluation(BackendSettings):
    robot: str = "dingo"
    preset: Literal["default", "paper"] = "default"
    scene: str | tuple[str, ...] = GENERATED  # several share the episodes equally
    episodes: int = Field(300, ge=1, le=MAX_ROWS)
    pairs: Path | None = None  # a start-goal file, whose rows are then the episodes
    seed: int = Field(0, ge=0)
    split: Split = Split.REPORT
    planner: PlannerSettings = PlannerSettings()
    tracker: TrackerSettings = TrackerSettings()
    pictures: Path | None = None  # the folder in which each unclean episode is drawn

    @property
    def scenes(self) -> tuple[str, ...]:
        return (self.scene,) if isinstance(self.scene, str) else self.scene

    @property
    def pair_files(self) -> tuple[Path, ...]:
        """One for each scene, or none if starts and goals are drawn."""
        if self.pairs:
            return (self.pairs,)
        return tuple(map(pairs_file, self.scenes)) if all(map(is_modelled, self.scenes)) else ()

    def body(self) -> Robot:
        robot = RobotSettings(robot=self.robot).load()
        return paper.equipped(robot) if self.preset == "paper" else robot

    def stack(self, seed: int = 0) -> lockstep.Stack:
        policy, as_paper = policy_for(self.planner), self.preset == "paper"
        return lockstep.Stack(self.body(), policy, self.planner, self.tracker, seed, as_paper)

    def episode(self, robot: Robot, index: int) -> tuple[Scene, Episode]:
        if not (files := self.pair_files):
            source = self.scenes[index * len(self.scenes) // self.episodes]
            return episode_of(source, robot, self.split, self.seed, index)
        which, number, pair = _listing(files, self.episodes)[index]
        try:
            return listed_episode(self.scenes[which], robot, pair)
        except NoEpisode as cause:
            raise Refusal(f"{files[which]}: pair {number}: {cause}") from cause


@lru_cache(maxsize=1)
def _listing(files: tuple[Path, ...], most: int) -> list[tuple[int, int, list[float]]]:
    """The first rows of each file in equal shares, as (file, row's number, row), file by file."""
    rows = [
        (which, number, pair)
        for which, file in enumerate(files)
        for number, pair in enumerate(read_pairs(file).tolist(), 1)
    ]
    return sorted(sorted(rows, key=itemgetter(1))[:most])


@lru_cache(maxsize=1)
def policy_for(settings: PlannerSettings) -> Policy:
    if settings.policy == BASELINE:
        return RouteFollower()
    return load_policy(settings.policy, settings, threads=None)


_simulator = lru_cache(maxsize=1)(make_simulator)


def evaluate(evaluation: Evaluation) -> dict[str, Any]:
    evaluation = _completed(evaluation)
    _check(evaluation)
    run, jobs = partial(run_numbered, evaluation), range(evaluation.episodes)
    if policy_for(evaluation.planner).sees_pictures or evaluation.backend == ISAAC:
        # These fill the machine by themselves, and a copy on each core would not fit in memory.
        return report(evaluation, list(map(run, tqdm(jobs, unit="episode"))))
    return report(evaluation, list(map_on_cores(run, jobs, "episode")))


def _completed(asked: Evaluation) -> Evaluation:
    """With what a scene root, start-goal files and the preset imply."""
    scenes = tuple(one for source in asked.scenes for one in scenes_in(source, "eval") or [source])
    if asked.pairs and (len(scenes) > 1 or GENERATED in scenes):
        raise Refusal("episodes: a start-goal file needs one map as its --scene")
    changes: dict[str, Any] = {"scene": scenes if len(scenes) > 1 else scenes[0]}
    if files := asked.model_copy(update=changes).pair_files:
        _listing.cache_clear()
        is_limited = "episodes" in asked.model_fields_set and not asked.pairs
        changes["episodes"] = len(_listing(files, asked.episodes if is_limited else MAX_ROWS))
    if asked.preset == "paper":
        changes["planner"] = asked.planner.model_copy(update={"route": False})
        changes["tracker"] = asked.tracker.model_copy(update={"guard": False})
    return asked.model_copy(update=changes)


def _check(evaluation: Evaluation) -> None:
    """Anything wrong is refused here, before the workers start."""
    robot, count, scenes = evaluation.stack().robot, evaluation.episodes, len(evaluation.scenes)
    if count < scenes:
        raise Refusal(f"episodes: {count} are too few for {scenes} scenes")
    firsts = (-(-index * count // scenes) for index in range(scenes))
    for index in range(count) if evaluation.pair_files else firsts:
        scene, episode = evaluation.episode(robot, index)
    simulator = _simulator(evaluation.backend, evaluation.locomotion)
    simulator.reset(0, Spawn(robot, scene, episode.start, 0))


def run_numbered(evaluation: Evaluation, index: int) -> scoring.Result:
    stack = evaluation.stack(seed=evaluation.seed * 1_000_000 + index)
    robot, simulator = stack.robot, _simulator(evaluation.backend, evaluation.locomotion)
    scene, episode = evaluation.episode(robot, index)
    result, trail = lockstep.run_episode(simulator, stack, scene, episode)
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
            "image_width": evaluation.stack().image_width,
            "planning_delay": policy.planning_delay,
            "time_limit": scoring.TIME_LIMIT,
        },
        "by_scene": {
            scene: scoring.summarise([result for result in results if result.scene == scene])
            for scene in scenes
        },
        "results": [asdict(result) for result in results],
    }
