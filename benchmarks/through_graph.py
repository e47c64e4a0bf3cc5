"""The first generated episodes through the real graph, in real time: those of `xnavdp eval`."""

import argparse
import json
import math
from dataclasses import asdict
from itertools import pairwise

from tqdm import trange

from xnavdp.evaluation.evaluate import Evaluation
from xnavdp.evaluation.scoring import ARRIVAL_DISTANCE, TIME_LIMIT, Result, summarise
from xnavdp.planning.goals import Outcome
from xnavdp.ros import messages
from xnavdp.ros.demo import ready_graph
from xnavdp.ros.protocol import MAP
from xnavdp.settings import RobotSettings


def through_graph(evaluation: Evaluation, index: int) -> Result:
    scene, episode = evaluation.episode(RobotSettings(robot=evaluation.robot).load(), index)
    with ready_graph(evaluation.robot, scene="generated", seed=index) as (client, processes):
        run = client.run
        del run.trail[:-1], run.stamps[:-1]
        client.goals.publish(messages.goal_message(messages.header(0, MAP), *episode.goal))
        client.wait(run.is_over, 10 * TIME_LIMIT, processes)
    arrived = run.status is not None and run.status.outcome is Outcome.ARRIVED
    return Result(
        scene.name,
        success=arrived and math.dist(run.trail[-1][:2], episode.goal) <= ARRIVAL_DISTANCE,
        contact=run.contacts > 0,
        reason=run.status.reason if run.status else "",
        seconds=run.stamps[-1] - run.stamps[0],
        travelled=sum(math.dist(a[:2], b[:2]) for a, b in pairwise(run.trail)),
        shortest=episode.shortest,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=30)
    evaluation = Evaluation(episodes=parser.parse_args().episodes)
    results = [through_graph(evaluation, index) for index in trange(evaluation.episodes)]
    print(json.dumps({**summarise(results), "results": list(map(asdict, results))}))
