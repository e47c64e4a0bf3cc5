"""`xnavdp train`: a trainer, its folder, and when to validate and stop."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from xnavdp.errors import Refusal
from xnavdp.files import read_yaml, validate, write_atomically, write_json
from xnavdp.policy.full.checkpoint import read_checkpoint, write_checkpoint
from xnavdp.policy.locations import LATEST_FILE, POLICY_FILE, is_torch_file, locate_policy
from xnavdp.sim.generator import Split
from xnavdp.sim.interface import Simulator
from xnavdp.training import folders
from xnavdp.training.gqrm.courses import Courses
from xnavdp.training.gqrm.learner import NotFinite
from xnavdp.training.gqrm.loading import load_agent
from xnavdp.training.gqrm.ranks import Ranks, joined
from xnavdp.training.gqrm.recipe import Options, Recipe, with_default_budget
from xnavdp.training.gqrm.trainer import Progress, Trainer
from xnavdp.training.gqrm.validation import SCORE, score_policy

RECIPE_FILE = "train.json"

_BUDGET = ("minutes", "rounds")


def train(
    options: Options, simulator: Simulator, report: Callable[[Progress], None] = lambda _: None
) -> Progress:
    """A resumed run may be given more minutes or rounds, and no other change."""
    out, asked = options.out.expanduser(), options.recipe()
    resume = options.resume and not folders.is_blank(out)
    with joined() as ranks, ExitStack() as held:
        recipe = _stored_recipe(out, asked) if resume else with_default_budget(asked)
        # All that can be refused is, before the folder is made.
        courses = Courses(recipe.scene, recipe.collection.bodies, Split.TRAINING, recipe.seed)
        next(courses.starting_at(0))
        began = resume and (out / folders.CHECKPOINT).exists()
        torch.manual_seed(recipe.seed)
        agent = load_agent(str(out / LATEST_FILE) if began else recipe.policy, recipe, ranks.device)
        if ranks.leads:
            held.enter_context(folders.claimed(out, resume))
        run = _Run(out, recipe, Trainer(agent, recipe, ranks), ranks)
        if began:
            run.restore()
        run.set_budget(asked if resume else recipe)
        try:
            return run.go(simulator, courses, report)
        except NotFinite as error:
            raise Refusal(f"{error}; {out} keeps the last good checkpoint") from error


def _stored_recipe(out: Path, asked: Recipe) -> Recipe:
    path = out / RECIPE_FILE
    stored = validate(Recipe, read_yaml(path), path)
    given = asked.model_dump(exclude_unset=True, exclude=set(_BUDGET))
    folders.check_unchanged(given, stored.model_dump(), f"{path}: ")
    return stored


class _Run:
    def __init__(self, out: Path, recipe: Recipe, trainer: Trainer, ranks: Ranks) -> None:
        self._out, self._recipe, self._trainer, self._ranks = out, recipe, trainer, ranks
        self._replay_folder = out / "replay" / f"rank-{ranks.rank}-of-{ranks.count}"

    def restore(self) -> None:
        trainer = self._trainer
        trainer.restore(folders.load_tensors(self._out / folders.CHECKPOINT))
        rounds = trainer.progress.rounds
        for number in range(max(rounds - self._recipe.collection.memory, 0) + 1, rounds + 1):
            if self._round_file(number).exists():
                trainer.replay.add(folders.load_tensors(self._round_file(number)))
            else:
                trainer.replay.break_off()
        # The checkpoint is written first, so the best policy's file may be one step behind it.
        if self._ranks.leads and trainer.progress.best_round == rounds > 0:
            self._publish(POLICY_FILE)

    def set_budget(self, asked: Recipe) -> None:
        """What is asked for counts from where the run stands."""
        progress = self._trainer.progress
        if asked.minutes or asked.rounds:
            minutes = asked.minutes and asked.minutes + progress.seconds / 60
            rounds = asked.rounds and asked.rounds + progress.rounds
            self._recipe = self._recipe.model_copy(update={"minutes": minutes, "rounds": rounds})
        if self._ranks.leads:
            write_json(self._out / RECIPE_FILE, self._recipe.model_dump())

    def go(
        self, simulator: Simulator, courses: Courses, report: Callable[[Progress], None]
    ) -> Progress:
        trainer, progress = self._trainer, self._trainer.progress
        self._began = monotonic() - progress.seconds
        with ExitStack() as held:
            bar = held.enter_context(_progress_bar(self._share_done(), self._ranks.leads))
            self._curves = None
            if self._ranks.leads:
                curves = SummaryWriter(self._out / "curves", purge_step=progress.transitions + 1)
                self._curves = held.enter_context(curves)
            if self._share_done() < 1:
                trainer.deploy(simulator, courses)
            if progress.validated_round < 0:
                self._validate_start()
            while self._share_done() < 1:
                self._round()
                bar.set_postfix(
                    transitions=progress.transitions, best=progress.best_score, refresh=False
                )
                bar.update(min(self._share_done(), 1) - bar.n)
                report(progress)
                if trainer.needs_new_stage and self._share_done() < 1:
                    trainer.deploy(simulator, courses)
            if progress.validated_round < progress.rounds:
                self._validate()
        if self._ranks.leads:
            print(progress.summary(self._out), flush=True)
        return progress

    def _round(self) -> None:
        trainer = self._trainer
        columns, figures = trainer.play()
        self._plot(figures | trainer.learn())
        number = trainer.progress.rounds
        folders.save_tensors(self._round_file(number), columns)
        self._checkpoint()
        self._round_file(number - self._recipe.collection.memory).unlink(missing_ok=True)
        if number % self._recipe.validation.rounds == 0:
            self._validate()

    def _validate_start(self) -> None:
        """The starting policy is the best until another beats it."""
        start, progress = locate_policy(self._recipe.policy), self._trainer.progress
        if self._ranks.leads and is_torch_file(start):
            write_checkpoint(read_checkpoint(start), self._out / POLICY_FILE)
        elif self._ranks.leads:
            write_atomically(self._out / POLICY_FILE, start.read_bytes())
        figures = score_policy(str(start), self._recipe, self._ranks)
        progress.validated_round, progress.best_score = 0, figures[SCORE]
        self._plot(figures)
        self._checkpoint()

    def _validate(self) -> None:
        progress = self._trainer.progress
        figures = score_policy(str(self._out / LATEST_FILE), self._recipe, self._ranks)
        progress.validated_round = progress.rounds
        if figures[SCORE] > progress.best_score:
            progress.best_round, progress.best_score = progress.rounds, figures[SCORE]
        self._plot(figures)
        self._checkpoint()
        if self._ranks.leads and progress.best_round == progress.rounds:
            self._publish(POLICY_FILE)

    def _checkpoint(self) -> None:
        progress, leads = self._trainer.progress, self._ranks.leads
        progress.seconds = monotonic() - self._began
        if leads:
            self._publish(LATEST_FILE)
            folders.save_tensors(self._out / folders.CHECKPOINT, self._trainer.state())
        # The leader's clock counts for all, and the others may now read its files.
        (progress.seconds,) = self._ranks.sum([progress.seconds * leads])

    def _publish(self, name: str) -> None:
        progress = self._trainer.progress
        made: dict[str, Any] = {"method": "gqrm", **self._recipe.model_dump(exclude={"version"})}
        made |= {"rounds": progress.rounds, "transitions": progress.transitions}
        self._trainer.agent.save(self._out / name, made)

    def _share_done(self) -> float:
        recipe, progress = self._recipe, self._trainer.progress
        by_time = progress.seconds / 60 / recipe.minutes if recipe.minutes else 0.0
        return max(by_time, progress.rounds / recipe.rounds if recipe.rounds else 0.0)

    def _plot(self, figures: dict[str, float]) -> None:
        if self._curves:
            for name, value in figures.items():
                self._curves.add_scalar(name, value, self._trainer.progress.transitions)
            self._curves.flush()

    def _round_file(self, number: int) -> Path:
        return self._replay_folder / f"{number}.pt"


def _progress_bar(done: float, shown: bool) -> tqdm:
    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    return tqdm(total=1, initial=min(done, 1), bar_format=layout, disable=not shown, mininterval=1)
