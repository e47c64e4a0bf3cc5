"""Scores a policy file during training: the deployed stack, at lower rates and with neither aid."""

from xnavdp.evaluation.lockstep import Stack, run_episode
from xnavdp.evaluation.suite import episode_of
from xnavdp.policy.loading import load_policy
from xnavdp.settings import PlannerSettings, RobotSettings, TrackerSettings
from xnavdp.sim.builtin import BuiltinSimulator
from xnavdp.sim.generator import Split
from xnavdp.sim.scene_root import scenes_in
from xnavdp.training.gqrm.courses import RANDOM_BODY
from xnavdp.training.gqrm.ranks import Ranks
from xnavdp.training.gqrm.recipe import Recipe

SCORE = "validation/clean_spl"  # what the best policy is chosen by; less noisy than a count

_PLANNER = PlannerSettings(rate=1.0, any_mount=True, route=False)
_TRACKER = TrackerSettings(rate=10.0, guard=False)
_CAMERA_RATE = 3.0


def score_policy(path: str, recipe: Recipe, ranks: Ranks) -> dict[str, float]:
    """The same episodes every time. On a map they lie in that map; else in unseen scenes."""
    policy, count = load_policy(path, threads=None), recipe.validation.episodes
    names = [name for name in recipe.collection.bodies if name != RANDOM_BODY] or ["dingo"]
    sources = scenes_in(recipe.scene, "train") or [recipe.scene]
    totals = [0.0, 0.0, 0.0]
    # Robot by robot, because a map is prepared anew for each.
    for index in sorted(range(ranks.rank, count, ranks.count), key=lambda i: i % len(names)):
        robot = RobotSettings(robot=names[index % len(names)]).load()
        scene, episode = episode_of(
            sources[index % len(sources)], robot, Split.VALIDATION, 0, index
        )
        stack = Stack(robot, policy, _PLANNER, _TRACKER, index)
        result, _ = run_episode(BuiltinSimulator(), stack, scene, episode, _CAMERA_RATE)
        scores = result.success, result.contact, result.spl * (not result.contact)
        totals = [total + score / count for total, score in zip(totals, scores, strict=True)]
    return dict(
        zip(("validation/success", "validation/contact", SCORE), ranks.sum(totals), strict=True)
    )
