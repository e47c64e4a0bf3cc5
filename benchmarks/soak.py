"""Back-to-back goals through the whole graph, in real time: memory, and the commands' rhythm."""

import argparse
import json
import time
from collections import Counter

import numpy as np
import psutil
from geometry_msgs.msg import TwistStamped

from xnavdp.planning.goals import Outcome
from xnavdp.robots.description import load_robot
from xnavdp.ros import messages
from xnavdp.ros.demo import Client, ready_graph
from xnavdp.ros.processes import Processes
from xnavdp.ros.protocol import BASE
from xnavdp.sim.generator import demo_scene

WARM_UP = 120.0  # seconds, after which memory should not grow


def pursue(client: Client, processes: Processes, goal: np.ndarray) -> str:
    """The goal is given from the true pose, as by someone who points at it."""
    run, before = client.run, client.run.status
    del run.trail[:-1], run.stamps[:-1], run.plans[:]
    client.goals.publish(
        messages.goal_message(messages.header(0, BASE), *run.trail[-1].to_local(goal))
    )

    def outcome() -> Outcome:
        return run.status.outcome if run.status and run.status is not before else Outcome.ACTIVE

    client.wait(lambda: outcome() is not Outcome.ACTIVE, 300, processes)
    return outcome().value


def soak(minutes: float) -> dict[str, object]:
    scene, rng = demo_scene(), np.random.default_rng(0)
    places = scene.centres(*np.nonzero(scene.clearance(load_robot("dingo").height) > 0.65))
    arrivals: list[float] = []
    outcomes: Counter[str] = Counter()
    sizes: list[tuple[float, dict[str, float]]] = []
    with ready_graph("dingo") as (client, processes):
        client.create_subscription(
            TwistStamped, "cmd_vel", lambda _: arrivals.append(time.monotonic()), 10
        )
        meters = {name: psutil.Process(process.pid) for name, process in processes.items()}
        began = time.monotonic()
        while (elapsed := time.monotonic() - began) < 60 * minutes:
            sizes.append(
                (elapsed, {name: one.memory_info().rss / 1e6 for name, one in meters.items()})
            )
            outcomes[pursue(client, processes, rng.choice(places))] += 1
    gaps = np.diff(arrivals) * 1000
    warm = next((size for elapsed, size in sizes if elapsed > WARM_UP), sizes[0][1])
    return {
        "minutes": minutes,
        "outcomes": outcomes,
        "contacts": client.run.contacts,
        "commands": len(arrivals),
        "share_within_60_ms": float((gaps <= 60).mean()),
        "gap_ms_50_99": np.percentile(gaps, [50, 99]).tolist(),
        "silences": int((gaps > 500).sum()),
        "memory_mb": {name: [warm[name], sizes[-1][1][name]] for name in meters},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    print(json.dumps(soak(parser.parse_args().minutes), indent=2))
