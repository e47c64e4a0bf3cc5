"""Every constant of a post-training run. docs/post-training.md explains the two presets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from xnavdp.files import Model, read_yaml, validate
from xnavdp.policy.locations import LATEST_FILE, is_full, locate_policy
from xnavdp.settings import BackendSettings
from xnavdp.sim.backends import ISAAC

DEFAULT_ROUNDS = 480

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]


class Perturbation(Model):
    """The chance, or the size, of each way of varying a sample."""

    straight: Share = 0.25
    mixing: Share = 0.5  # the largest share of a goal-agnostic sample that is added
    agnostic: Share = 0.15
    flip: Share = 0.25
    stretch: Share = 0.25
    plain: Share = 0.2


class Rewards(Model):
    alive: Weight = 0.05  # per second
    arrival: Weight = 0.5
    collision: Weight = 3.0
    stuck: Weight = 0.2  # per second
    fall: Weight = 2.5
    progress: Weight = 0.1  # per 10 cm
    waste: Weight = 0.3  # per metre that the whole plan would waste, driven or not
    most_impacts: Weight = 1.0  # that one plan is charged for
    repeat_discount: Share = 1.0  # for each further impact at the same place
    shaped_progress: bool = False  # the authors' cases in place of plain distance
    averaged_over: float | None = Field(None, gt=0)  # seconds; scales a plan's sum to a rate
    arrival_distance: float = Field(0.25, gt=0)
    arrival_speed: float = Field(0.08, gt=0)
    giving_up_is_final: bool = False  # whether nothing is expected after a time-out


class Collection(Model):
    robots: int = Field(512, ge=1, le=8192)  # over all ranks
    bodies: tuple[str, ...] = Field(("dingo", "go2", "g1", "random"), min_length=1, max_length=64)
    # For a simulator whose robots all share one scene and body: how long each such stage lasts.
    rounds_per_stage: int | None = Field(None, ge=2)
    plan_seconds: float = Field(2.0, ge=0.5, le=10)
    frame_seconds: float = Field(0.5, ge=0.1, le=3)
    image_width: int = Field(112, ge=32, le=640)
    candidates: int = Field(8, ge=1, le=256)
    greedy: Share = 0.7  # how often an exploring robot takes its best candidate
    memory: int = Field(250, ge=2, le=100_000)  # transitions kept per robot
    warm_up: int = Field(4, ge=2)  # rounds before any update


class Learning(Model):
    updates: int = Field(32, ge=1, le=10_000)  # per round
    critic_batch: int = Field(256, ge=1, le=65_536)  # over all ranks, as is the next
    actor_batch: int = Field(32, ge=1, le=65_536)
    critic_rate: float = Field(1e-3, gt=0)
    actor_rate: float = Field(1e-4, gt=0)
    final_rate_share: Share = 0.2  # both rates fall to this share, over `decay_updates`
    decay_updates: int = Field(12_000, ge=1)
    discount: Share = 0.85
    target_rate: Share = 0.02
    next_candidates: int = Field(3, ge=1, le=256)  # the best of these values the next state
    critic_warm_up: int = Field(1500, ge=0)  # updates before the actor's first
    mirror: bool = True
    group: int = Field(64, ge=2, le=1024)
    samples: int = Field(16, ge=1, le=1024)  # of each branch, that a group is varied from
    keep: int = Field(5, ge=1, le=1024)
    normalisation: Literal["group", "group_mean", "minibatch"] = "group"
    gain: Weight = 2.0
    clip: Weight = 3.0
    cooling: Share = 0.0  # how far the temperature's logarithm falls per update
    rehearsal: Weight = 2.0  # keeps the goal-agnostic branch, which shares the tuned weights


class Validation(Model):
    episodes: int = Field(96, ge=1, le=100_000)
    rounds: int = Field(80, ge=1)  # between validations


class Recipe(Model):
    version: int = Field(1, ge=1, le=1)
    minutes: float | None = Field(None, gt=0)
    rounds: int | None = Field(None, ge=1)  # whichever of the two is reached first ends the run
    policy: str = "compact"
    scene: str = "generated"
    seed: int = Field(0, ge=0, le=2**31)
    embodied: bool = True
    conventions: Literal["deployment", "training"] | None = None  # None keeps the full policy's
    perturbation: Perturbation = Perturbation()
    rewards: Rewards = Rewards()
    collection: Collection = Collection()
    learning: Learning = Learning()
    validation: Validation = Validation()

    @property
    def metre_value(self) -> float:
        """What a metre of progress adds to a plan's reward."""
        seconds = self.collection.plan_seconds
        return 10 * self.rewards.progress * (self.rewards.averaged_over or seconds) / seconds


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "rewards": {
            "alive": 0.025,
            "arrival": 2.0,
            "collision": 0.2,
            "fall": 0.4,
            "progress": 0.075,
            "waste": 0.0,
            "most_impacts": 1000.0,
            "repeat_discount": 0.9,
            "shaped_progress": True,
            "averaged_over": 0.3,
            "arrival_distance": 0.5,
            "arrival_speed": 0.25,
            "giving_up_is_final": True,
        },
        "collection": {
            "bodies": ["dingo", "go2", "g1"],
            "plan_seconds": 3.0,
            "greedy": 0.5,
            "warm_up": 40,
        },
        # The authors' batch is 24 for each 8 robots; their walkers make 8 updates per plan.
        "learning": {
            "updates": 8,
            "critic_batch": 1536,
            "actor_batch": 1536,
            "critic_rate": 2e-5,
            "actor_rate": 2e-5,
            "final_rate_share": 0.5,
            "decay_updates": 10_000,
            "discount": 0.99,
            "target_rate": 0.005,
            "next_candidates": 1,
            "critic_warm_up": 100,
            "mirror": False,
            "samples": 64,
            "normalisation": "group_mean",
            "cooling": 2e-5,
        },
    },
}

# Under either preset: the authors' own rates, and about the share of one of their processes.
FOR_FULL: dict[str, Any] = {
    "collection": {"robots": 8, "bodies": ["dingo", "go2", "g1"], "image_width": 224},
    "learning": {
        "updates": 8,
        "critic_batch": 24,
        "actor_batch": 8,
        "critic_rate": 2e-5,
        "actor_rate": 2e-5,
        "next_candidates": 1,
        "critic_warm_up": 100,
        "mirror": False,
        "rehearsal": 0.0,
    },
    "validation": {"episodes": 12},
}

# Isaac Lab steps copies of one stage, and takes seconds to build another.
FOR_ISAAC: dict[str, Any] = {"collection": {"robots": 32, "rounds_per_stage": 30}}


class Options(BackendSettings):
    """What `xnavdp train` and the trainer node are given. None leaves a value to the recipe."""

    out: Path = Field(Path("runs/train"), description="The run's folder")
    resume: bool = Field(False, description="Continue the run in that folder")
    preset: Literal["default", "paper"] = Field("default", description="Whose constants to use")
    settings: Path | None = Field(None, description="A YAML file of constants")
    policy: str | None = Field(None, description="The policy to start from")
    scene: str | None = Field(None, description="generated, a map's YAML file, or a scene root")
    minutes: float | None = Field(None, description="How long to train")
    rounds: int | None = Field(None, description="How many plans each robot follows")
    seed: int | None = Field(None, description="Picks the scenes and the noise")

    def recipe(self) -> Recipe:
        """An option beats the file of settings, which beats the preset."""
        values, stated = PRESETS[self.preset], {}
        if self.settings:
            from_file = validate(Recipe, read_yaml(self.settings.expanduser()), self.settings)
            stated = from_file.model_dump(exclude_unset=True)
        stated |= self.model_dump(include=set(Recipe.model_fields), exclude_none=True)
        latest = self.out.expanduser() / LATEST_FILE
        # A resumed run's recipe is stored, and its starting file may have gone.
        resumes = self.resume and latest.exists()
        start = latest if resumes else locate_policy(stated.get("policy", Recipe().policy))
        for changes in self._adaptations(is_full(start)):
            values = (_without if resumes else _merged)(values, changes)
        return validate(Recipe, _merged(values, stated), "options")

    def _adaptations(self, full: bool) -> Iterator[dict[str, Any]]:
        if self.backend == ISAAC:
            yield FOR_ISAAC
        if full:
            yield FOR_FULL
        if self.backend == ISAAC:
            bodies = ["dingo", "go2", "g1"] if self.locomotion else ["dingo"]
            yield {"collection": {"bodies": bodies}}


def with_default_budget(recipe: Recipe) -> Recipe:
    """A short run also validates on fewer episodes, or it would do little else."""
    if not recipe.minutes:
        return recipe.model_copy(update={"rounds": recipe.rounds or DEFAULT_ROUNDS})
    if "episodes" in recipe.validation.model_fields_set:
        return recipe
    episodes = min(recipe.validation.episodes, max(round(4 * recipe.minutes), 3))
    validation = recipe.validation.model_copy(update={"episodes": episodes})
    return recipe.model_copy(update={"validation": validation})


def _without(base: dict[str, Any], groups: dict[str, Any]) -> dict[str, Any]:
    return {
        name: {key: value for key, value in group.items() if key not in groups.get(name, {})}
        for name, group in base.items()
    }


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    groups = {k: base.get(k, {}) | v for k, v in over.items() if isinstance(v, dict)}
    return base | over | groups
