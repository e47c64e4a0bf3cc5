"""The routes. Requests are answered one at a time, so the robots' state needs no lock."""

import time
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from flask import Flask, abort, request
from werkzeug.exceptions import HTTPException

from xnavdp.errors import Refusal
from xnavdp.serving import protocol
from xnavdp.serving.pilots import Answer, Pilot

Reply = dict[str, Any]


def make_app(
    new_pilot: Callable[[protocol.Reset], Pilot],
    algorithm: str,
    routes: Collection[str],
    shut_down: Callable[[], None],
) -> Flask:
    """`routes` are the step routes that the policy can answer."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = protocol.MAX_REQUEST_BYTES
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    pilots: list[Pilot] = []

    def running() -> list[Pilot]:
        return pilots or abort(409, "call /navigator_reset first")

    @app.before_request
    def refuse_web_pages() -> None:
        if "Origin" in request.headers:
            abort(403, "requests from web pages are refused")

    @app.post("/navigator_reset")
    def reset() -> Reply:
        asked = protocol.read_json(protocol.Reset, request.get_data(), "the body")
        pilots[:] = [new_pilot(asked) for _ in range(asked.batch_size)]
        return {"algo": algorithm}

    @app.post("/navigator_reset_env")
    def reset_one() -> Reply:
        index = protocol.read_json(protocol.ResetOne, request.get_data(), "the body").env_id
        if index >= len(running()):
            raise Refusal(f"env_id: is {index}, but batch_size is {len(pilots)}")
        pilots[index] = new_pilot(pilots[index].reset)
        return {"algo": algorithm}

    @app.post(f"/<any({', '.join(protocol.STEP_ROUTES)}):route>")
    def step(route: str) -> Reply:
        if route not in routes:
            abort(404, f"/{route} needs a NavDP checkpoint")
        now, files = time.monotonic(), {name: part.stream for name, part in request.files.items()}
        steps = protocol.read_steps(route, files, request.form, len(running()))
        for pilot, one in zip(pilots, steps, strict=True):
            pilot.check(one)
        answers = [pilot.answer(one, now) for pilot, one in zip(pilots, steps, strict=True)]
        if not all(np.isfinite(part).all() for answer in answers for part in answer):
            abort(500, "the policy's path or score is not finite")
        return {name: [getattr(one, name).tolist() for one in answers] for name in Answer._fields}

    @app.post("/shutdown")
    def shutdown() -> Reply:
        shut_down()
        return {"status": "ok", "message": "shutting down"}

    @app.errorhandler(Refusal)
    def refused(refusal: Refusal) -> tuple[Reply, int]:
        return {"error": str(refusal)}, 400

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> tuple[Reply, int]:
        too_large = f"over the limit of {protocol.MAX_REQUEST_BYTES // 2**20} MiB, or a field's own"
        return {"error": too_large if error.code == 413 else error.description}, error.code or 500

    return app
