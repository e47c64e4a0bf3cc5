"""`xnavdp serve` as a real process, with a client that encodes as the authors' does."""

import io
import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import requests
from PIL import Image

from xnavdp.serving.protocol import read_steps

K = [[326.4, 0, 320], [0, 326.4, 180], [0, 0, 1]]
COLOR = np.full((360, 640, 3), (200, 100, 20), np.uint8)


def depth_of(wall=None):
    """The Dingo's view of open floor; `wall` is (distance, first column, last column)."""
    down = (np.arange(360)[:, None] - 180) / 326.4 + np.zeros(640)
    sin, cos = np.sin(np.radians(10)), np.cos(np.radians(10))
    depth = 0.639 / np.maximum(down * cos + sin, 1e-6)
    if wall:
        columns = slice(*wall[1:])
        depth[:, columns] = np.minimum(depth, wall[0] / (cos - down * sin))[:, columns]
    return depth


def encoded(array, kind):
    stream = io.BytesIO()
    Image.fromarray(array).save(stream, kind)
    return stream.getvalue()


def pictures(*depths):
    tenths = np.minimum(np.vstack(depths) * 10_000, 65_535).astype(np.uint16)
    swapped = np.vstack([COLOR[..., ::-1]] * len(depths))
    return {"image": encoded(swapped, "JPEG"), "depth": encoded(tenths, "PNG")}


def goals(*points):
    return {"goal_data": json.dumps(dict(zip(("goal_x", "goal_y"), zip(*points), strict=True)))}  # noqa: B905


def states(*positions, quaternion=(0, 0, 0, 1)):
    state = {"robot_pos": positions, "robot_quat": [quaternion] * len(positions)}
    return {"state_data": json.dumps(state)}


class Client(requests.Session):
    def __init__(self, process):
        super().__init__()
        self.trust_env, self.process = False, process
        self.address = process.stdout.readline().split()[-1]

    def call(self, route, **request):
        return self.post(f"{self.address}/{route}", timeout=120, **request)

    def reset(self, batch, **more):
        body = {"intrinsic": K, "batch_size": batch, "scene_name": "../x"} | more
        return self.call("navigator_reset", json=body).json()

    def step(self, route, files, fields=None):
        reply = self.call(route, files=files, data=fields)
        assert reply.status_code == 200, reply.text
        return {name: np.array(values) for name, values in reply.json().items()}


@contextmanager
def serving(*options):
    command = ["xnavdp", "serve", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with Client(process) as client:
                yield client
                assert client.call("shutdown").json()["status"] == "ok"
            assert process.wait(20) == 0
        finally:
            process.kill()


@pytest.fixture(scope="module")
def compact():
    with serving() as client:
        assert client.address.startswith("http://127.0.0.1:")
        assert client.call("nogoal_step", files=pictures(depth_of())).status_code == 409
        yield client


def test_colours_are_unswapped_and_depth_is_in_metres():
    files = {name: io.BytesIO(data) for name, data in pictures(depth_of(), depth_of() / 2).items()}
    fields = goals((1, 2), (3, 4)) | states((5, 6, 0), (7, 8, 0), quaternion=(0, 0, 1, 0))
    first, second = read_steps("pointgoal_step", files, fields, batch=2)
    assert first.color[100, 100] == pytest.approx(COLOR[0, 0], abs=3)
    assert second.depth[-1, 0] == pytest.approx(depth_of()[-1, 0] / 2, abs=1e-4)
    assert second.goal.point.tolist() == [3, 4]
    assert second.base[:2] @ (1, 0, 0, 1) == pytest.approx((6, 8))


def test_compact_steers_each_robot_of_a_batch_round_its_own_wall(compact):
    assert compact.reset(2) == {"algo": "navdp-rl"}
    walls = pictures(depth_of((1.5, 0, 350)), depth_of((1.5, 290, 640)))
    fields = goals((5, 0), (5, 0)) | states((10, 0, 0), (-3, 7, 0))
    for _ in range(2):
        reply = compact.step("pointgoal_step", walls, fields)
    assert reply["all_trajectory"].shape == (2, 24, 24, 3)
    for robot, side in enumerate((-1, 1)):
        path = reply["trajectory"][robot]
        assert (path == reply["all_trajectory"][robot, reply["all_values"][robot].argmax()]).all()
        assert side * np.interp(1.8, *path.T[:2]) > 0.35


def test_a_reset_robot_forgets_and_the_others_do_not(compact):
    compact.reset(2)
    near = depth_of((0.9, 0, 640))
    for _ in range(2):
        compact.step("nogoal_step", pictures(near, near), states((0, 0, 0), (0, 0, 0)))
    assert compact.call("navigator_reset_env", json={"env_id": 1}).json() == {"algo": "navdp-rl"}
    # Both now face the other way, and the goal lies behind where the wall was seen.
    fields = goals((-4, 0), (-4, 0)) | states((0, 0, 0), (0, 0, 0), quaternion=(0, 0, 1, 0))
    ends = compact.step("pointgoal_step", pictures(depth_of(), depth_of()), fields)["trajectory"]
    remembering, fresh = np.abs(ends[..., 1]).max(1)
    assert remembering > 1 > fresh


GOOD = pictures(depth_of())
HUGE = encoded(np.zeros((5000, 5000), bool), "PNG")


@pytest.mark.parametrize(
    ("route", "sent", "status", "cause"),
    [
        ("navigator_reset", {"data": "{"}, 400, "not valid JSON"),
        ("navigator_reset", {"data": "[" * 50_000}, 400, "not valid JSON"),
        ("navigator_reset", {"json": {"intrinsic": K, "batch_size": 10**6}}, 400, "batch_size"),
        ("navigator_reset", {"json": {"batch_size": 1}}, 400, "intrinsic: Field required"),
        ("navigator_reset_env", {"json": {"env_id": 1}}, 400, "env_id: is 1"),
        ("pointgoal_step", {"files": GOOD}, 400, "goal_data: missing"),
        ("pointgoal_step", {"files": GOOD, "data": goals((np.nan, 0))}, 400, "goal_x.0"),
        ("pointgoal_step", {"files": GOOD, "data": goals((1, 0), (2, 0))}, 400, "has 2 entries"),
        ("nogoal_step", {"files": {"image": GOOD["image"]}}, 400, "depth: this file is missing"),
        ("nogoal_step", {"files": GOOD | {"depth": GOOD["image"]}}, 400, "16-bit"),
        ("nogoal_step", {"files": GOOD | {"depth": GOOD["depth"][:-200]}}, 400, "not a whole"),
        ("nogoal_step", {"files": GOOD | {"image": HUGE}}, 400, "over the limit"),
        ("nogoal_step", {"files": pictures(depth_of()[:90, :160])}, 400, "intrinsic is not"),
        (
            "nogoal_step",
            {"files": GOOD, "data": states((0, 0, 0), quaternion=(1, 0, 0, 0))},
            400,
            "not above the floor",
        ),
        ("nogoal_step", {"files": {"image": bytes(65 * 2**20)}}, 413, "limit of 64 MiB"),
        ("imagegoal_step", {"files": GOOD}, 404, "needs a NavDP checkpoint"),
        ("shutdown", {"headers": {"Origin": "http://localhost:1"}}, 403, "web pages"),
        ("shutdown", {"headers": {"Host": "rebound.invalid"}}, 400, "not trusted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_and_the_server_lives_on(compact, route, sent, status, cause):
    compact.reset(1)
    reply = compact.call(route, **sent)
    assert (reply.status_code, cause in reply.json()["error"]) == (status, True), reply.text
    assert compact.step("pointgoal_step", GOOD, goals((4, 0)))["trajectory"][0, -1, 0] > 2


def test_an_x_navdp_checkpoint_in_under_2_5_gb_even_at_first_load(
    x_navdp_file, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with serving("--policy", x_navdp_file, "--robot", "g1") as client:
        assert client.reset(2) == {"algo": "navdp-rl"}
        both = pictures(depth_of(), depth_of((1.5, 0, 350)))
        for x in (0.0, 0.3):  # any less would count as stuck, where a step takes seconds
            fields = goals((0, 0), (40, -3)) | states((x, 0, 0), (x, 5, 0))
            reply = client.step("pointgoal_step", both, fields)
        assert reply["all_trajectory"].shape == (2, 8, 24, 3)
        best = reply["all_trajectory"][[0, 1], reply["all_values"].argmax(1)]
        assert (reply["trajectory"] == best).all()
        assert client.step("nogoal_step", both)["all_values"].shape == (2, 8)
        status = Path(f"/proc/{client.process.pid}/status").read_text()
        assert int(status.split("VmHWM:")[1].split()[0]) * 1024 < 2.5e9


def test_a_navdp_checkpoint_takes_every_kind_of_goal(navdp_file):
    with serving("--policy", navdp_file, "--precision", "exact") as client:
        assert client.reset(1, stop_threshold=100) == {"algo": "navdp"}
        for route, files, fields in (
            ("imagegoal_step", {"goal": GOOD["image"]}, None),
            ("pixelgoal_step", {}, goals((300, 200))),
            ("navdp_step_ip_mixgoal", {"image_goal": GOOD["image"]}, goals((3, 1))),
        ):
            reply = client.step(route, GOOD | files, fields)
            assert reply["all_trajectory"].shape == (1, 16, 24, 3)
            assert not reply["trajectory"][..., 0].any(), "below the threshold, it only turns"
