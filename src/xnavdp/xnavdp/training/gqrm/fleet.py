"""Many robots behind one simulator, each following one plan per round."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from xnavdp.geometry import STILL, Array
from xnavdp.perception.memory import LocalMemory
from xnavdp.perception.pictures import History, Picture, extended
from xnavdp.planning.situation import Situation
from xnavdp.sim.interface import Frame, Simulator, Spawn
from xnavdp.training.gqrm.courses import Course
from xnavdp.training.gqrm.follower import PERIOD, follow
from xnavdp.training.gqrm.recipe import Collection, Rewards
from xnavdp.training.gqrm.rewards import Referee

PLAIN_EPISODES = 3  # one in this many is driven without exploring


class Outcomes(NamedTuple):
    rewards: Array
    final: Array
    cut_short: Array
    figures: dict[str, list[float]]


class _Runner:
    """One robot in one episode, with the deployed memory."""

    def __init__(
        self, simulator: Simulator, slot: int, course: Course, rules: Rewards, explores: bool
    ) -> None:
        episode = course.episode
        self.robot, self.explores = course.robot, explores
        self.state = simulator.reset(
            slot, Spawn(self.robot, course.scene, episode.start, course.seed)
        )
        self._goal = self.state.odometry.pose.to_world(episode.start.to_local(episode.goal))
        self._memory, self._mount = LocalMemory(self.robot), self.robot.camera.mount
        self._history: History = ()
        self.referee = Referee(course, self._goal, rules)

    def see(self, frame: Frame) -> None:
        odometry = self.state.odometry
        self._grid = self._memory.update(frame.depth, frame.intrinsics, self._mount, odometry)
        if frame.color is not None:
            picture = Picture.of(odometry.stamp, odometry.pose, frame.color, frame.depth)
            self._history = extended(self._history, picture)

    def situation(self) -> Situation:
        pose, velocity = self.state.odometry.pose, self.state.odometry.velocity
        goal = pose.to_local(self._goal)
        return Situation(self.robot, self._grid, pose, velocity, goal, self._history)


class Fleet:
    def __init__(
        self,
        simulator: Simulator,
        courses: Iterator[Course],
        size: int,
        settings: Collection,
        rules: Rewards,
        pictures: bool = False,
    ) -> None:
        self._simulator, self._courses = simulator, courses
        self._settings, self._rules, self._pictures = settings, rules, pictures
        self.episodes = 0
        self._runners = [self._start(slot) for slot in range(size)]
        self._look()

    @property
    def explores(self) -> list[bool]:
        return [runner.explores for runner in self._runners]

    def play(self, choose: Callable[[list[Situation]], Array]) -> Outcomes:
        """One round. `choose` gives each robot a path [25, 2]; ended episodes are replaced."""
        runners, situations = self._runners, [runner.situation() for runner in self._runners]
        plans = []
        for runner, situation, path in zip(runners, situations, choose(situations), strict=True):
            plans.append(situation.plan_along(path))
            runner.referee.begin(runner.state, path)
        del situations

        ticks_per_frame = round(self._settings.frame_seconds / PERIOD)
        for tick in range(round(self._settings.plan_seconds / PERIOD)):
            if tick and tick % ticks_per_frame == 0:
                self._look()
            commands = [
                STILL if runner.referee.ended else follow(plan, runner.state.odometry, runner.robot)
                for runner, plan in zip(runners, plans, strict=True)
            ]
            for runner, state in zip(runners, self._simulator.step(commands, PERIOD), strict=True):
                if not runner.referee.ended:
                    runner.state = state
                    runner.referee.watch(state, PERIOD)

        outcomes = self._settle()
        self._look()
        return outcomes

    def _settle(self) -> Outcomes:
        size, figures = len(self._runners), defaultdict(list)
        rewards, (final, ended) = np.zeros(size, np.float32), np.zeros((2, size), bool)
        for slot, runner in enumerate(self._runners):
            referee = runner.referee
            for name, value in referee.finish(runner.state).items():
                rewards[slot] += value
                figures[f"reward/{name}"].append(value)
            if not referee.ended:
                continue
            ended[slot] = True
            final[slot] = referee.arrived or referee.fell or self._rules.giving_up_is_final
            if not runner.explores:
                figures["episodes/success"].append(referee.arrived)
                figures["episodes/contact"].append(referee.touched)
            self._runners[slot] = self._start(slot)
        return Outcomes(rewards, final, ended & ~final, figures)

    def _start(self, slot: int) -> _Runner:
        self.episodes += 1
        explores = self.episodes % PLAIN_EPISODES != 1
        return _Runner(self._simulator, slot, next(self._courses), self._rules, explores)

    def _look(self) -> None:
        frames = self._simulator.render(self._settings.image_width, self._pictures)
        for runner, frame in zip(self._runners, frames, strict=True):
            if not runner.referee.ended:
                runner.see(frame)
