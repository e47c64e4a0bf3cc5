"""Loads the policy and listens, on loopback only."""

import logging
import signal
import socket
import sys
from collections.abc import Callable
from functools import partial
from threading import Timer
from typing import TYPE_CHECKING, cast

import numpy as np
from pydantic import Field
from waitress.server import create_server

from xnavdp.errors import Refusal
from xnavdp.perception.pipeline import Perception
from xnavdp.planning.planner import Planner
from xnavdp.policy.loading import load_policy
from xnavdp.serving.app import make_app
from xnavdp.serving.pilots import CompactPilot, FullPilot, Pilot
from xnavdp.serving.protocol import MAX_REQUEST_BYTES, STEP_ROUTES, Reset
from xnavdp.settings import FullSettings, PlannerSettings, RobotSettings

if TYPE_CHECKING:
    from xnavdp.policy.full.policy import FullPolicy


class Options(FullSettings):
    policy: str = "compact"
    robot: str = "dingo"
    port: int = Field(8888, ge=0, le=65535)
    seed: int = Field(0, ge=0)
    real: bool = False


def serve(options: Options) -> None:
    robot, rng = RobotSettings(robot=options.robot).load(), np.random.default_rng(options.seed)
    with _listening(options.port) as listener:
        policy = load_policy(options.policy, options, threads=None, picture_goals=True)
        # The client's simulator places the camera, so there is no mount to check.
        Planner(policy, robot, PlannerSettings(any_mount=True), lambda _: None).warm_up()
        algorithm, routes = "navdp-rl", ["pointgoal_step", "nogoal_step"]
        new_pilot: Callable[[Reset], Pilot]
        if policy.sees_pictures:
            full = cast("FullPolicy", policy)
            new_pilot = partial(FullPilot, full, robot, rng=rng)
            if not full.network.post_trained:
                algorithm, routes = "navdp", list(STEP_ROUTES)
            elif robot.embodiment != "wheeled" and not options.real:
                full.conventions = full.conventions.for_simulated_walker()
        else:
            Perception(robot).warm_up()
            new_pilot = partial(CompactPilot, policy, robot, rng=rng)

        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        app = make_app(new_pilot, algorithm, routes, _end_soon)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        print(
            f"serving {options.policy} on http://127.0.0.1:{listener.getsockname()[1]}", flush=True
        )
        # Its own limit only spares the disk; below that, the app refuses with a clearer cause.
        limit = 2 * MAX_REQUEST_BYTES
        create_server(app, sockets=[listener], threads=1, max_request_body_size=limit).run()


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Refusal(f"port {port}: {error.strerror}") from error


def _end_soon() -> None:
    """Once the reply has gone out."""
    Timer(0.3, signal.raise_signal, [signal.SIGTERM]).start()
